credit: The Gab Hate Corpus (Kennedy et al. 2022)
terms: CC BY 4.0, as stated by a third party's copy
url: https://raw.githubusercontent.com/liuchaoqun/hate-speech-datasets/98f3ee8104cf87bb91ed3e64c31a3097b9f8de84/GabHateCorpus/Data
files:
  train:
    path: ghc_train.tsv
    sha256: c82a27336560d3a6822a4cc3f92856481af5fd63aa2ce8d0ca644d440d351d43
  test:
    path: ghc_test.tsv
    sha256: 0c64ffe8d7e4e72303f9d33723f5750aa852223bc32554b529afba3a6efb1ddc
# An assault on human dignity, a call for violence, and vulgarity.
label_column: [hd, cv, vo]
