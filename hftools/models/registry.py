"""Our architectures in the Auto classes of transformers."""

from functools import cache

from transformers import AutoConfig, AutoModelForSequenceClassification, AutoModelForTokenClassification

from hftools.models.architectures.atlantis import AtlantisForTokenClassification
from hftools.models.architectures.bag import BagForSequenceClassification
from hftools.models.architectures.base import CustomModel
from hftools.models.architectures.cnn import CnnForSequenceClassification
from hftools.models.architectures.elmo import ElmoForSequenceClassification
from hftools.models.architectures.fast_text import FastTextForSequenceClassification
from hftools.models.architectures.lstm import LstmForSequenceClassification
from hftools.models.architectures.lstm_head import LstmHeadForTokenClassification
from hftools.models.architectures.sparse_attention import SparseAttentionForSequenceClassification

_TAGGERS = [AtlantisForTokenClassification, LstmHeadForTokenClassification]
_CLASSIFIERS = [
    BagForSequenceClassification,
    CnnForSequenceClassification,
    ElmoForSequenceClassification,
    FastTextForSequenceClassification,
    LstmForSequenceClassification,
    SparseAttentionForSequenceClassification,
]
ARCHITECTURES: dict[str, type[CustomModel]] = {
    model.config_class.model_type: model for model in (*_TAGGERS, *_CLASSIFIERS)
}


@cache
def register_models() -> None:
    """Open our checkpoints without remote code, and make `save_pretrained` write the code that others need."""
    for model_type, model in ARCHITECTURES.items():
        auto_class = AutoModelForTokenClassification if model in _TAGGERS else AutoModelForSequenceClassification
        AutoConfig.register(model_type, model.config_class, exist_ok=True)
        auto_class.register(model.config_class, model, exist_ok=True)
        model.config_class.register_for_auto_class()
        model.register_for_auto_class(auto_class)
