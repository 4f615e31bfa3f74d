"""Train against a ladder's equilibrium mix, and enter the result: one round of PSRO."""

from pathlib import Path
from typing import Any

from nopeek_env.core.errors import InputError


def read_ladder(folder: str | None) -> Any:
    from nopeek_env import arena  # It loads the compiler.

    if folder is None:
        raise InputError("opponents has `ladder` among them, so give --ladder DIR")
    return arena.ladder(folder)


def enter(ladder: str, run: Path, steps: int) -> str:
    """A run that later goes further is another bot, so its name has the steps."""
    from nopeek_env import arena

    name = f"{run.relative_to(run.anchor).as_posix()[-60:]}@{steps}"
    arena.ladder(ladder, {name: run / "policy.npz"})
    return name
