"""Time contenders side by side, so that a noisy machine treats them alike, and give margins."""

import contextlib
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

Work = Callable[[], int]  # Does a little work, and says how many units that was.


def avx2_if_asked() -> dict[str, str]:
    """Variables that hold numba and XLA to AVX2, given --avx2. Set them before either loads."""
    numba = {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""}
    return numba | {"XLA_FLAGS": "--xla_cpu_max_isa=AVX2"} if "--avx2" in sys.argv else {}


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Threads started within, such as JAX's, inherit the limit. Only Linux can enforce it."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def rates(contenders: Mapping[str, Work], turns: int = 9, seconds: float = 0.3) -> dict[str, float]:
    """Units a second: the median of short turns, taken in rotation after a warm-up."""
    for work in contenders.values():
        work()
    measured: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(turns):
        for name, work in contenders.items():
            units, started = 0, time.perf_counter()
            while (elapsed := time.perf_counter() - started) < seconds:
                units += work()
            measured[name].append(units / elapsed)
    return {name: statistics.median(each) for name, each in measured.items()}


def compare(rate: Mapping[str, float], ours: str, peer: str, target: float | None = None) -> None:
    ratio = rate[ours] / rate[peer]
    verdict = "" if target is None else f"  (target {target:g}×: {met(ratio >= target)})"
    print(f"{ours} {rate[ours]:,.0f}/s, {peer} {rate[peer]:,.0f}/s: {ratio:.2f}×{verdict}")


def margin_of_mean(samples: ArrayLike) -> float:
    """Half the 95% interval for the mean of many independent samples."""
    return 1.96 * float(np.std(samples, ddof=1) / np.sqrt(np.size(samples)))


def met(success: bool) -> str:
    return "met" if success else "MISSED"
