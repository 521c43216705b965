credit: Measuring Hate Speech (Kennedy et al. 2020)
terms: CC BY 4.0, as stated by a third party's copy
files:
  train: posts.csv
how_to_get: Save text and hate_speech_score of ucberkeley-dlab/measuring-hate-speech, on the Hub, as posts.csv.
labels:
  hate: {yes: {hate_speech_score: "> 0"}}
