credit: HateNorm
how_to_get: >
  The hatenorm files are handed out on registration, at https://hasocfire.github.io/hasoc/2023/dataset.html.
  Pass them as they are, with --train_file and --test_file.
