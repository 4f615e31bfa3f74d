"""Time bots' calls. The player only posts what it is doing; a watcher polls for a hang."""

import contextlib
import math
import mmap
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from numba.core import event

TICK = 0.05  # Seconds between polls.
LOADING = -1  # The number of the call that makes a bot.
SLOW_SECONDS = 1.0  # A bot that has had this many in a row is holding up the run.
_BEAT, _BOT, _CALL, _LIMIT, _PAUSES = range(5)
_NUMBERS, _NAME = 5 * 8, 64  # Bytes.
SIZE = _NUMBERS + _NAME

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
        shared = memoryview(bytearray(SIZE) if memory is None else memory)
        self._posted, self._posted_name = shared[:_NUMBERS].cast("d"), shared[_NUMBERS:]
        self._beat, self._waited = -1.0, 0.0
        self._name, self._turn = b"", 0.0  # Who was last seen in a call, and for how long.
        self._names: list[bytes] = []
        self._excused = 0.0, 0.0
        self._stalls: Stalls = {}
        self._stop()

    def enrol(self, name: str) -> int:
        """A number for a bot, which is the same if the work is run again."""
        self._names.append(name.encode(errors="replace")[-_NAME:].ljust(_NAME))
        return len(self._names) - 1

    def time(
        self, bot: int, call: int, limit: float, method: Callable[..., T], *arguments: object
    ) -> T:
        if bot in self._stalls and self._stalls[bot][0] == call:
            raise HangError(self._stalls[bot][1])
        posted = self._posted
        try:
            posted[_BEAT] += 1
            self._posted_name[:] = self._names[bot]
            posted[_BOT], posted[_CALL], posted[_LIMIT] = bot, call, limit
            return method(*arguments)
        except _Overdue as overdue:
            raise HangError(overdue) from None
        finally:
            self._stop()

    def pause(self, change: int) -> None:
        was_paused = bool(self._posted[_PAUSES])
        self._posted[_PAUSES] += change
        if was_paused != bool(self._posted[_PAUSES]):
            # Going in, this notes the time used. Coming out, it sets the readings back to that.
            self._excused = self.used

    @property
    def used(self) -> tuple[float, float]:
        """This process's CPU seconds and the seconds that have passed, outside pauses."""
        return time.process_time() - self._excused[0], time.perf_counter() - self._excused[1]

    @property
    def slow_bot(self) -> str | None:
        """Its name, as of the last poll."""
        is_slow = self.call and self._turn >= SLOW_SECONDS
        return self._name.decode(errors="ignore").rstrip() if is_slow else None

    @property
    def call(self) -> tuple[int, int] | None:
        """The bot that is being called, and the call's number among its own."""
        bot = int(self._posted[_BOT])
        return None if bot < 0 else (bot, int(self._posted[_CALL]))

    def tick(self) -> str | None:
        """Poll, and describe a hang. Counting polls spares a run that was merely suspended."""
        limit, name = self._posted[_LIMIT], bytes(self._posted_name)
        self._turn = self._turn + TICK if self.call and name == self._name else 0.0
        self._name = name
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
        self._names, self._stalls = [], stalls
        outer = getattr(_running, "clock", None)
        _running.clock = self
        try:
            with event.install_listener("numba:compiler_lock", _Compiling(self)):
                yield
        finally:
            _running.clock = outer

    @contextlib.contextmanager
    def alarmed(self, on_poll: Callable[[str | None], None]) -> Iterator[None]:
        """Watch from this thread, interrupting a bot that hangs, where signals allow.

        `on_poll` is given the `slow_bot`.
        """
        on_main_thread = threading.current_thread() is threading.main_thread()
        if not (on_main_thread and hasattr(signal, "setitimer")):
            yield
            return

        def poll(*_: object) -> None:
            if reason := self.tick():
                raise _Overdue(reason)
            with contextlib.suppress(RuntimeError):  # A stream is locked if the bot was printing.
                on_poll(self.slow_bot)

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
