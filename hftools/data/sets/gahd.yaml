credit: GAHD (Goldzycher et al. 2024)
terms: CC BY 4.0
url: https://raw.githubusercontent.com/jagol/gahd/2a4e919d5208d99a885824c63583d898d02ca1a1
files:
  train:
    path: gahd.csv
    sha256: a1ba022786b198f0d2145c0ee8cbe4d65a1d3aadb81105ac55684b79d3ed650b
id_column: gahd_id
label_column: label
classes: {1: hate, 0: nothate}
