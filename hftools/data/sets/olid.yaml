credit: OLID (Zampieri et al. 2019), as split by TweetEval (Barbieri et al. 2020)
terms: on the terms in TweetEval's card
url: cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be
files:
  train:
    path: train.csv
    remote: offensive/train-00000-of-00001.parquet
  validation:
    path: dev.csv
    remote: offensive/validation-00000-of-00001.parquet
  test:
    path: test.csv
    remote: offensive/test-00000-of-00001.parquet
classes: {1: HOF, 0: NOT}
