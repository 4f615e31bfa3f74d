"""The keyword options of the contests: as callers give them, and once they are checked."""

import math
import numbers
import os
import secrets
from pathlib import Path
from typing import Any, Literal, TypedDict

from nopeek_env.core.errors import InputError, one_of, quoted, unknown, whole_number
from nopeek_env.core.seeding import check_seed

MAX_HANDS = 10**12
MAX_WORKERS = 256
TERMS = "on_fault", "timeout", "budget"  # What a bot is held to.


class HostOptions(TypedDict, total=False):
    workers: int
    scheduler: str | None
    timeout: float
    budget: float
    progress: bool


class PlayOptions(HostOptions, total=False):
    on_fault: Literal["stop", "fold"]


class RunOptions(PlayOptions, total=False):
    seed: int | None
    precision: float | None
    out: str | os.PathLike[str] | None
    save_hands: str | os.PathLike[str] | None


class MatchOptions(RunOptions, total=False):
    hands: int | None


class ContestSettings:
    """docs/reference/commands.md describes each."""

    def __init__(
        self,
        *,
        hands: int | None = None,
        seed: int | None = 0,
        precision: float | None = None,
        workers: int = 0,
        scheduler: str | None = None,
        out: object = None,
        save_hands: object = None,
        on_fault: str = "stop",
        timeout: float = 20.0,
        budget: float = math.inf,
        progress: bool = False,
        **mistyped: object,
    ) -> None:
        for name in mistyped:
            raise unknown("option", name, MatchOptions.__annotations__)
        self.hands = None if hands is None else whole_number("hands", hands, 1, MAX_HANDS)
        self.precision = None if precision is None else _positive("precision", precision)
        seed = check_seed(seed)
        self.seed = secrets.randbits(48) if seed is None else seed
        self.workers, self.scheduler = whole_number("workers", workers, 0, MAX_WORKERS), scheduler
        if scheduler is not None and workers > 1:
            raise InputError("give workers or a scheduler, not both: a cluster has its own workers")
        self.out = None if out is None else check_path("out", out)
        self.save_hands = None if save_hands is None else check_path("save_hands", save_hands)
        self.on_fault = one_of("on_fault", on_fault, ("stop", "fold"))
        self.timeout = _positive("timeout", timeout, finite=False)
        self.budget = _positive("budget", budget, finite=False)
        self.progress = progress

    def but(self, **changes: object) -> "ContestSettings":
        options: dict[str, Any] = vars(self) | changes
        return ContestSettings(**options)


def _positive(name: str, value: object, finite: bool = True) -> float:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = float(value)
        if number > 0 and (math.isfinite(number) or not finite):
            return number
    raise InputError(f"{name} must be a number above 0, not {quoted(value)}")


def check_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise InputError(f"{name} must be a path, not {quoted(value)}")
    return Path(os.path.expanduser(value))
