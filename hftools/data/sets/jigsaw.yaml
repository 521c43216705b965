# A third party's copy, because Kaggle needs a login.
credit: Jigsaw's Toxic Comment Classification Challenge
terms: CC0; the comments are Wikipedia's, CC BY-SA 3.0
url: thesofakillers/jigsaw-toxic-comment-classification-challenge
files:
  train: train.csv
  test: test.csv
  test_labels: test_labels.csv
label_column: [toxic, severe_toxic, obscene, threat, insult, identity_hate]
recognised_by: [toxic, severe_toxic, obscene, threat, insult, identity_hate]
