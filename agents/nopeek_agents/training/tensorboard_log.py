"""SB3's TensorBoard log, which joins a run's folder a round at a time.

Written in place, it would keep the steps that a killed run has to play again.
"""

import contextlib
import tempfile
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import TensorBoardOutputFormat

from nopeek_agents.training.folder import read_files, write_files
from nopeek_env.core.files.writing import writing

LOGS = "tensorboard"


class RoundLog(TensorBoardOutputFormat):
    def __init__(self) -> None:
        with writing(Path(tempfile.gettempdir())):
            self._scratch = tempfile.TemporaryDirectory()
            super().__init__(self._scratch.name)

    def write(self, *records: Any, **options: Any) -> None:
        with writing(Path(self._scratch.name)):
            super().write(*records, **options)

    def keep(self, run: Path, number: int) -> None:
        """A round that is played again replaces its own file."""
        with writing(Path(self._scratch.name)):
            self.close()
        for name, content in read_files(Path(self._scratch.name)).items():
            path = Path(LOGS, name)
            if "tfevents" in path.name:
                path = path.with_name(f"events.out.tfevents.round-{number:09}")
            write_files(run, {path.as_posix(): content})

    def discard(self) -> None:
        with self._scratch, contextlib.suppress(OSError):
            self.close()
