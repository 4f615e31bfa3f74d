"""Train against a ladder's equilibrium mix, and enter the result: one round of PSRO."""

import warnings
from pathlib import Path
from typing import Any

from nopeek_env.core.errors import InputError


def read_ladder(folder: str | None) -> Any:
    from nopeek_env import arena  # It loads the compiler.

    if folder is None:
        raise InputError("opponents has `ladder` among them, so give --ladder DIR")
    return arena.ladder(folder)


def check_entries(settings: Any, trained: dict[Path, int], has_weights: bool) -> None:
    """Refuse now what the ladder would refuse at the end. `trained` has each run's steps so far."""
    from nopeek_env.arena.ladders import check_room

    if not has_weights:
        raise InputError("a ladder keeps weights files, and this policy takes code to play")
    if settings.standings.rules not in settings.table_rules:
        raise InputError(f"the ladder {settings.ladder} has other rules: leave them to it")
    names = [
        # Training stops at the end of a rollout.
        _name(run, settings.steps + (steps - settings.steps) % (settings.tables * settings.n_steps))
        for run, steps in trained.items()
        if steps < settings.steps
    ]
    if names:
        check_room(Path(settings.ladder), names)


def enter(ladder: str, run: Path, steps: int) -> str | None:
    """Returns its name there. If the ladder refuses it after all, the run is still reported."""
    from nopeek_env import arena

    try:
        arena.ladder(ladder, {_name(run, steps): run / "policy.npz"})
    except (ValueError, OSError) as error:
        message = f"{run} was not entered on the ladder: {error}. --resume tries again"
        warnings.warn(message, stacklevel=2)
        return None
    return _name(run, steps)


def _name(run: Path, steps: int) -> str:
    """A run that later goes further is another bot, so its name has the steps."""
    return f"{run.relative_to(run.anchor).as_posix()[-60:]}@{steps}"
