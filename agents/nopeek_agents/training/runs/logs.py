"""What a run logs as it goes: its progress in the terminal, and its figures in TensorBoard."""

import contextlib
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import TensorBoardOutputFormat

from nopeek_agents.training.runs.folder import read_files, write_files
from nopeek_agents.training.settings import RunSettings
from nopeek_env.bots.runs import Point
from nopeek_env.core.files.writing import writing

LOGS = "tensorboard"
COLLAPSED = 0.95  # Of bets folded to. Sound play folds to under half.
_TOO_EARLY = 0.2  # Of the run. Many policies start by folding, and grow out of it.


class CollapseWarning(UserWarning):
    """The policy folds whenever it is bet at."""


def print_checkpoint(point: Point, settings: RunSettings, prefix: str = "") -> None:
    score = f"{point['score']:+.2f} ± {point['margin']:.2f} against {settings.yardstick}"
    if "conceded" in point:
        conceded = f"{point['conceded']:+.2f} ± {point['conceded_margin']:.2f}"
        score += f", and concedes {conceded} to {settings.exploiter}"
    if settings.exploitability:
        score = f"exploitability {-point['score']:.4f}"
    if settings.progress:
        print(f"{prefix}{point['steps']:>12,} steps: {score}", file=sys.stderr)


def warn_of_collapse(steps: int, fold_rate: float, settings: RunSettings) -> bool:
    """Returns whether there was one."""
    if collapsed := fold_rate >= COLLAPSED and steps > _TOO_EARLY * settings.steps:
        message = (
            f"the policy has collapsed to folding: at {steps:,} steps it folds to "
            f"{fold_rate:.0%} of bets. The usual causes are reward=chips, whose luck drowns "
            "the signal; an mlp on observation=cards; a learning_rate too high or "
            "an ent_coef too low to keep trying calls; and too few steps. docs/learners.md "
            "explains each"
        )
        warnings.warn(message, CollapseWarning, stacklevel=2)
    return collapsed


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
