"""The runs behind docs/results.md, grouped as its tables."""

from dataclasses import dataclass


@dataclass
class Experiment:
    """`flags` begin with the model's name."""

    flags: str
    paper: str = ""
    seeds: int = 3


@dataclass
class Table:
    title: str
    about: str
    command: str
    columns: dict[str, str]
    experiments: list[Experiment]


F1, ACCURACY, AUC, CHAR_F1 = "test/macro_f1", "test/accuracy", "test/auc", "test/char_f1"
WEIGHTED_F1, HATE_RECALL = "test/weighted_f1", "test/per_class/hate/recall"
SIZE = {"Trained weights": "train/trainable_parameters"}
EDA = "--augment synonym,insert,swap,delete"
CLEANINGS = ["", "--drop_stop_words", "--stem", "--min_word_length 4", "--drop_symbols", "--squeeze_letters false"]

OLID = Table(
    "OLID",
    "The HASOC recipe on OLID's own split. The paper's accuracies are on HASOC's files, which need registration, "
    "so they are context and not a like-for-like comparison. [Speed](speed.md#quality) has the stock Trainer's scores.",
    "hasoc_task1 --dataset olid",
    {"Macro F1": F1, "Accuracy": ACCURACY, "AUC": AUC, "Validation macro F1": "validation/macro_f1"},
    [
        Experiment("distilbert", "0.777"),
        Experiment("distilbert --max_train_samples 4000", seeds=1),
        Experiment("distilbert --lora", seeds=1),
        Experiment("sparse-attention"),
        Experiment("sparse-attention --cyclical none"),
        Experiment(f"sparse-attention {EDA}", "0.80"),
        Experiment(f"sparse-attention {EDA} --cyclical none"),
        Experiment("lstm"),
        Experiment("fasttext"),
        Experiment("tfidf-lr", "0.80"),
        Experiment("tfidf-knn", "0.75", seeds=1),
        Experiment("tfidf-forest", "0.67"),
        Experiment("tfidf-vote"),
        *(Experiment(name, seeds=1) for name in ["glove-lstm", "glove-bilstm", "bilstm", "cnn"]),
        *(Experiment(name, seeds=1) for name in ["bow-lr", "bow-dnn", "tfidf-dnn", "minilm"]),
    ],
)
PAPER_ACCURACY = {"glove-bilstm": 0.88, "lstm": 0.85, "bilstm": 0.85, "cnn": 0.88}
DAVIDSON = Table(
    "Davidson",
    "A stratified, de-duplicated 20% is held out. Always answering `offensive` has accuracy 0.77. The paper's figure "
    "is accuracy, and weighted F1 for `tfidf-lr`. Its `elmo` score of 0.83 is not reproduced: no full-size ELMo "
    "weights were at hand.",
    "davidson --dataset davidson",
    {"Accuracy": ACCURACY, "Weighted F1": WEIGHTED_F1, "Macro F1": F1, "Hate recall": HATE_RECALL, **SIZE},
    [
        Experiment("glove-lstm", "0.89"),
        *(Experiment(name, f"{score:.2f}") for name, score in PAPER_ACCURACY.items()),
        Experiment("tfidf-lr", "0.90"),
        *map(Experiment, ["sparse-attention", "fasttext", "bow-lr", "bow-dnn", "tfidf-dnn"]),
        *(Experiment(name, seeds=1) for name in ["tfidf-knn", "tfidf-forest", "tfidf-vote"]),
        Experiment("distilbert", seeds=1),
    ],
)
JIGSAW = Table(
    "Jigsaw, six labels",
    "A 6,930-comment subset in which 14% are toxic, so scores differ from the full set's. Its test file has only four "
    "threats.",
    "jigsaw --dataset jigsaw",
    {"Mean AUC": AUC, "Macro F1": F1},
    [Experiment("distilbert", seeds=1), Experiment("tfidf-lr"), Experiment("tfidf-dnn")],
)
TOXIC = Table(
    "Jigsaw, toxic or not",
    "The paper's task, on the same subset. Its accuracy of 0.84 is below always answering `not toxic`.",
    "jigsaw --dataset jigsaw --label_column toxic",
    {"Accuracy": ACCURACY, "Majority's accuracy": "test/majority_baseline/accuracy", "Macro F1": F1, "AUC": AUC},
    [Experiment(name, "0.84") for name in ["bow-lr", "tfidf-lr", "bow-dnn", "tfidf-dnn"]],
)
CLEANING = Table(
    "The papers' cleaning",
    "Validation scores on Davidson, by which the defaults were chosen. Each row changes one step.",
    "davidson --dataset davidson",
    {"Validation macro F1": "validation/macro_f1", "Validation accuracy": "validation/accuracy"},
    [Experiment(f"{model} {flags}".strip()) for model in ("glove-lstm", "tfidf-lr") for flags in CLEANINGS],
)
SPAN_SCORES = {"Character F1": CHAR_F1, "Strict span F1": "test/span_f1", "Token macro F1": "test/token_macro_f1"}
SPAN_COLUMNS = SPAN_SCORES | {"Validation character F1": "validation/char_f1", "Weights": "train/parameters"}
SPANS = Table(
    "Toxic Spans",
    "The paper's comparison, on SemEval-2021 Task 5. Its own data needs registration and its F1 is not defined, so we "
    "claim no comparison with its scores. A word list scores 0.644, and the task's winning ensemble 0.708. "
    "Validation is on the task's trial file, where 6% of posts have no span, against 20% in the test file.",
    "hate_spans --dataset toxic_spans",
    SPAN_COLUMNS,
    [
        Experiment("atlantis"),
        Experiment("transformer", seeds=1),
        Experiment("bilstm", seeds=1),
        Experiment("bert", seeds=1),
        Experiment("distilbert"),
    ],
)
VIHOS = Table(
    "ViHOS",
    "Vietnamese, one word a row.",
    "hate_spans --dataset vihos",
    SPAN_COLUMNS,
    [Experiment("xlm-roberta", seeds=1)],
)
TABLES = [OLID, DAVIDSON, JIGSAW, TOXIC, CLEANING, SPANS, VIHOS]
