"""Show on standard error how far a long computation has got."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import TypeAlias

import rich.markup
import rich.progress

from nopeek_env.core.display.terminal import new_console
from nopeek_env.core.display.words import printable

# Called now and then with what is being done, and the part of it that is done, from 0 to 1.
Progress: TypeAlias = Callable[[str, float], None]

LOG_SECONDS = 5


def no_progress(stage: str, fraction: float) -> None:
    pass


@contextlib.contextmanager
def showing_progress(wanted: bool) -> Iterator[Progress]:
    """A bar in a terminal, with whatever is printed meanwhile above it. In a log, a few lines."""
    if not wanted:
        yield no_progress
        return
    with _bar() if sys.stderr.isatty() else contextlib.nullcontext(_Log()) as show:
        _showing.append(shown := _Shown(show))
        try:
            yield shown
        finally:
            _showing.remove(shown)


def waiting_for(bot: str | None) -> None:
    """Name a bot that is holding up whatever progress is showing."""
    for shown in _showing[-1:] if bot else ():
        shown.show(f"{shown.stage}, waiting for {printable(str(bot))}", shown.fraction)


class _Shown:
    def __init__(self, show: Progress) -> None:
        self.show, self.stage, self.fraction = show, "starting", 0.0

    def __call__(self, stage: str, fraction: float) -> None:
        self.stage, self.fraction = stage, fraction
        self.show(stage, fraction)


_showing: list[_Shown] = []  # A process has one standard error, so its watchers need not be told.


@contextlib.contextmanager
def _bar() -> Iterator[Progress]:
    console = new_console(stderr=True)
    columns = *rich.progress.Progress.get_default_columns(), rich.progress.TimeElapsedColumn()
    with rich.progress.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=1, visible=False)
        yield lambda stage, done: bar.update(
            task, description=rich.markup.escape(stage), completed=done, visible=True
        )


class _Log:
    """Lines come further apart as time goes on, so that hours of work do not fill a log."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._due = self._start + LOG_SECONDS

    def __call__(self, stage: str, fraction: float) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + max(LOG_SECONDS, (now - self._start) / 20)
            print(f"{stage}: {fraction:.0%}", file=sys.stderr, flush=True)
