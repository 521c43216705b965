credit: ViHOS (Hoang et al. 2023)
terms: MIT licence
url: https://raw.githubusercontent.com/phusroyal/ViHOS/a5a51d92c2fb3bdd96f6f3fa698a1f461037a632/data/Sequence_labeling_based_version/Word
files:
  train:
    path: train_BIO_Word.csv
    sha256: e7c0242d526b7303bb2acd898ba1247027da8aeacfbea6ebee18effc83dc6678
  validation:
    path: dev_BIO_Word.csv
    sha256: e9346bcdf40a834b9647aa2f14cdb44cca4c18e01973df7398b1f0250a7fc060
  test:
    path: test_BIO_Word.csv
    sha256: 232a07a3d912a74b05792dd24f55b1f2005108d4afa64295f4e695a8da8d496c
