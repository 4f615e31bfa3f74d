"""Play blocks here, in local processes or on a Dask cluster, and yield them in order."""

import collections
import contextlib
import math
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cloudpickle

import nopeek_env
from nopeek_env.arena.blocks import Played, play_block
from nopeek_env.arena.clock import Clock
from nopeek_env.arena.job import Block, Job
from nopeek_env.arena.workers import Crew, Reply
from nopeek_env.core.errors import InputError, require_extra

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60
_BLOCKS_AHEAD = 3  # For each worker. This bounds memory, and the work wasted by an early stop.

_crews: dict[str, Crew] = {}  # On a Dask worker, by run.


def play_blocks(
    job: Job, blocks: Iterable[Block], workers: int, scheduler: str | None
) -> Generator[Played, None, None]:
    """Close the generator to stop the workers."""
    if scheduler is not None:
        yield from _on_cluster(job, blocks, scheduler)
    elif workers:
        crew = Crew(*_packed(job))
        with ThreadPoolExecutor(workers) as threads:
            try:
                yield from _in_order(
                    lambda each: threads.submit(crew.play, each), blocks, lambda: workers
                )
            finally:
                crew.dismiss()
    else:
        clock = Clock()
        for block in blocks:
            with clock.alarmed() if math.isfinite(job.timeout) else contextlib.nullcontext():
                played = play_block(job, block, clock, {})
            yield played


def _packed(job: Job) -> tuple[bytes, list[str]]:
    try:
        return cloudpickle.dumps(job), [entrant.name for entrant in job.entrants]
    except Exception as error:
        raise InputError(
            f"a bot object cannot be sent to workers ({error}): give file.py:Class or module:Class"
        ) from None


def _in_order(
    submit: Callable[[Block], Any], blocks: Iterable[Block], workers: Callable[[], int]
) -> Iterator[Played]:
    pending: collections.deque[Any] = collections.deque()
    warned = set()

    def oldest() -> Played:
        reply: Reply = pending.popleft().result()
        for warning in reply[1]:
            if warning not in warned:
                warned.add(warning)
                warnings.warn(*warning, stacklevel=2)
        return reply[0]

    for block in blocks:
        pending.append(submit(block))
        while len(pending) >= _BLOCKS_AHEAD * workers():
            yield oldest()
    while pending:
        yield oldest()


def _on_cluster(job: Job, blocks: Iterable[Block], address: str) -> Iterator[Played]:
    require_extra("cluster", "distributed")
    import distributed

    if not isinstance(address, str) or not address.strip():  # Dask would start its own cluster.
        raise InputError("scheduler must be an address, such as tcp://127.0.0.1:8786")
    packed, run = _packed(job), uuid.uuid4().hex
    try:
        client = distributed.Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def submit(block: Block) -> Any:
        return client.submit(_play_for, run, nopeek_env.__version__, packed, block, pure=False)

    try:
        try:
            client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        yield from _in_order(submit, blocks, lambda: max(1, sum(client.nthreads().values())))
    except (distributed.CancelledError, distributed.KilledWorker, OSError) as error:
        raise InputError(f"the Dask cluster at {address} failed: {error}") from None
    finally:
        with contextlib.suppress(Exception):  # The cluster may be gone.
            client.run(_dismiss, run, on_error="ignore")
        client.close()


def _play_for(run: str, version: str, packed: tuple[bytes, list[str]], block: Block) -> Reply:
    if version != nopeek_env.__version__:
        raise InputError(f"a Dask worker has nopeek-env {nopeek_env.__version__}, not {version}")
    return _crews.setdefault(run, Crew(*packed)).play(block)


def _dismiss(run: str) -> None:
    # A dismissed crew stays listed, to turn away any block that was already on its way.
    crew, _crews[run] = _crews.get(run), Crew(b"", [])
    _crews[run].dismiss()
    if crew:
        crew.dismiss()
