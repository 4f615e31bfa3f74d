"""Show on standard error how far a long computation has got."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import TypeAlias

from rich.console import Console
from rich.progress import Progress as Bar

# Called now and then with what is being done, and the part of it that is done, from 0 to 1.
Progress: TypeAlias = Callable[[str, float], None]

LOG_SECONDS = 5


def no_progress(stage: str, fraction: float) -> None:
    pass


@contextlib.contextmanager
def showing_progress(wanted: bool) -> Iterator[Progress]:
    """A bar in a terminal, and in a log a line now and then."""
    if not wanted:
        yield no_progress
    elif sys.stderr.isatty():
        with Bar(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=1, visible=False)
            yield lambda stage, done: bar.update(
                task, description=stage, completed=done, visible=True
            )
    else:
        yield _Log()


class _Log:
    def __init__(self) -> None:
        self._due = time.monotonic() + LOG_SECONDS

    def __call__(self, stage: str, fraction: float) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + LOG_SECONDS
            print(f"{stage}: {fraction:.0%}", file=sys.stderr, flush=True)
