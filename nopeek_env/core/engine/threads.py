"""Share a batch among threads. Each table has its own random stream, so results do not change."""

import functools
import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

MAX_THREADS = 256


@functools.cache
def _pool(process_id: int, workers: int) -> ThreadPoolExecutor:
    """Keyed by process, since a forked child inherits a pool but none of its threads."""
    return ThreadPoolExecutor(workers, thread_name_prefix="nopeek")


def in_slices(
    work: Callable[..., object], arrays: Sequence[NDArray[np.generic]], threads: int, least: int
) -> None:
    """Call `work` on matching slices of the arrays, `least` or more rows to a thread."""
    count = len(arrays[0])
    parts = min(threads, count // least)
    if parts < 2:
        work(*arrays)
        return
    edges = itertools.pairwise(count * part // parts for part in range(parts + 1))
    own, *others = ([array[start:stop] for array in arrays] for start, stop in edges)
    pending = [_pool(os.getpid(), threads - 1).submit(work, *part) for part in others]
    try:
        work(*own)
    finally:
        for future in pending:
            future.result()
