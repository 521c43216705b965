"""Linear layers whose backward pass reads a sample of the tokens, since most tokens have next to no gradient."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

# Rounding the number of rows leaves oneDNN few shapes to make kernels for.
ROWS_AT_A_TIME = 32
# A smaller product takes less time than drawing its sample.
MIN_ROWS, MIN_WIDTH = 96, 128


def sample_backward(layers: nn.Module, share: float) -> None:
    """Outputs stay as they are, and so do gradients on average. It is for a CPU, where products take the time."""
    for module in layers.modules():
        if share < 1 and type(module) is nn.Linear and min(module.weight.shape) >= MIN_WIDTH:
            module.forward = partial(sampled_linear, module, share)  # type: ignore[method-assign]


def sampled_linear(linear: nn.Linear, share: float, inputs: Tensor) -> Tensor:
    tokens = inputs.shape[:-1].numel()
    count = max(MIN_ROWS, round(tokens * share / ROWS_AT_A_TIME) * ROWS_AT_A_TIME)
    if not linear.training or count >= tokens:
        return functional.linear(inputs, linear.weight, linear.bias)
    dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else inputs.dtype
    outputs = SampledLinear.apply(inputs.flatten(0, -2).to(dtype), linear.weight, linear.bias, count)
    return outputs.unflatten(0, inputs.shape[:-1])


def priority_sample(sizes: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Rows, drawn by their sizes, and the factors that keep a sum over them unbiased (Duffield et al. 2007)."""
    priorities, rows = (sizes / (1 - torch.rand_like(sizes))).topk(count + 1)
    return rows[:-1], (priorities[-1] / sizes[rows[:-1]].clamp(min=1e-30)).clamp(min=1)


class SampledLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None, count: int) -> Tensor:
        weight = weight.to(inputs.dtype)
        context.save_for_backward(inputs, weight)
        context.count = count
        return functional.linear(inputs, weight, None if bias is None else bias.to(inputs.dtype))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = context.saved_tensors
        rows, factors = priority_sample(torch.linalg.vector_norm(gradient, dim=1).float(), context.count)
        sample = gradient.index_select(0, rows).mul_(factors[:, None].to(gradient.dtype))
        for_inputs, for_weight, for_bias, _ = context.needs_input_grad
        return (
            torch.zeros_like(inputs).index_copy_(0, rows, sample @ weight) if for_inputs else None,
            sample.T @ inputs.index_select(0, rows) if for_weight else None,
            sample.sum(0) if for_bias else None,
            None,
        )
