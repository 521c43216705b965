credit: COLD (Deng et al. 2022)
terms: Apache-2.0
url: https://raw.githubusercontent.com/thu-coai/COLDataset/a0c55a945497ab58e94aef491180e1cf88ffb864/COLDataset
files:
  train:
    path: train.csv
    sha256: 16ca7955bdcaf90f5d8ac39e51eb3eda15320caa1e730ed45cb5e8ca8cd0d5e8
  validation:
    path: dev.csv
    sha256: 28e67a26815aa1852449ba06919e51c07060d146e2bd23101cc0137a0ff94b7c
  test:
    path: test.csv
    sha256: b06d31481f0d558b6dc8140408938abe8dba8083cd9976b4ba8f5c837fbe78ed
label_column: label
classes: {1: offensive, 0: not_offensive}
