"""Whether a device computes in bf16."""

from functools import cache

import torch


@cache
def cpu_has_bf16() -> bool:
    """Whether bf16 products run in hardware. Emulated, they are slower than fp32."""
    return torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and cpu_has_bf16()
