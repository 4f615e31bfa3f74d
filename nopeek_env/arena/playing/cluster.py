"""Reach a Dask cluster, and say so when it fails."""

import asyncio
import contextlib
import time
import warnings
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TYPE_CHECKING, TypeVar

from nopeek_env.core.errors import InputError, require_extra
from nopeek_env.core.files.writing import WriteError

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60
_POLL_SECONDS = 1

T = TypeVar("T")


@contextlib.contextmanager
def connected(address: str) -> Iterator["Client"]:
    """A client of the scheduler at `address`."""
    require_extra("cluster", "distributed")
    import distributed

    if not isinstance(address, str) or not address.strip():  # Dask would start its own cluster.
        raise InputError("scheduler must be an address, such as tcp://127.0.0.1:8786")
    try:
        client = distributed.Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        yield client
    except WriteError:
        raise
    except (distributed.CancelledError, distributed.KilledWorker, OSError) as error:
        raise InputError(f"the Dask cluster at {address} failed: {error}") from None
    finally:
        client.close()


def submit(client: "Client", function: Callable[..., T], *arguments: object) -> Future[T]:
    """Done once the result is here. Dask's own future is done while a worker can still lose it."""
    fetching = client.gather(client.submit(function, *arguments, pure=False), asynchronous=True)
    return asyncio.run_coroutine_threadsafe(fetching, client.loop.asyncio_loop)


def first_done(client: "Client", futures: Collection[Future[T]]) -> Future[T]:
    """Wait for one of `futures`. Dask alone would wait for ever once its last worker is lost."""
    deadline = None
    problem = f"the Dask scheduler at {client.scheduler.address} has no workers"
    while True:
        if done := wait(futures, _POLL_SECONDS, FIRST_COMPLETED).done:
            return done.pop()
        if client.nthreads():
            deadline = None
        elif deadline is None:
            deadline = time.monotonic() + WORKER_WAIT_SECONDS
            warnings.warn(f"{problem}: waiting {WORKER_WAIT_SECONDS} s for one", stacklevel=2)
        elif time.monotonic() >= deadline:
            raise InputError(f"{problem}: start some. A run that is kept in a folder can resume")
