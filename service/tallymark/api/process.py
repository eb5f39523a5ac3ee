"""What a process asks of the operating system: its CPU quota, its allocator, and to end when its parent does."""

import ctypes
import multiprocessing
import os
import platform
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def usable_cpus(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may run on, or its container's quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min([cores, *_quotas(cgroups)])


def _quotas(cgroups: Path) -> Iterator[int]:
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        # With no quota, version 2 of cgroups says "max" and version 1 says -1.
        with suppress(OSError, ValueError):
            quota, period = (int(word) for name in files for word in (cgroups / name).read_text().split())
            if quota > 0:
                yield ceil(quota / period)


def tune_allocator() -> None:
    if _GLIBC is not None:
        # By default each large array is mapped anew and returned at once, at the price of a fault for every page.
        # One arena lets every thread reuse what another has freed, and lets all of it be returned when idle.
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 128 * 2**20)


def return_free_memory() -> None:
    if _GLIBC is not None:
        _GLIBC.malloc_trim(0)


def end_with_parent() -> None:
    """If multiprocessing started this process, end it when its parent ends, even by SIGKILL."""
    if (parent := multiprocessing.parent_process()) is None:
        return
    if sys.platform == "linux":
        import fcntl

        # The thread below cannot run while a library holds the GIL. This has the kernel send SIGIO, which is fatal.
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)

    def watch() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
