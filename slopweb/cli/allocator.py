"""Has the C library give the memory of a large file back to the system when it is freed."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE = 4_000_000


def release_large_blocks() -> None:
    """Fixes two thresholds that glibc otherwise raises to fit the largest block freed so far.

    Each thread that had once read a video would then keep room for two.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGE)
        libc.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE)
