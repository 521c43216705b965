credit: HateCheck (Röttger et al. 2021)
terms: CC BY 4.0
url: https://raw.githubusercontent.com/paul-rottger/hatecheck-data/d84302298ceeb34f4b0dde2d8a1f4932c2caa612
files:
  test:
    path: test_suite_cases.csv
    sha256: ecf0dc1e93fccc90b6f880e632b19e635c0f0a68b3157915a9e20b6938f121cf
recognised_by: [functionality, test_case, label_gold]
not_for_training: >
  HateCheck is for evaluation only: a model tuned on it can no longer be judged by it. Use hftools audit.
