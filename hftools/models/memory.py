"""Keep a CPU process's memory flat while batches keep changing shape."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def limit_kernel_cache() -> None:
    """oneDNN keeps a kernel for each of 1,024 shapes, which pins gigabytes. Call before the first matrix product."""
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "48")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "48")


def keep_freed_memory() -> None:
    """Reuse what the last step freed, which saves a tenth of the time. Only for a process of our own."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(M_TRIM_THRESHOLD, 1 << 30)
