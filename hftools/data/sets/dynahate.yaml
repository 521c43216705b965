credit: Dynahate (Vidgen et al. 2021), as split by Röttger et al. 2022
terms: no licence stated
url: https://raw.githubusercontent.com/paul-rottger/efficient-low-resource-hate-detection/2d646df028856ff1d99024229c5de022646ff97e/0_data/main/1_clean/dyn21_en
files:
  train:
    path: train.csv
    remote: train/train_20000_rs1.csv
  validation:
    path: dev.csv
    remote: dev_500.csv
  test:
    path: test.csv
    remote: test_2000.csv
label_column: label
classes: {1: hate, 0: nothate}
