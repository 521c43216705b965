credit: ToLD-Br (Leite et al. 2020)
terms: CC BY-SA 4.0
url: https://raw.githubusercontent.com/JAugusto97/ToLD-Br/7804082d06a42b791c456b37a8a80ed9b731198c
files:
  train:
    path: ToLD-BR.csv
    sha256: a905b90d5886b9c80d737aa26c41dd29077155f23b9b857080634a78f8203c90
label_column: [homophobia, obscene, insult, racism, misogyny, xenophobia]
# Any of three votes, as in the published scores.
min_votes: 1
