"""A quicker forward pass for BERT-like encoders. It changes how they compute, never their weights."""

from collections.abc import Callable
from functools import cache
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutputWithPooling

from hftools.models.frozen_states import FROZEN_STATES


class Block(NamedTuple):
    """The parts of one post-norm Transformer layer."""

    query: nn.Module
    key: nn.Module
    value: nn.Module
    attention_output: nn.Module
    attention_norm: nn.Module
    expand: nn.Module
    contract: nn.Module
    output_norm: nn.Module
    dropout: nn.Dropout


BERT_PARTS = attrgetter(
    *("attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"),
    *("attention.output.LayerNorm", "intermediate.dense", "output.dense", "output.LayerNorm", "output.dropout"),
)
DISTILBERT_PARTS = attrgetter(
    *("attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin"),
    *("sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm", "ffn.dropout"),
)
PARTS = {"bert": BERT_PARTS, "roberta": BERT_PARTS, "xlm-roberta": BERT_PARTS, "distilbert": DISTILBERT_PARTS}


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
    activation = getattr(config, "hidden_act", None) or getattr(config, "activation", None)
    if config.model_type not in PARTS or activation != "gelu" or getattr(config, "is_decoder", False):
        return False
    encoder.forward = FastForward(encoder, first_token_only)
    return True


class FastForward:
    """Stands in for an encoder's `forward`. Layers whose weights are frozen run as they do in inference."""

    def __init__(self, encoder: PreTrainedModel, first_token_only: bool) -> None:
        self.encoder = encoder
        self.first_token_only = first_token_only
        self.heads = encoder.config.num_attention_heads
        self.blocks = [Block(*PARTS[encoder.config.model_type](layer)) for layer in find_layers(encoder)]
        self.prepared = cache(prepare_frozen)
        self.remembered_blocks = 0

    def remember(self, posts: list[np.ndarray], dtype: torch.dtype) -> None:
        """Run the frozen layers on these training posts now, and not again."""
        layers = find_layers(self.encoder)[:-1]
        frozen = list(takewhile(is_frozen, [self.encoder.embeddings, *layers]))
        if len(frozen) < 2:
            return
        self.remembered_blocks = len(frozen) - 1

        def compute(ids: Tensor) -> Tensor:
            hidden = self.encoder.embeddings(input_ids=ids)
            return self.through(self.blocks[: self.remembered_blocks], hidden, torch.ones_like(ids)).to(dtype)

        self.encoder.eval()
        weights = [weight for module in frozen for weight in module.parameters()]
        with torch.no_grad(), torch.autocast("cpu", dtype, enabled=dtype != torch.float32):
            FROZEN_STATES.fill(posts, compute, weights, self.encoder.config.hidden_size * dtype.itemsize)

    def __call__(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, **_: object
    ) -> BaseModelOutputWithPooling:
        visible = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        remembers = self.remembered_blocks and self.encoder.training
        if remembers and (states := FROZEN_STATES.look_up(input_ids, visible)) is not None:
            hidden = self.through(self.blocks[self.remembered_blocks :], states.float(), visible)
        else:
            hidden = self.through(self.blocks, self.encoder.embeddings(input_ids=input_ids), visible)
        pooler = getattr(self.encoder, "pooler", None)
        return BaseModelOutputWithPooling(last_hidden_state=hidden, pooler_output=pooler(hidden) if pooler else None)

    def through(self, blocks: list[Block], hidden: Tensor, visible: Tensor) -> Tensor:
        device = hidden.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else hidden.dtype
        padding = (1 - visible[:, None, None, :].to(dtype)) * -1e4
        for block in blocks:
            context = hidden.to(dtype)
            if self.first_token_only and block is self.blocks[-1]:
                # A classifier reads only the first token, so the others are needed only as keys and values.
                hidden, mixed = hidden[:, :1], self.attend_from_first(block, context, padding)
            else:
                mixed = self.attend(block, context, context, padding)
            hidden = block.attention_norm(hidden + self.project(block.attention_output, mixed))
            expanded = self.project(block.expand, hidden.to(dtype), gelu=True)
            hidden = block.output_norm(hidden + drop(self.project(block.contract, expanded), block.dropout))
        return hidden

    def attend(self, block: Block, queries: Tensor, context: Tensor, padding: Tensor) -> Tensor:
        query, key, value = (
            self.project(part, source).view(source.shape[0], source.shape[1], self.heads, -1).transpose(1, 2)
            for part, source in [(block.query, queries), (block.key, context), (block.value, context)]
        )
        if query.is_cpu:
            # On posts this short, plain products are up to four times quicker than the fused CPU kernel.
            scores = torch.add(padding, query @ key.transpose(2, 3), alpha=self.scale)
            mixed = scores.softmax(-1) @ value
        else:
            # cuDNN's kernel is left out: it is compiled afresh for every shape of batch.
            with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
                mixed = functional.scaled_dot_product_attention(query, key, value, attn_mask=padding)
        return mixed.transpose(1, 2).flatten(2)

    def attend_from_first(self, block: Block, context: Tensor, padding: Tensor) -> Tensor:
        """With one query, the keys' weights can go on it, and the values' on the mix, in place of on every token."""
        key, value = block.key, block.value
        if not (context.is_cpu and type(key) is nn.Linear and type(value) is nn.Linear):
            return self.attend(block, context[:, :1], context, padding)
        by_head = (self.heads, -1, key.in_features)
        query = self.project(block.query, context[:, 0]).view(context.shape[0], self.heads, -1)
        probes = (query.transpose(0, 1) @ key.weight.view(by_head)).transpose(0, 1)
        # The softmax cancels the keys' bias, but several processes need a gradient for every weight.
        scores = probes @ context.transpose(1, 2) + (query * key.bias.view(self.heads, -1)).sum(-1, keepdim=True)
        mix = torch.add(padding[:, 0], scores, alpha=self.scale).softmax(-1) @ context
        mixed = (mix.transpose(0, 1) @ value.weight.view(by_head).transpose(1, 2)).transpose(0, 1)
        return (mixed.flatten(1) + value.bias).to(context.dtype)[:, None]

    @property
    def scale(self) -> float:
        return (self.encoder.config.hidden_size / self.heads) ** -0.5

    def project(self, linear: nn.Module, inputs: Tensor, gelu: bool = False) -> Tensor:
        frozen = type(linear) is nn.Linear and not (linear.weight.requires_grad or inputs.requires_grad)
        if frozen and not torch.jit.is_tracing() and not torch.compiler.is_compiling():
            return self.prepared(linear, inputs.dtype, inputs.device, gelu)(inputs)
        return functional.gelu(linear(inputs)) if gelu else linear(inputs)


