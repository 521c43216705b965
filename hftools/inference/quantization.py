"""Make a model's large layers trace as int8 operations.

Ranges are fixed beforehand, so a post's scores do not depend on the posts that share its batch.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from hftools.models.precision import MAX_INT8, MAX_WEIGHT, rounded_rows

# Below this many weights, converting costs more than it saves.
MIN_LAYER_SIZE = 65_536
SMOOTHING = 0.6


class InputRange(NamedTuple):
    """What a layer was given, for each input channel."""

    low: Tensor
    high: Tensor
    total: Tensor
    rows: int


class Int8Product(torch.autograd.Function):
    """Exists only in the trace, which needs no more of `forward` than the shape."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, *_: Tensor) -> Tensor:
        return inputs.new_zeros(*inputs.shape[:-1], weight.shape[1])

    @staticmethod
    def symbolic(graph: Any, inputs: Any, weight: Any, step: Any, zero: Any, weight_steps: Any, bias: Any) -> Any:
        quantized = graph.op("QuantizeLinear", inputs, step, zero)
        weight_zero = graph.op("Constant", value_t=torch.tensor(0, dtype=torch.int8))
        product = graph.op(
            "com.microsoft::MatMulIntegerToFloat", quantized, weight, step, weight_steps, zero, weight_zero, bias
        )
        return product.setType(inputs.type().with_sizes([None] * inputs.type().dim()))


@torch.no_grad()
def quantize(model: nn.Module, run_posts: Callable[[], object]) -> None:
    """`run_posts` passes typical posts through the model. Afterwards the model is fit only for tracing."""
    ranges = input_ranges(model, run_posts)
    for module in model.modules():
        if isinstance(module, nn.Linear) and module in ranges:
            module.forward = int8_linear(module, ranges[module])  # type: ignore[method-assign, assignment]
        elif type(module).forward is nn.Embedding.forward and is_large(module):
            module.forward = int8_table(module.get_parameter("weight"))


def is_large(layer: nn.Module) -> bool:
    return layer.get_parameter("weight").numel() >= MIN_LAYER_SIZE


def input_ranges(model: nn.Module, run_posts: Callable[[], object]) -> dict[nn.Module, InputRange]:
    ranges: dict[nn.Module, InputRange] = {}

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0].flatten(0, -2)
        low, high, total, count = ranges.get(layer, InputRange(rows[0], rows[0], torch.zeros(()), 0))
        ranges[layer] = InputRange(
            low.minimum(rows.amin(0)), high.maximum(rows.amax(0)), total + rows.sum(0), count + len(rows)
        )

    layers = [module for module in model.modules() if isinstance(module, nn.Linear) and is_large(module)]
    hooks = [layer.register_forward_pre_hook(note) for layer in layers]
    # The fast forward pass skips the hooks of frozen layers, so unfreeze them.
    model.requires_grad_(True)
    run_posts()
    model.requires_grad_(False)
    for hook in hooks:
        hook.remove()
    return ranges


def int8_linear(layer: nn.Linear, inputs_range: InputRange) -> Callable[[Tensor], Tensor]:
    low, high, mean = inputs_range.low, inputs_range.high, inputs_range.total / inputs_range.rows
    # A few channels run fifty times larger than the rest. Moving part of that into the weights leaves the
    # others more levels (SmoothQuant, Xiao et al. 2023).
    peaks = high.maximum(-low)
    shrink = (peaks / peaks.quantile(0.8).clamp(min=1e-6)).clamp(min=1) ** -SMOOTHING
    weight, weight_steps = rounded_rows(layer.weight / shrink, MAX_WEIGHT)
    bottom, top = (low * shrink).min().clamp(max=0), (high * shrink).max().clamp(min=1e-6)
    step = (top - bottom) / 255
    # Rounding the weights moves every output by much the same amount, which the bias can take back.
    bias = (layer.weight - weight * weight_steps[:, None] * shrink) @ mean + (0 if layer.bias is None else layer.bias)
    constants = (weight.T.contiguous(), step, (-bottom / step).round().to(torch.uint8), weight_steps, bias)
    return lambda inputs: Int8Product.apply(inputs * shrink, *constants)


def int8_table(weight: Tensor) -> Callable[[Tensor], Tensor]:
    table, steps = rounded_rows(weight, MAX_INT8)
    steps = steps[:, None]
    return lambda ids: nn.functional.embedding(ids, table).float() * nn.functional.embedding(ids, steps)
