credit: OffensEval 2020, Turkish (Çöltekin 2020)
terms: CC BY 2.0, as stated by a third party's copy
files:
  train:
    path: offenseval-tr-training-v1.tsv
    column_names: [id, text, label]
  test:
    path: offenseval-tr-testset-v1.tsv
    column_names: [id, text]
  test_labels:
    path: offenseval-tr-labela-v1.tsv
    column_names: [id, label]
how_to_get: Get the Turkish files of OffensEval 2020 from their author, and remove any header line.
label_column: label
