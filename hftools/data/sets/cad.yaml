credit: The Contextual Abuse Dataset (Vidgen et al. 2021)
terms: CC BY 4.0, as stated by a third party's copy
url: https://raw.githubusercontent.com/NoamElul/cis-5300-final/3c569a14950d76b911d6444953a3d617d99f60cd/data/reddit-abusive-comments
files:
  train:
    path: cad_v1_1_train.tsv
    sha256: 139b4d21be0f6b6c372dbfc8015eb18753e11025e3251f92eebd2ffb9d27fe17
  validation:
    path: cad_v1_1_dev.tsv
    sha256: 71f84da6ed1d52ec0e8e478e5428167c86bbb3686c34a54b81c222185ff7ec59
  test:
    path: cad_v1_1_test.tsv
    sha256: 191113e50174b21fe30497e42028f3539e7efb1825b05df0f2ca3854985250e4
label_column: labels
