# ToLD-Br as its paper scores it: a post is toxic if anyone gave it any label.
sources:
  - dataset: toldbr
    labels:
      toxic:
        yes:
          - {homophobia: ">= 1"}
          - {obscene: ">= 1"}
          - {insult: ">= 1"}
          - {racism: ">= 1"}
          - {misogyny: ">= 1"}
          - {xenophobia: ">= 1"}
