"""Play blocks here, in local processes or on a Dask cluster, and yield them in order."""

import collections
import contextlib
import math
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import cloudpickle

import nopeek_env
from nopeek_env.arena.job import Block, Job, Settings
from nopeek_env.arena.playing.blocks import Played, play_block
from nopeek_env.arena.playing.clock import Clock
from nopeek_env.arena.playing.cluster import connected, first_done, submit
from nopeek_env.arena.playing.workers import Reply, Task, WorkerPool
from nopeek_env.core.errors import InputError

_BLOCKS_AHEAD = 3  # For each worker. This bounds memory, and the work wasted by an early stop.

Work = Iterable[tuple[Job, Iterable[Block]]]

_pools: dict[str, WorkerPool] = {}  # On a Dask worker, by run.


def playing(work: Work, settings: Settings) -> contextlib.closing[Generator[Played, None, None]]:
    """The workers stop when the `with` block ends."""
    if settings.scheduler is not None:
        return contextlib.closing(_on_cluster(work, settings.scheduler))
    workers = settings.workers
    return contextlib.closing(_in_workers(work, workers) if workers else _here(work))


def _here(work: Work) -> Generator[Played, None, None]:
    clock = Clock()
    for job, blocks in work:
        for block in blocks:
            with clock.alarmed() if math.isfinite(job.timeout) else contextlib.nullcontext():
                played = play_block(job, block, clock, {})
            yield played


def _in_workers(work: Work, workers: int) -> Generator[Played, None, None]:
    with ThreadPoolExecutor(workers) as threads, contextlib.closing(WorkerPool()) as pool:
        yield from _in_order(
            work, lambda task: threads.submit(pool.play, task).result, lambda: workers
        )


def _tasks(work: Work) -> Iterator[Task]:
    for job, blocks in work:
        try:
            pickled_job = cloudpickle.dumps(job)
        except Exception as error:
            raise InputError(
                f"a bot object cannot be sent to workers ({error}): "
                "give file.py:Class or module:Class"
            ) from None
        names = [entrant.name for entrant in job.entrants]
        yield from (Task(pickled_job, names, block) for block in blocks)


def _in_order(
    work: Work, start: Callable[[Task], Callable[[], Reply]], workers: Callable[[], int]
) -> Iterator[Played]:
    """`start` starts a task, and returns a function that waits for its reply."""
    pending: collections.deque[Callable[[], Reply]] = collections.deque()
    warned = set()

    def oldest() -> Played:
        played, caught = pending.popleft()()
        for warning in caught:
            if warning not in warned:
                warned.add(warning)
                warnings.warn(*warning, stacklevel=2)
        return played

    for task in _tasks(work):
        pending.append(start(task))
        while len(pending) >= _BLOCKS_AHEAD * workers():
            yield oldest()
    while pending:
        yield oldest()


def _on_cluster(work: Work, address: str) -> Generator[Played, None, None]:
    run = uuid.uuid4().hex
    with connected(address) as client:

        def start(task: Task) -> Callable[[], Reply]:
            future = submit(client, _play_for, run, nopeek_env.__version__, task)
            return lambda: first_done(client, [future]).result()

        try:
            yield from _in_order(work, start, lambda: max(1, sum(client.nthreads().values())))
        finally:
            with contextlib.suppress(Exception):  # The cluster may be gone.
                client.run(_close_pool, run, on_error="ignore")


def _play_for(run: str, version: str, task: Task) -> Reply:
    if version != nopeek_env.__version__:
        raise InputError(f"a Dask worker has nopeek-env {nopeek_env.__version__}, not {version}")
    return _pools.setdefault(run, WorkerPool()).play(task)


def _close_pool(run: str) -> None:
    # A closed pool stays listed, to turn away any block that was already on its way.
    _pools.setdefault(run, WorkerPool()).close()
