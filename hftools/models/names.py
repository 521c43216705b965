"""The names that `--model` takes, with the sizes and training settings that suit each."""

from dataclasses import dataclass, field
from typing import Any, Literal

from hftools.data.schema import Task
from hftools.errors import UserError

BASELINE_FILE = "model.skops"
EXPORT_FILE = "export.json"
ENSEMBLE_FILE = "ensemble.json"
# Inside a classifier's folder: a tagger that marks the words of the posts that it flags.
TAGGER_FOLDER = "spans"
# Inside an export: a student that clears the plainly harmless posts first.
SCREEN_FOLDER = "screen"
# Inside a small model's run: the same model for ONNX Runtime.
ONNX_FOLDER = "onnx"


@dataclass(frozen=True)
class ModelSpec:
    """`source` is a Hub id or folder, the `model_type` of a custom model, or the name of a scikit-learn one."""

    kind: Literal["pretrained", "custom", "sklearn"]
    source: str
    training: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)


def _custom(architecture: str, training: dict[str, Any], **settings: Any) -> ModelSpec:
    return ModelSpec("custom", f"hftools-{architecture}", training, settings)


def _schedule(rate: float, batch: int, epochs: int, **flags: Any) -> dict[str, Any]:
    return {
        "learning_rate": rate,
        "per_device_train_batch_size": batch,
        "num_train_epochs": epochs,
        "lr_scheduler_type": "linear",
        "weight_decay": 0.0,
        **flags,
    }


PRETRAINED = {
    "distilbert": ModelSpec("pretrained", "distilbert/distilbert-base-uncased"),
    "bert": ModelSpec("pretrained", "google-bert/bert-base-uncased"),
    "roberta": ModelSpec("pretrained", "FacebookAI/roberta-base"),
    "xlm-roberta": ModelSpec("pretrained", "FacebookAI/xlm-roberta-base"),
    "gbert": ModelSpec("pretrained", "deepset/gbert-base"),
    "modernbert": ModelSpec("pretrained", "answerdotai/ModernBERT-base"),
    "minilm": ModelSpec("pretrained", "sentence-transformers/all-MiniLM-L6-v2"),
}

_ON_GLOVE = {"pretrained_vectors": True, "hidden_size": 60, "pooling": "max", "dense_size": 50, "dropout": 0.1}

# With its usual epsilon, Adam moves a rare word as far as a common one, and so memorises the posts that hold it.
CLASSIFIERS = {
    "glove-lstm": _custom("lstm", _schedule(5e-3, 32, 6, weight_decay=0.1), **_ON_GLOVE),
    "glove-bilstm": _custom("lstm", _schedule(5e-3, 32, 5, weight_decay=0.1), **_ON_GLOVE, bidirectional=True),
    "lstm": _custom("lstm", _schedule(1e-2, 64, 3, weight_decay=0.1, adam_epsilon=1e-4)),
    "bilstm": _custom("lstm", _schedule(1e-2, 64, 3, weight_decay=0.1, adam_epsilon=1e-4), bidirectional=True),
    "cnn": _custom("cnn", _schedule(2e-3, 32, 3)),
    "elmo": _custom("elmo", _schedule(1e-3, 32, 5)),
    "sparse-attention": _custom("sparse-attention", _schedule(3e-3, 32, 6, weight_decay=0.1, cyclical="triangular2")),
    "fasttext": _custom("fasttext", _schedule(2e-2, 64, 5, weight_decay=0.1, adam_epsilon=1e-4)),
    "bow-lr": _custom("bag", _schedule(3e-2, 64, 5, adam_epsilon=1e-3)),
    "tfidf-lr": _custom("bag", _schedule(1e-1, 64, 5, adam_epsilon=1e-3), tfidf=True),
    "bow-dnn": _custom("bag", _schedule(1e-2, 64, 4, adam_epsilon=1e-3), hidden_size=64),
    "tfidf-dnn": _custom("bag", _schedule(2e-2, 64, 5, adam_epsilon=1e-3), hidden_size=64, tfidf=True),
    "student": _custom("lstm", _schedule(3e-3, 128, 6), **_ON_GLOVE | {"hidden_size": 48}, bidirectional=True),
    "tfidf-knn": ModelSpec("sklearn", "tfidf-knn"),
    "tfidf-forest": ModelSpec("sklearn", "tfidf-forest"),
    "tfidf-vote": ModelSpec("sklearn", "tfidf-vote"),
}

# The number of epochs follows the size of the data, as it does for pretrained encoders.
TAGGERS = {
    "atlantis": _custom("atlantis", {"learning_rate": 1e-3}),
    "transformer": _custom("atlantis", {"learning_rate": 1e-3}, lstm_size=0),
    "bilstm": _custom("atlantis", {"learning_rate": 3e-3}, num_blocks=0),
    "student": _custom("atlantis", _schedule(3e-3, 128, 4), num_blocks=0),
}


def find_model(name: str, task: Task) -> ModelSpec:
    """Look a name up for this task. A name that is in no table is a Hub id or a folder."""
    role, names = ("tagger", TAGGERS) if task.per_token else ("classifier", CLASSIFIERS)
    names = names | PRETRAINED
    if name in names:
        return names[name]
    if name in CLASSIFIERS | TAGGERS:
        raise UserError(f"This task needs a {role}, and {name} is not one. Pass a Hub id or one of {', '.join(names)}.")
    return ModelSpec("pretrained", name)
