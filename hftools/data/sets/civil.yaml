# It holds every post of toxic_spans, those of the test file too.
credit: Civil Comments with each rater's toxic spans (Pavlopoulos et al. 2021)
terms: CC0
url: https://raw.githubusercontent.com/ipavlopoulos/toxic_spans/beaf170538df8275c3447b2e26070f2f82e55272/data
files:
  train:
    - path: comments.csv
      sha256: 76cd6ebd10a890d269c0a7e5e451f3da12375219906f314fd9cfb1e18b1a905f
    - path: annotations.csv
      sha256: f67725aa9de73cd4ef9050222f6ae985ef0e33e8da89cb8137ffeb9a1d0fc32b
    - path: spans.csv
      sha256: 389c6964db5d96d79ecfe038aa4ffe04abafd64b6d6427fbad4ec7fb2c7672aa
# Gives the columns id, text and spans, and the share of raters for each label.
converter: civil
label_column: [toxic, insult, threat, identity_attack, obscene]
span_column: spans
