"""What a run logs as it goes: its progress in the terminal, and its figures in TensorBoard."""

import contextlib
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn
from stable_baselines3.common.logger import TensorBoardOutputFormat

from nopeek_agents.training.runs.folder import read_files, write_files
from nopeek_agents.training.settings import RunSettings
from nopeek_env.bots.runs import Point
from nopeek_env.core.files.writing import writing

COLLAPSED = 0.95  # Of bets folded to. Sound play folds to under half.
_TOO_EARLY = 0.2  # Of the run. Many policies start by folding, and grow out of it.


class CollapseWarning(UserWarning):
    """The policy folds whenever it is bet at."""


class Display:
    def __init__(self, settings: RunSettings) -> None:
        self._settings, self._warned = settings, False
        self._console = Console(
            stderr=True, markup=False, highlight=False, soft_wrap=True, quiet=not settings.progress
        )
        columns = (*Progress.get_default_columns(), TimeElapsedColumn())
        self._progress = Progress(*columns, console=self._console, disable=not settings.progress)
        self._bar = self._progress.add_task(f"Training seed {settings.seed}", total=settings.steps)

    @contextlib.contextmanager
    def showing(self, history: list[Point]) -> Iterator[None]:
        with self._progress:
            for point in history:
                self.print(point)
            yield

    def waiting(self, message: str) -> Any:
        return (
            self._console.status(message) if self._settings.progress else contextlib.nullcontext()
        )

    def advance(self, steps: int) -> None:
        self._progress.update(self._bar, completed=steps)

    def checkpoint(self, point: Point, fold_rate: float) -> None:
        self.print(point)
        late = point["steps"] > _TOO_EARLY * self._settings.steps
        if fold_rate >= COLLAPSED and late and not self._warned:
            self._warned = True
            message = (
                f"the policy has collapsed to folding: at {point['steps']:,} steps it folds to "
                f"{fold_rate:.0%} of bets. The usual causes are reward=chips, whose luck drowns "
                "the signal; observation=cards, which has no equity; a learning_rate too high or "
                "an ent_coef too low to keep trying calls; and too few steps. docs/learners.md "
                "explains each"
            )
            warnings.warn(message, CollapseWarning, stacklevel=2)

    def print(self, point: Point, prefix: str = "") -> None:
        self.advance(point["steps"])
        if self._settings.exploitability:
            score = f"exploitability {-point['score']:.4f}"
        else:
            score = (
                f"{point['score']:+.2f} ± {point['margin']:.2f} against {self._settings.yardstick}"
            )
        self._console.print(f"{prefix}{point['steps']:>12,} steps: {score}")


LOGS = "tensorboard"


class StageLog(TensorBoardOutputFormat):
    """SB3's TensorBoard log, which joins a run's folder a stage at a time.

    Written in place, it would keep the steps that a killed run has to play again.
    """

    def __init__(self) -> None:
        with writing(Path(tempfile.gettempdir())):
            self._scratch = tempfile.TemporaryDirectory()
            super().__init__(self._scratch.name)

    def write(self, *records: Any, **options: Any) -> None:
        with writing(Path(self._scratch.name)):
            super().write(*records, **options)

    def keep(self, run: Path, number: int) -> None:
        """A stage that is played again replaces its own file."""
        with writing(Path(self._scratch.name)):
            self.close()
        for name, content in read_files(Path(self._scratch.name)).items():
            path = Path(LOGS, name)
            if "tfevents" in path.name:
                path = path.with_name(f"events.out.tfevents.stage-{number:09}")
            write_files(run, {path.as_posix(): content})

    def discard(self) -> None:
        with self._scratch, contextlib.suppress(OSError):
            self.close()
