"""The flags that choose and shape a model."""

from dataclasses import dataclass, field

from hftools.errors import require_at_least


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
    frozen_layers: float = field(
        default=0,
        metadata={
            "help": "How many of a pretrained encoder's lower layers to freeze, with its embeddings; below 1, their "
            "share. The recipe sets the default. 0 trains every weight."
        },
    )
    lora: bool = field(default=False, metadata={"help": "Train a LoRA adapter, and merge it before saving."})
    lora_rank: int = field(default=16, metadata={"help": "The rank of the LoRA matrices."})

    def __post_init__(self) -> None:
        require_at_least(self, frozen_layers=0, lora_rank=1)
