credit: Uli, Hindi (Arora et al. 2024)
terms: CC BY 4.0
url: https://raw.githubusercontent.com/tattle-made/uli_dataset/4031ff80e4a0852ba6c982b4833b28909be01f52
files:
  train:
    path: train_hi_l1.csv
    remote: training/train_hi_l1.csv
    sha256: b2494309d512cd888e60d0e5fa537c197bc2971e83b70ed6cbd9146180272747
  test:
    path: test_hi_l1.csv
    remote: testing/test_hi_l1.csv
    sha256: abdc157050d6b7d8750931a6b6c3ac50188ac254803dde9184d827944f3b8174
annotator_columns: [hi_a1, hi_a2, hi_a3, hi_a4, hi_a5]
unknown_values: [NL, 0.5]
classes: [not_gendered_abuse, gendered_abuse]
