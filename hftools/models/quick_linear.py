"""Linear layers that train in less time on a CPU, at the price of a little noise. They predict as stock ones do."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from hftools.models.precision import MAX_INT8, MAX_WEIGHT, rounded_rows

# Rounding the number of rows leaves oneDNN few shapes to make kernels for.
ROWS_AT_A_TIME = 32
# A smaller product takes less time than sampling or rounding it.
MIN_ROWS, MIN_WIDTH = 96, 128


def quicken_linears(layers: nn.Module, backward_share: float, int8_forward: bool) -> None:
    for module in layers.modules():
        if type(module) is nn.Linear and min(module.weight.shape) >= MIN_WIDTH:
            module.forward = QuickLinear(module, backward_share, int8_forward)  # type: ignore[method-assign, assignment]


def rounds(linear: nn.Module) -> bool:
    return linear.training and isinstance(linear.forward, QuickLinear) and linear.forward.int8_forward


@dataclass
class QuickLinear:
    """Stands in for a layer's `forward`. Its backward pass reads a sample, as most tokens have next to no gradient."""

    linear: nn.Linear
    backward_share: float
    int8_forward: bool

    def __call__(self, inputs: Tensor) -> Tensor:
        linear, tokens = self.linear, inputs.shape[:-1].numel()
        count = max(MIN_ROWS, round(tokens * self.backward_share / ROWS_AT_A_TIME) * ROWS_AT_A_TIME)
        count = tokens if self.backward_share == 1 else count
        # A classifier's last layer has one token of each post, which is too little to gain from rounding.
        int8 = self.int8_forward and inputs.dim() == 3 and inputs.shape[1] > 1
        if not linear.training or (count >= tokens and not int8):
            return functional.linear(inputs, linear.weight, linear.bias)
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else inputs.dtype
        outputs = QuickProduct.apply(inputs.to(dtype), linear.weight, linear.bias, count, int8)
        return outputs.unflatten(0, inputs.shape[:-1])  # A view made inside could not be changed in place.


def int8_linear(posts: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """A row of outputs for each token."""
    tokens, offsets = posts, weight.new_zeros(()) if bias is None else bias
    # A few hidden channels are large in every token and would leave the rest few levels, so a post's mean stays exact.
    # A feed-forward's wide channels are large in single tokens, which a mean would spread to the others.
    if weight.shape[1] <= weight.shape[0]:
        means = posts.mean(1, keepdim=True)
        tokens, offsets = posts - means, functional.linear(means, weight, bias)
    tokens, token_steps = rounded_rows(tokens.flatten(0, 1).float(), MAX_INT8)
    rounded, steps = rounded_rows(weight, MAX_WEIGHT)
    # Each factor comes with its step and its zero.
    unsigned = tokens.view(torch.uint8).bitwise_xor_(128), 1.0, 128
    packed = torch.ops.onednn.qlinear_prepack(rounded, None), steps, torch.zeros(len(weight), dtype=torch.long)
    products = torch.ops.onednn.qlinear_pointwise(*unsigned, *packed, None, 1.0, 0, torch.float32, "none", [], "")
    by_post = products.view(*posts.shape[:2], -1)
    torch.addcmul(offsets, by_post, token_steps.view(*posts.shape[:2], 1), out=by_post)
    return products.to(posts.dtype)


def priority_sample(sizes: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Rows, drawn by their sizes, and the factors that keep a sum over them unbiased (Duffield et al. 2007)."""
    priorities, rows = (sizes / (1 - torch.rand_like(sizes))).topk(count + 1)
    return rows[:-1], (priorities[-1] / sizes[rows[:-1]].clamp(min=1e-30)).clamp(min=1)


class QuickProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None, count: int, int8: bool) -> Tensor:
        cast = weight.to(inputs.dtype)
        context.save_for_backward(inputs, cast)
        context.count = count
        if int8:
            return int8_linear(inputs, weight, bias)
        return functional.linear(inputs.flatten(0, -2), cast, None if bias is None else bias.to(inputs.dtype))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = context.saved_tensors
        tokens, sample = inputs.flatten(0, -2), gradient
        rows = torch.arange(len(tokens))
        if context.count < len(tokens):
            rows, factors = priority_sample(torch.linalg.vector_norm(sample, dim=1).float(), context.count)
            sample = sample.index_select(0, rows).mul_(factors[:, None].to(sample.dtype))
        for_inputs, for_weight, for_bias, *_ = context.needs_input_grad
        return (
            torch.zeros_like(tokens).index_copy_(0, rows, sample @ weight).view(inputs.shape) if for_inputs else None,
            sample.T @ tokens.index_select(0, rows) if for_weight else None,
            sample.sum(0) if for_bias else None,
            None,
            None,
        )
