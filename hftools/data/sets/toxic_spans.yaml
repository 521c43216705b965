credit: SemEval-2021 Task 5, Toxic Spans Detection (Pavlopoulos et al. 2021)
terms: CC0
url: https://raw.githubusercontent.com/ipavlopoulos/toxic_spans/master/SemEval2021/data
files:
  train:
    path: tsd_train.csv
    sha256: b538ea2d64ed7c306ff8f010a25a5286bef6ce61d469042482ba64efc1ddd6cd
  validation:
    path: tsd_trial.csv
    sha256: 6bb8e9a16470c0269ac8727fd8bb77df68d8fb27955d9f5ff29ad724505622e8
  test:
    path: tsd_test.csv
    sha256: 74f4dd086667fdad6198539ff9201d1f25f3a94c5169da1e7643a949974bf6b8
