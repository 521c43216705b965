credit: HatemojiBuild (Kirk et al. 2022)
terms: CC BY 4.0
url: https://raw.githubusercontent.com/HannahKirk/Hatemoji/a626f63216158748d072e581efc00267031f4404/HatemojiBuild
files:
  train:
    path: train.csv
    sha256: 2255818a5b10153876320068451be582ed876a2eefb22a250bd2f6478d1815e5
  validation:
    path: validation.csv
    sha256: 721094d44fceb923a0b3897935126a654bbb1f092b1fed6a74d80e4a845c6f43
  test:
    path: test.csv
    sha256: 4b067b445c6445dbd4036d7c75dde21f72928bfd31db63d1c53d66226c53be99
id_column: entry_id
label_column: label_gold
classes: {1: hate, 0: nothate}
