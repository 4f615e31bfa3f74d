"""Run work here, in local processes or on a Dask cluster, and yield its results in order."""

import collections
import contextlib
import functools
import math
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol, TypeAlias, TypeVar

import cloudpickle

import nopeek_env
from nopeek_env.arena.playing.cluster import connected, first_done, submit
from nopeek_env.arena.playing.workers import Reply, Task, WorkerPool
from nopeek_env.bots.clock import Clock
from nopeek_env.bots.processes import KeptProcesses
from nopeek_env.core.display.progress import waiting_for
from nopeek_env.core.errors import InputError

_TASKS_AHEAD = 3  # For each worker. This bounds memory, and the work wasted by an early stop.

Part = TypeVar("Part")
T = TypeVar("T")
# Functions, each with the parts to call it on. A worker is sent a function once for all its parts.
Work: TypeAlias = Iterable[tuple[Callable[[Part, Clock], T], Iterable[Part]]]

_pools: dict[str, WorkerPool] = {}  # On a Dask worker, by run.


class Runner(Protocol):
    def __call__(self, work: Work[Part, T]) -> Iterator[T]: ...


def running(
    work: Work[Part, T], workers: int, scheduler: str | None, timeout: float
) -> contextlib.closing[Generator[T, None, None]]:
    """Each `function(part, clock)`. The workers stop when the `with` block ends.

    A function gives the clock and `timeout` to its referees. It is called again if a bot hangs or
    crashes its worker, so it must repeat itself: the referee then finds that call at fault.
    """
    if scheduler is not None:
        return contextlib.closing(_on_cluster(work, scheduler))
    return contextlib.closing(_on_this_machine(work, workers, timeout))


@contextlib.contextmanager
def local_workers(workers: int, timeout: float) -> Iterator[Runner]:
    """A function like `running`, whose workers stay for more work until the `with` block ends."""
    if not workers:
        yield functools.partial(_here, timeout=timeout)
        return
    with ThreadPoolExecutor(workers) as threads, contextlib.closing(WorkerPool()) as pool:
        yield lambda work: _in_order(
            work, lambda task: threads.submit(pool.run, task).result, lambda: workers
        )


def _here(work: Work[Part, T], timeout: float) -> Generator[T, None, None]:
    clock = Clock()
    watching = clock.alarmed if math.isfinite(timeout) else contextlib.nullcontext
    with contextlib.closing(KeptProcesses()) as processes:
        for function, parts in work:
            for part in parts:
                with watching(waiting_for), clock.running({}), processes.lending():
                    result = function(part, clock)
                yield result


def _on_this_machine(work: Work[Part, T], workers: int, timeout: float) -> Generator[T, None, None]:
    with local_workers(workers, timeout) as run:
        yield from run(work)


def _tasks(work: Work[Part, T]) -> Iterator[Task[T]]:
    for function, parts in work:
        try:
            pickled = cloudpickle.dumps(function)
        except Exception as error:
            raise InputError(
                f"a bot object cannot be sent to workers ({error}): "
                "give file.py:Class or module:Class"
            ) from None
        yield from (Task(pickled, part) for part in parts)


def _in_order(
    work: Work[Part, T],
    start: Callable[[Task[T]], Callable[[], Reply[T]]],
    workers: Callable[[], int],
) -> Iterator[T]:
    """`start` starts a task, and returns a function that waits for its reply."""
    pending: collections.deque[Callable[[], Reply[T]]] = collections.deque()
    warned = set()

    def oldest() -> T:
        result, caught = pending.popleft()()
        for warning in caught:
            if warning not in warned:
                warned.add(warning)
                warnings.warn(*warning, stacklevel=2)
        return result

    for task in _tasks(work):
        pending.append(start(task))
        while len(pending) >= _TASKS_AHEAD * workers():
            yield oldest()
    while pending:
        yield oldest()


def _on_cluster(work: Work[Part, T], address: str) -> Generator[T, None, None]:
    run = uuid.uuid4().hex
    with connected(address) as client:

        def start(task: Task[T]) -> Callable[[], Reply[T]]:
            future: Future[Reply[T]] = submit(client, _run_for, run, nopeek_env.__version__, task)
            return lambda: first_done(client, [future]).result()

        try:
            yield from _in_order(work, start, lambda: max(1, sum(client.nthreads().values())))
        finally:
            with contextlib.suppress(Exception):  # The cluster may be gone.
                client.run(_close_pool, run, on_error="ignore")


def _run_for(run: str, version: str, task: Task[T]) -> Reply[T]:
    if version != nopeek_env.__version__:
        raise InputError(f"a Dask worker has nopeek-env {nopeek_env.__version__}, not {version}")
    return _pools.setdefault(run, WorkerPool()).run(task)


def _close_pool(run: str) -> None:
    # A closed pool stays listed, to turn away any task that was already on its way.
    _pools.setdefault(run, WorkerPool()).close()
