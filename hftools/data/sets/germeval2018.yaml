credit: GermEval 2018 (Wiegand et al. 2018)
terms: CC BY 4.0
url: https://raw.githubusercontent.com/uds-lsv/GermEval-2018-Data/9877472d39523effd54cd079b4c61157ed141508
files:
  train:
    path: germeval2018.training.txt
    sha256: 0f88c63a344e1ab69c5407aa539d1612cd82a96b51ebd6bd613dc70ff9fef03e
  test:
    path: germeval2018.test.txt
    sha256: 45f31510b305d080a933d4087b8d34f7a5e4087141718955b90357ca730074f2
column_names: [text, coarse, fine]
label_column: coarse
