credit: Davidson et al. 2017
terms: MIT licence
url: https://raw.githubusercontent.com/t-davidson/hate-speech-and-offensive-language/master/data
files:
  train:
    path: labeled_data.csv
    sha256: fcb8bc7c68120ae4af04a5b9acd58585513ede11e1548ebf36a5c2040b6f6281
label_column: class
classes: [hate, offensive, neither]
recognised_by: [hate_speech, offensive_language, neither]
