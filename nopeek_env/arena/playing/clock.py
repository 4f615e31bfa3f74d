"""Time bots' calls. The player only posts what it is doing; a watcher polls for a hang."""

import contextlib
import math
import signal
import threading
from collections.abc import Iterator
from typing import Any

from numba.core import event

TICK = 0.05  # Seconds between polls.
LOADING = -1  # The number of the call that makes a bot.
_BEAT, _BOT, _CALL, _LIMIT, _PAUSES = range(5)
SIZE = 5 * 8

_running = threading.local()


class Overdue(BaseException):
    """A bot hung. Not an `Exception`, so that the bot's own handlers let it pass."""


class Clock:
    """Lives in `memory` of SIZE bytes, which a watcher in another process may share."""

    def __init__(self, memory: Any = None) -> None:
        self._posted = memoryview(bytearray(SIZE) if memory is None else memory).cast("d")
        self._beat, self._waited = -1.0, 0.0
        self.stop()

    def start(self, bot: int, call: int, limit: float) -> None:
        posted = self._posted
        posted[_BEAT] += 1
        posted[_BOT], posted[_CALL], posted[_LIMIT] = bot, call, limit

    def stop(self) -> None:
        self._posted[_LIMIT] = math.inf
        self._posted[_BOT] = -1

    def pause(self, change: int) -> None:
        self._posted[_PAUSES] += change

    @property
    def call(self) -> tuple[int, int] | None:
        """The bot that is being called, and the call's number within the block."""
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
    def running(self) -> Iterator[None]:
        """Let `off_the_clock`, and numba's compiler, pause this clock."""
        outer = getattr(_running, "clock", None)
        _running.clock = self
        try:
            with event.install_listener("numba:compiler_lock", _Compiling(self)):
                yield
        finally:
            _running.clock = outer

    @contextlib.contextmanager
    def alarmed(self) -> Iterator[None]:
        """Watch from this thread, raising `Overdue` in a bot that hangs, where signals allow."""
        on_main_thread = threading.current_thread() is threading.main_thread()
        if not (on_main_thread and hasattr(signal, "setitimer")):
            yield
            return

        def poll(*_: object) -> None:
            if reason := self.tick():
                raise Overdue(reason)

        handler = signal.signal(signal.SIGALRM, poll)
        timer = signal.setitimer(signal.ITIMER_REAL, TICK, TICK)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, signal.SIG_DFL if handler is None else handler)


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
