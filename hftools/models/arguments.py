"""The flags that choose and shape a model."""

from dataclasses import dataclass, field


@dataclass
class ModelArguments:
    """Which model to train, and what it starts from."""

    model: str = field(default="distilbert", metadata={"help": "A name from docs/models.md, a Hub id or a folder."})
    vectors: str | None = field(
        default=None,
        metadata={"help": "Word vectors: a GloVe name such as glove.6B.100d, or a text, gzip or zip file."},
    )
    model_settings: str | None = field(
        default=None, metadata={"help": "Changes to a custom model's config, such as num_blocks=9,hidden_size=64."}
    )
    elmo_weights: str | None = field(
        default=None, metadata={"help": "For elmo: a folder with AllenNLP's options.json and HDF5 weights."}
    )
    lstm_head: bool = field(
        default=False, metadata={"help": "Tag with ATLANTIS's BiLSTM and dense head on the pretrained encoder."}
    )
    trust_remote_code: bool = field(default=False, metadata={"help": "Run code that comes with a Hub model."})
