"""Show on standard error how far a run has got."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from nopeek_env.arena.game import Game

LOG_SECONDS = 10


@contextlib.contextmanager
def showing_progress(wanted: bool, game: Game) -> Iterator[Callable[[int, int], None]]:
    """Yields `show(done, total)`: a bar in a terminal, and in a log a line now and then."""
    if wanted and sys.stderr.isatty():
        from rich import progress
        from rich.console import Console

        columns = (
            progress.BarColumn(),
            progress.TextColumn("{task.completed:,} of {task.total:,} {task.description}"),
            progress.TimeRemainingColumn(),
        )
        console = Console(stderr=True)
        with progress.Progress(*columns, console=console, transient=True) as bar:
            task = bar.add_task(game.episodes, total=1)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return

    logged_at = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal logged_at
        if wanted and time.monotonic() - logged_at >= LOG_SECONDS:
            logged_at = time.monotonic()
            print(f"{done:,} of {total:,} {game.episodes}", file=sys.stderr, flush=True)

    yield log
