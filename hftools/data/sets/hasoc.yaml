credit: HASOC
how_to_get: >
  The hasoc files are handed out on registration, at https://hasocfire.github.io/hasoc/.
  Pass them as they are, with --train_file and --test_file.
complete_labels: [HOF, NOT]
