"""Keep a CPU process's memory flat while batches keep changing shape."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def tune_memory() -> None:
    """Call before the first matrix product."""
    # oneDNN keeps a kernel for each of 1,024 shapes. Scattered between freed tensors, they pin gigabytes of heap.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "48")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "48")
    if platform.libc_ver()[0] == "glibc":
        # Reuse what the last step freed. Handing it back and faulting it in again takes a tenth of the time.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(M_TRIM_THRESHOLD, 1 << 30)
