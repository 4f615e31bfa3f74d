"""Choosing a run's folder, and keeping it to one run."""

import contextlib
import itertools
import shlex
from collections.abc import Iterator
from pathlib import Path

from nopeek_agents.training.settings import SETTINGS_FILE, RunSettings
from nopeek_env.core.files import WriteError, claim_folder, locked


def folder_for(settings: RunSettings) -> Path:
    if settings.out is not None:
        return Path(settings.out).expanduser()
    folders = (Path("runs", f"ppo-{number}") for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())


@contextlib.contextmanager
def holding(folder: Path, settings: RunSettings) -> Iterator[None]:
    """A failed write or Ctrl-C then says how to go on. An outer run has the last word."""
    if not settings.resume:
        claim_folder(folder, ", or add --resume to go on with the run in it")
    flags = f"--resume --out {shlex.quote(str(folder))}"
    try:
        with locked(folder):
            yield
    except KeyboardInterrupt as interrupt:
        if (folder / SETTINGS_FILE).exists():
            interrupt.__notes__ = [f"Go on from the last checkpoint with {flags}"]
        raise
    except WriteError as error:
        if not (folder / SETTINGS_FILE).exists():
            raise
        cause = error.__cause__ if isinstance(error.__cause__, WriteError) else error
        raise WriteError(f"{cause}. Once that is fixed, the run can resume: {flags}") from cause
