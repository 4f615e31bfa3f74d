"""Show on standard error how far a long computation has got."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import TypeAlias

import rich.progress

from nopeek_env.core.display.terminal import new_console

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
    elif sys.stderr.isatty():
        console = new_console(stderr=True)
        columns = *rich.progress.Progress.get_default_columns(), rich.progress.TimeElapsedColumn()
        with rich.progress.Progress(*columns, console=console, transient=True) as bar:
            task = bar.add_task("", total=1, visible=False)
            yield lambda stage, done: bar.update(
                task, description=stage, completed=done, visible=True
            )
    else:
        yield _Log()


class _Log:
    """Lines come further apart as time goes on, so that hours of work do not fill a log."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._due = self._start + LOG_SECONDS

    def __call__(self, stage: str, fraction: float) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + max(LOG_SECONDS, (now - self._start) / 20)
            print(f"{stage}: {fraction:.0%}", file=sys.stderr, flush=True)
