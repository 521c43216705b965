"""ATLANTIS's BiLSTM and dense head on a pretrained encoder."""

from typing import Any, ClassVar

from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForTokenClassification, PreTrainedConfig
from transformers.modeling_outputs import TokenClassifierOutput

from .atlantis import AtlantisHead
from .base import CustomModel


class LstmHeadConfig(PreTrainedConfig):
    model_type = "hftools-lstm-head"
    may_be_zero = ("lstm_size",)
    sub_configs: ClassVar = {"encoder_config": AutoConfig}

    encoder_config: Any = None
    lstm_size: int = 128
    dense_size: int = 128
    dropout: float = 0.1

    def __post_init__(self, **options: Any) -> None:
        if isinstance(self.encoder_config, dict):
            self.encoder_config = AutoConfig.for_model(**self.encoder_config)
        super().__post_init__(**options)


class LstmHeadForTokenClassification(CustomModel):
    config_class = LstmHeadConfig
    output_class = TokenClassifierOutput
    _supports_sdpa = True

    def __init__(self, config: LstmHeadConfig) -> None:
        super().__init__(config)
        # Taken from a tagger, since AutoModel would add a pooler that nothing trains.
        self.encoder = AutoModelForTokenClassification.from_config(config.encoder_config).base_model
        width = config.encoder_config.hidden_size
        self.head = AtlantisHead(width, config.lstm_size, config.dense_size, config.dropout)
        self.classifier = nn.Linear(config.dense_size, config.num_labels)
        self.post_init()

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def score(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        states = self.encoder(input_ids=input_ids, attention_mask=mask.long())[0]
        return self.classifier(self.head(states, mask))
