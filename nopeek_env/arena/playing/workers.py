"""Worker processes, each watched from outside: only killing one stops every kind of hang.

They are plain subprocesses. Forking is unsafe beside threads, `multiprocessing` runs the
caller's script again, and a Dask worker may not use it at all.
"""

import contextlib
import mmap
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Generic, NamedTuple, TypeAlias, TypeVar

from nopeek_env.bots.clock import SIZE, TICK, Clock, Stalls
from nopeek_env.bots.hosting import WorkingFolder, adopt_orphans, end_descendants
from nopeek_env.bots.processes import KeptProcesses
from nopeek_env.core.display.progress import waiting_for
from nopeek_env.core.errors import InputError, MissingExtraError
from nopeek_env.core.files.writing import writing

IDLE_SECONDS = 120  # Then a worker leaves, in case a cluster's client has died.
_LEAVING_SECONDS = 2
_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")
# Ctrl-C reaches the whole process group, and is for the parent to handle.
_PROGRAM = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "from nopeek_env.arena.playing.workers import serve; serve()"
)

T = TypeVar("T")
Reply: TypeAlias = tuple[T, list[tuple[str, type[Warning]]]]  # With the warnings on the way.


class Task(NamedTuple, Generic[T]):
    """A call of `function(part, clock)`, which gives a T."""

    pickled_function: bytes
    part: object


class WorkerPool:
    """Runs tasks, with a process for each thread that calls `run`."""

    def __init__(self) -> None:
        self._workers: dict[int, _Worker] = {}
        self._lock = threading.Lock()
        self._closed = False

    def run(self, task: Task[T]) -> Reply[T]:
        """A lost worker's task starts again, skipping the call that hung or crashed."""
        stalls: Stalls = {}
        died_before = False
        while True:
            worker = self._own_worker()
            try:
                return worker.ask(task, stalls)
            except _LostError as lost:
                reason, died = lost.args
            if died and not died_before:  # Perhaps it was killed from outside.
                died_before = True
            elif worker.clock.call is None:
                raise InputError(f"a worker {reason}")
            else:
                bot, call = worker.clock.call
                stalls[bot] = call, reason

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers.values():
                worker.ask_to_leave()
            deadline = time.monotonic() + _LEAVING_SECONDS
            while self._workers:
                self._workers.popitem()[1].end(deadline - time.monotonic())

    def _own_worker(self) -> "_Worker":
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise InputError("the run was stopped")
            if thread not in self._workers or not self._workers[thread].is_alive():
                self._workers[thread] = _Worker()
            return self._workers[thread]


class _LostError(Exception):
    """Holds the reason, and whether the process died by itself."""


class _Worker:
    def __init__(self) -> None:
        handle, self._clock_file = tempfile.mkstemp(prefix="nopeek-clock-")
        with writing(Path(self._clock_file)), open(handle, "r+b") as file:
            file.truncate(SIZE)
            self.clock = Clock(mmap.mmap(handle, SIZE))
        environment = os.environ | {f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD}
        environment |= {
            "VECLIB_MAXIMUM_THREADS": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-c", _PROGRAM, self._clock_file],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._requests = self._process.stdin
        self._replies = _listen(self._process.stdout, lambda: None)
        self._last_function = b""

    def ask(self, task: Task[T], stalls: Stalls) -> Reply[T]:
        new_function = (
            None if task.pickled_function == self._last_function else task.pickled_function
        )
        with contextlib.suppress(OSError, ValueError):  # Its death shows below.
            _send(self._requests, (new_function, task.part, stalls))
        self._last_function = task.pickled_function
        while True:
            try:
                reply: Reply[T] | Exception | None = self._replies.get(timeout=TICK)
            except queue.Empty:
                if reason := self.clock.tick():
                    self.end()
                    raise _LostError(reason, False) from None
                waiting_for(self.clock.slow_bot)
                continue
            if reply is None:
                raise _LostError(f"ended its process, with status {self.end()}", True)
            if isinstance(reply, Exception):
                self._last_function = b""  # It may have failed to unpickle it.
                raise reply
            return reply

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask_to_leave(self) -> None:
        """It then closes the input of any bots that are processes, before they are killed."""
        with contextlib.suppress(OSError):
            self._requests.close()

    def end(self, patience: float = 0) -> int:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        if self.is_alive():
            end_descendants(self._process.pid)
        self._process.kill()
        status = self._process.wait()
        self.ask_to_leave()
        with contextlib.suppress(OSError):
            os.unlink(self._clock_file)
        return status


def serve() -> None:
    """A worker's whole life."""
    if hasattr(os, "fork"):
        _leave_a_parent_behind()
    # Bots may print and read, so move the conversation off the standard streams.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with open(sys.argv[1], "r+b") as file:
        clock = Clock(mmap.mmap(file.fileno(), SIZE))
    with contextlib.suppress(OSError):  # Now, as the parent may be killed.
        os.unlink(sys.argv[1])
    processes = KeptProcesses()

    def leave() -> None:
        try:
            processes.close()
        finally:
            os._exit(0)

    inbox = _listen(requests, leave)
    while True:
        try:
            pickled_function, part, stalls = inbox.get(timeout=IDLE_SECONDS)
        except queue.Empty:
            return leave()
        reply: Reply[object] | Exception
        try:
            if pickled_function:  # Or else it is the last one.
                function = _unpickled(pickled_function)
            with (
                warnings.catch_warnings(record=True) as caught,
                clock.running(stalls),
                processes.lending(),
            ):
                result = function(part, clock)
            reply = result, [(str(each.message), _portable(each.category)) for each in caught]
        except (InputError, MissingExtraError) as error:
            reply = error
        except BaseException:
            reply = RuntimeError(f"a worker failed:\n{traceback.format_exc()}")
        _send(replies, reply)


def _leave_a_parent_behind() -> None:
    """Go on in a child. However that ends, the parent then ends whatever the bots started."""
    adopt_orphans()
    if not (player := os.fork()):
        return
    while (ended := os.wait())[0] != player:
        pass
    end_descendants(os.getpid())
    status = os.waitstatus_to_exitcode(ended[1])
    os._exit(status if status >= 0 else 128 - status)  # A signal, as a shell reports it.


def _unpickled(pickled_function: bytes) -> Callable[[object, Clock], object]:
    try:
        with WorkingFolder():  # This imports the bots' modules.
            function: Callable[[object, Clock], object] = pickle.loads(pickled_function)
    except Exception as error:
        raise InputError(
            f"a worker cannot rebuild a bot object ({error}): give file.py:Class or module:Class"
        ) from None
    return function


def _portable(category: type[Warning]) -> type[Warning]:
    """The parent may be unable to import a bot's own class of warning."""
    known = category.__module__.partition(".")[0] in ("builtins", "nopeek_env")
    return category if known else UserWarning


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _listen(pipe: IO[bytes], at_end: Callable[[], object]) -> "queue.SimpleQueue[Any]":
    """The messages that come down a pipe, and then None."""
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def read() -> None:
        with pipe, contextlib.suppress(Exception):  # A killed writer leaves a message cut anywhere.
            while True:
                messages.put(pickle.load(pipe))
        at_end()
        messages.put(None)

    threading.Thread(target=read, daemon=True).start()
    return messages
