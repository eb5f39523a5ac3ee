"""Fitting a worker process to its machine: threads to the CPU quota, and the allocator to large temporary arrays."""

import ctypes
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

from threadpoolctl import threadpool_limits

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


def tune(threads: int) -> None:
    """Call before the first request, which would otherwise wait for these imports with the GIL held."""
    # Nothing here multiplies matrices, so BLAS threads would only spin. SciPy's copy reads this as it loads.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    threadpool_limits(1)
    if _GLIBC is not None:
        # By default each large array is mapped anew and returned at once, at the price of a fault for every page.
        # One arena lets every thread reuse what another has freed, and lets all of it be returned when idle.
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 128 * 2**20)
    # A probe that arrives during a job waits this long for the GIL, several times over.
    sys.setswitchinterval(0.001)

    import pyarrow.compute
    import pyarrow.csv
    import pyarrow.parquet
    import scipy.special  # noqa: F401

    pyarrow.set_cpu_count(threads)
    pyarrow.set_io_thread_count(max(2, threads))


def return_free_memory() -> None:
    if _GLIBC is not None:
        _GLIBC.malloc_trim(0)
