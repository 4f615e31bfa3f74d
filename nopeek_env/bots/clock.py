"""Time bots' calls. The player only posts what it is doing; a watcher polls for a hang."""

import contextlib
import math
import mmap
import signal
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

from numba.core import event

TICK = 0.05  # Seconds between polls.
LOADING = -1  # The number of the call that makes a bot.
_BEAT, _BOT, _CALL, _LIMIT, _PAUSES = range(5)
SIZE = 5 * 8

T = TypeVar("T")
# By bot: a call that hung or crashed an earlier worker, and how. It is not made again.
Stalls = dict[int, tuple[int, str]]

_running = threading.local()


class HangError(Exception):
    """A call ran out of time, or ended its process."""


class _Overdue(BaseException):
    """Raised inside a bot. Not an `Exception`, so that the bot's own handlers let it pass."""


class Clock:
    """Lives in `memory` of SIZE bytes, which a watcher in another process may share."""

    def __init__(self, memory: mmap.mmap | None = None) -> None:
        self._posted = memoryview(bytearray(SIZE) if memory is None else memory).cast("d")
        self._beat, self._waited = -1.0, 0.0
        self._bots = 0
        self._stalls: Stalls = {}
        self._stop()

    def enrol(self) -> int:
        """A number for a bot, which is the same if the work is run again."""
        self._bots += 1
        return self._bots

    def time(
        self, bot: int, call: int, limit: float, method: Callable[..., T], *arguments: object
    ) -> T:
        if bot in self._stalls and self._stalls[bot][0] == call:
            raise HangError(self._stalls[bot][1])
        posted = self._posted
        try:
            posted[_BEAT] += 1
            posted[_BOT], posted[_CALL], posted[_LIMIT] = bot, call, limit
            return method(*arguments)
        except _Overdue as overdue:
            raise HangError(overdue) from None
        finally:
            self._stop()

    def pause(self, change: int) -> None:
        self._posted[_PAUSES] += change

    @property
    def call(self) -> tuple[int, int] | None:
        """The bot that is being called, and the call's number among its own."""
        bot = int(self._posted[_BOT])
        return None if bot < 0 else (bot, int(self._posted[_CALL]))

    def tick(self) -> str | None:
        """Poll, and describe a hang. Counting polls spares a run that was merely suspended."""
        limit = self._posted[_LIMIT]
        if self._posted[_BEAT] != self._beat:
            self._beat, self._waited = self._posted[_BEAT], 0.0
        elif not self._posted[_PAUSES]:
            self._waited += TICK
        if self._waited <= limit:
            return None
        self._waited = 0.0
        return f"timed out after {limit:g} s"

    @contextlib.contextmanager
    def running(self, stalls: Stalls) -> Iterator[None]:
        """Around one piece of work. `off_the_clock`, and numba's compiler, pause this clock."""
        self._bots, self._stalls = 0, stalls
        outer = getattr(_running, "clock", None)
        _running.clock = self
        try:
            with event.install_listener("numba:compiler_lock", _Compiling(self)):
                yield
        finally:
            _running.clock = outer

    @contextlib.contextmanager
    def alarmed(self) -> Iterator[None]:
        """Watch from this thread, interrupting a bot that hangs, where signals allow."""
        on_main_thread = threading.current_thread() is threading.main_thread()
        if not (on_main_thread and hasattr(signal, "setitimer")):
            yield
            return

        def poll(*_: object) -> None:
            if reason := self.tick():
                raise _Overdue(reason)

        handler = signal.signal(signal.SIGALRM, poll)
        timer = signal.setitimer(signal.ITIMER_REAL, TICK, TICK)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, signal.SIG_DFL if handler is None else handler)

    def _stop(self) -> None:
        self._posted[_LIMIT] = math.inf
        self._posted[_BOT] = -1


class _Compiling(event.Listener):  # type: ignore[misc]
    def __init__(self, clock: Clock) -> None:
        self._clock, self._thread = clock, threading.current_thread()

    def on_start(self, _: object) -> None:
        self._clock.pause(threading.current_thread() is self._thread)

    def on_end(self, _: object) -> None:
        self._clock.pause(-(threading.current_thread() is self._thread))


@contextlib.contextmanager
def off_the_clock() -> Iterator[None]:
    """For a bot's long one-off work, such as solving a game: the timeout does not count it."""
    clock = getattr(_running, "clock", None) or Clock()
    clock.pause(1)
    try:
        yield
    finally:
        clock.pause(-1)
