credit: EDOS (Kirk et al. 2023)
terms: CC0
url: https://raw.githubusercontent.com/rewire-online/edos/b1f1fbcca9d42de0395432ada8fcfb5c35f68c77/data
files:
  train:
    path: edos_labelled_aggregated.csv
    sha256: 607bdbb766e1803a28f0eb8fc21c14b6b9dfa20039f726ba6767438584b47f9b
id_column: rewire_id
label_column: label_sexist
