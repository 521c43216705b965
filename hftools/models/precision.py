"""The number formats that a device computes quickly in."""

from functools import cache

import torch
from torch import Tensor

MAX_INT8 = 127
# Seven bits: with eight, x86 processors that lack VNNI overflow.
MAX_WEIGHT = 63


@cache
def cpu_has_bf16() -> bool:
    """Whether bf16 products run in hardware. Emulated, they are slower than fp32."""
    return torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def int8_is_quickest() -> bool:
    """On an x86 CPU whose other choice is fp32."""
    return torch.backends.cpu.get_cpu_capability().startswith("AVX") and not cpu_has_bf16()


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and cpu_has_bf16()


def rounded_rows(values: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """Integers up to `largest` in size, and the step that each row counts in."""
    steps = torch.maximum(values.amax(1), -values.amin(1)).clamp(min=1e-12) / largest
    return (values / steps[:, None]).round_().to(torch.int8), steps