def is_frozen(module: nn.Module) -> bool:
    return not any(weight.requires_grad for weight in module.parameters())


def prepare_frozen(
    linear: nn.Linear, dtype: torch.dtype, device: torch.device, gelu: bool
) -> Callable[[Tensor], Tensor]:
    """Cast a weight that will not change once, and on a CPU lay it out once as oneDNN reads it."""
    weight, bias = linear.weight.detach().to(dtype), linear.bias.detach().to(dtype)
    if device.type == "cpu" and torch.backends.mkldnn.is_available() and (dtype == torch.float32 or cpu_has_bf16()):
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, 1024)
        fused, variant = ("gelu", "none") if gelu else ("none", "")
        return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, fused, [], variant)
    activation = functional.gelu if gelu else nn.Identity()
    return lambda inputs: activation(functional.linear(inputs, weight, bias))


def drop(inputs: Tensor, dropout: nn.Dropout) -> Tensor:
    """Dropout for what is being trained. A CPU draws one random byte for each value, not a whole float."""
    if not (dropout.training and dropout.p and inputs.requires_grad):
        return inputs
    if not inputs.is_cpu:
        return dropout(inputs)
    noise = torch.empty(inputs.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
    cut = round(dropout.p * 256)
    kept = noise.view(torch.uint8)[: inputs.numel()].view(inputs.shape) >= cut
    return inputs * kept.to(inputs.dtype).mul_(256 / (256 - cut))


@cache
def cpu_has_bf16() -> bool:
    """Whether bf16 products run in hardware. Emulated, they are slower than fp32."""
    return torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and cpu_has_bf16()
