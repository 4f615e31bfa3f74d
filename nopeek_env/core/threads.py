"""Share a batch among threads. Each table has its own random stream, so results do not change."""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

MAX_THREADS = 256


@functools.cache
def _pool(process_id: int, workers: int) -> ThreadPoolExecutor:
    """Keyed by process, since a forked child inherits a pool but none of its threads."""
    return ThreadPoolExecutor(workers, thread_name_prefix="nopeek")


def in_slices(work: Callable[[slice], object], count: int, threads: int, least: int) -> None:
    """Call `work` on slices that cover `count` items, `least` or more to a thread."""
    parts = min(threads, count // least)
    if parts < 2:
        work(slice(None))
        return
    edges = [count * part // parts for part in range(parts + 1)]
    own, *others = itertools.starmap(slice, itertools.pairwise(edges))
    pending = [_pool(os.getpid(), threads - 1).submit(work, part) for part in others]
    try:
        work(own)
    finally:
        for future in pending:
            future.result()
