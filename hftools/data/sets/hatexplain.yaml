credit: HateXplain (Mathew et al. 2021)
terms: MIT licence
url: https://raw.githubusercontent.com/hate-alert/HateXplain/01d742279dac941981f53806154481c0e15ee686/Data
files:
  train:
    - path: dataset.json
    - path: post_id_divisions.json
      sha256: c2fb0d89862e7897b11ea3e9380753f15a793482b4b70ad0532dfb1212212835
# Gives the columns id, text, label, targets, spans and split.
converter: hatexplain
label_column: label
span_column: spans
