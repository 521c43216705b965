"""Transformer layers that compute what transformers' own do, in less time, with the same weights."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from hftools.models.precision import cpu_has_bf16
from hftools.models.quick_linear import rounds

HIDDEN = -1e4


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


class Layer:
    """Called with hidden states, and with `padding` to add to the attention scores, whose type is the products'."""

    def __init__(self, config: Any) -> None:
        self.heads = config.num_attention_heads
        self.scale = (config.hidden_size / self.heads) ** -0.5
        self.prepared = cache(prepare_frozen)

    def project(self, linear: nn.Module, inputs: Tensor, gelu: bool = False) -> Tensor:
        """A layer whose weights are frozen runs as it does in inference."""
        frozen = type(linear) is nn.Linear and not (linear.weight.requires_grad or inputs.requires_grad)
        if frozen and not (rounds(linear) or torch.jit.is_tracing() or torch.compiler.is_compiling()):
            return self.prepared(linear, inputs.dtype, inputs.device, gelu)(inputs)
        return functional.gelu(linear(inputs)) if gelu else linear(inputs)

    def by_head(self, states: Tensor) -> Tensor:
        return states.view(states.shape[0], states.shape[1], self.heads, -1).transpose(1, 2)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, padding: Tensor) -> Tensor:
        if query.is_cpu:
            # On posts this short, plain products are up to four times quicker than the fused CPU kernel.
            scores = torch.add(padding, query @ key.transpose(2, 3), alpha=self.scale)
            mixed = scores.softmax(-1) @ value
        else:
            # cuDNN's kernel is left out: it is compiled afresh for every shape of batch.
            with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
                mixed = functional.scaled_dot_product_attention(query, key, value, attn_mask=padding)
        return mixed.transpose(1, 2).flatten(2)


class BertLayer(Layer):
    """With `first_token_only`, the others are needed only as keys and values, as in a classifier's last layer."""

    def __init__(self, encoder: Any, layer: nn.Module, first_token_only: bool) -> None:
        super().__init__(encoder.config)
        self.block = Block(*(DISTILBERT_PARTS if encoder.config.model_type == "distilbert" else BERT_PARTS)(layer))
        self.first_token_only = first_token_only

    def __call__(self, hidden: Tensor, padding: Tensor) -> Tensor:
        block, context = self.block, hidden.to(padding.dtype)
        if self.first_token_only:
            hidden, mixed = hidden[:, :1], self.attend_from_first(context, padding)
        else:
            mixed = self.attend_from(context, context, padding)
        hidden = block.attention_norm(hidden + self.project(block.attention_output, mixed))
        expanded = self.project(block.expand, hidden.to(padding.dtype), gelu=True)
        return block.output_norm(hidden + drop(self.project(block.contract, expanded), block.dropout))

    def attend_from(self, queries: Tensor, context: Tensor, padding: Tensor) -> Tensor:
        sources = [(self.block.query, queries), (self.block.key, context), (self.block.value, context)]
        query, key, value = (self.by_head(self.project(part, source)) for part, source in sources)
        return self.attend(query, key, value, padding)

    def attend_from_first(self, context: Tensor, padding: Tensor) -> Tensor:
        """With one query, the keys' weights can go on it, and the values' on the mix, in place of on every token."""
        key, value = self.block.key, self.block.value
        if not (context.is_cpu and type(key) is nn.Linear and type(value) is nn.Linear):
            return self.attend_from(context[:, :1], context, padding)
        by_head = (self.heads, -1, key.in_features)
        query = self.project(self.block.query, context[:, 0]).view(context.shape[0], self.heads, -1)
        probes = (query.transpose(0, 1) @ key.weight.view(by_head)).transpose(0, 1)
        # The softmax cancels the keys' bias, but several processes need a gradient for every weight.
        scores = probes @ context.transpose(1, 2) + (query * key.bias.view(self.heads, -1)).sum(-1, keepdim=True)
        mix = torch.add(padding[:, 0], scores, alpha=self.scale).softmax(-1) @ context
        mixed = (mix.transpose(0, 1) @ value.weight.view(by_head).transpose(1, 2)).transpose(0, 1)
        return (mixed.flatten(1) + value.bias).to(context.dtype)[:, None]


class ModernBertLayer(Layer):
    """Its classifiers may pool every token, so none is left out."""

    def __init__(self, encoder: Any, layer: Any, first_token_only: bool) -> None:
        super().__init__(encoder.config)
        self.layer, self.rotary = layer, encoder.rotary_emb
        self.reach = encoder.config.sliding_window if layer.attention_type == "sliding_attention" else None

    def __call__(self, hidden: Tensor, padding: Tensor) -> Tensor:
        layer, positions = self.layer, torch.arange(hidden.shape[1], device=hidden.device)
        if self.reach is not None:
            padding = padding + ((positions[:, None] - positions).abs() > self.reach).to(padding.dtype) * HIDDEN
        projected = self.project(layer.attn.Wqkv, layer.attn_norm(hidden).to(padding.dtype))
        query, key, value = map(self.by_head, projected.chunk(3, -1))
        cosine, sine = self.rotary(padding, positions[None], layer.attention_type)
        query, key = (rotate(states, cosine, sine) for states in (query, key))
        hidden = hidden + self.project(layer.attn.Wo, self.attend(query, key, value, padding))
        expanded, gate = self.project(layer.mlp.Wi, layer.mlp_norm(hidden).to(padding.dtype)).chunk(2, -1)
        return hidden + self.project(layer.mlp.Wo, drop(functional.gelu(expanded.contiguous()) * gate, layer.mlp.drop))


def rotate(states: Tensor, cosine: Tensor, sine: Tensor) -> Tensor:
    first, second = states.chunk(2, -1)
    return torch.addcmul(states * cosine, torch.cat([-second, first], -1), sine)


def prepare_frozen(
    linear: nn.Linear, dtype: torch.dtype, device: torch.device, gelu: bool
) -> Callable[[Tensor], Tensor]:
    """Cast a weight that will not change once, and on a CPU lay it out once as oneDNN reads it."""
    weight, bias = linear.weight.detach().to(dtype), None if linear.bias is None else linear.bias.detach().to(dtype)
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
