"""A quicker forward pass for BERT-like encoders. It changes how they compute, never their weights."""

from collections.abc import Callable
from itertools import takewhile

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutputWithPooling

from hftools.models.fast_layers import HIDDEN, BertLayer, ModernBertLayer
from hftools.models.frozen_states import FROZEN_STATES

FAST_LAYERS: dict[str, Callable] = dict.fromkeys(["bert", "roberta", "xlm-roberta", "distilbert"], BertLayer)
FAST_LAYERS["modernbert"] = ModernBertLayer
ACTIVATION_SETTINGS = ["hidden_act", "activation", "hidden_activation"]


def find_encoder(model: nn.Module) -> PreTrainedModel | None:
    """The pretrained encoder under the head, or None for a model that is trained from scratch."""
    return next((child for child in model.children() if isinstance(child, PreTrainedModel)), None)


def find_layers(encoder: PreTrainedModel) -> nn.ModuleList:
    """The encoder's stack of layers: empty where it has none, as when all layers share their weights."""
    depth = getattr(encoder.config, "num_hidden_layers", None)
    stacks = (module for module in encoder.modules() if isinstance(module, nn.ModuleList) and len(module) == depth)
    return next(stacks, nn.ModuleList())


def speed_up(model: PreTrainedModel, *, first_token_only: bool) -> bool:
    """Give the model's encoder the quick forward pass, and say whether it fits. If not, the model is left as it is."""
    encoder = find_encoder(model)
    if encoder is None or not type(encoder).__module__.startswith("transformers."):
        return False
    config = encoder.config
    activation = next(filter(None, (getattr(config, name, None) for name in ACTIVATION_SETTINGS)), None)
    if config.model_type not in FAST_LAYERS or activation != "gelu" or getattr(config, "is_decoder", False):
        return False
    encoder.forward = FastForward(encoder, first_token_only)
    return True


class FastForward:
    """Stands in for an encoder's `forward`."""

    def __init__(self, encoder: PreTrainedModel, first_token_only: bool) -> None:
        self.encoder, stock = encoder, find_layers(encoder)
        fast = FAST_LAYERS[encoder.config.model_type]
        self.layers = [fast(encoder, layer, first_token_only and layer is stock[-1]) for layer in stock]
        self.remembered_layers = 0

    def remember(self, posts: list[np.ndarray], dtype: torch.dtype) -> None:
        """Run the frozen layers on these training posts now, and not again."""
        layers = find_layers(self.encoder)[:-1]
        frozen = list(takewhile(is_frozen, [self.encoder.embeddings, *layers]))
        if len(frozen) < 2:
            return
        self.remembered_layers = len(frozen) - 1

        def compute(ids: Tensor) -> Tensor:
            hidden = self.encoder.embeddings(input_ids=ids)
            return through(self.layers[: self.remembered_layers], hidden, torch.ones_like(ids)).to(dtype)

        self.encoder.train().embeddings.eval()  # As in a training step, where frozen layers have no dropout.
        weights = [weight for module in frozen for weight in module.parameters()]
        with torch.no_grad(), torch.autocast("cpu", dtype, enabled=dtype != torch.float32):
            FROZEN_STATES.fill(posts, compute, weights, self.encoder.config.hidden_size * dtype.itemsize)

    def __call__(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, **_: object
    ) -> BaseModelOutputWithPooling:
        visible = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        remembers = self.remembered_layers and self.encoder.training
        if remembers and (states := FROZEN_STATES.look_up(input_ids, visible)) is not None:
            hidden = through(self.layers[self.remembered_layers :], states.float(), visible)
        else:
            hidden = through(self.layers, self.encoder.embeddings(input_ids=input_ids), visible)
        if final_norm := getattr(self.encoder, "final_norm", None):
            hidden = final_norm(hidden)
        pooler = getattr(self.encoder, "pooler", None)
        return BaseModelOutputWithPooling(last_hidden_state=hidden, pooler_output=pooler(hidden) if pooler else None)


def through(layers: list[Callable], hidden: Tensor, visible: Tensor) -> Tensor:
    device = hidden.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else hidden.dtype
    padding = (1 - visible[:, None, None, :].to(dtype)) * HIDDEN
    for layer in layers:
        hidden = layer(hidden, padding)
    return hidden


def is_frozen(module: nn.Module) -> bool:
    return not any(weight.requires_grad for weight in module.parameters())
