"""A contest's settings, and everything that a worker needs in order to play a part of it."""

import dataclasses
import math
import numbers
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

from nopeek_env.arena.seating import Seating
from nopeek_env.bots.entrants import Entrant
from nopeek_env.core.errors import InputError, one_of, quoted, whole_number
from nopeek_env.core.match_tables import Scoring
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.seeding import check_seed
from nopeek_env.games import game_of

MAX_HANDS = 10**12
MAX_WORKERS = 256
ON_FAULT = ("stop", "fold")
_GAMES_A_BLOCK = 128


@dataclasses.dataclass
class ContestSettings:
    """The keyword options of `match` and `tournament`. docs/reference/commands.md has each."""

    hands: int | None = None
    seed: int = 0
    precision: float | None = None
    workers: int = 0
    scheduler: str | None = None
    out: Path | None = None
    save_hands: Path | None = None
    on_fault: str = "stop"
    timeout: float = 20.0
    progress: bool = False

    def __new__(cls, **options: object) -> Self:
        for name in options:
            one_of("option", name, (field.name for field in dataclasses.fields(cls)))
        return super().__new__(cls)

    def __post_init__(self) -> None:
        if self.hands is not None:
            self.hands = whole_number("hands", self.hands, 1, MAX_HANDS)
        if self.precision is not None:
            self.precision = _positive("precision", self.precision, finite=True)
        seed = check_seed(self.seed)
        self.seed = secrets.randbits(48) if seed is None else seed
        self.workers = whole_number("workers", self.workers, 0, MAX_WORKERS)
        if self.scheduler is not None and self.workers > 1:
            raise InputError("give workers or a scheduler, not both: a cluster has its own workers")
        self.out = None if self.out is None else check_path("out", self.out)
        if self.save_hands is not None:
            self.save_hands = check_path("save_hands", self.save_hands)
        self.on_fault = one_of("on_fault", self.on_fault, ON_FAULT)
        self.timeout = _positive("timeout", self.timeout, finite=False)


@dataclasses.dataclass(frozen=True)
class Job:
    rules: BaseRules
    entrants: tuple[Entrant, ...]
    seating: Seating
    seed: int
    timeout: float
    forgives: bool
    records: bool
    session: dict[str, int] = dataclasses.field(default_factory=dict)  # A freeze-out's limits.

    @classmethod
    def of(
        cls,
        rules: BaseRules,
        entrants: tuple[Entrant, ...],
        seating: Seating,
        settings: ContestSettings,
    ) -> "Job":
        forgives, records = settings.on_fault == "fold", settings.save_hands is not None
        return cls(rules, entrants, seating, settings.seed, settings.timeout, forgives, records)

    @property
    def scoring(self) -> Scoring:
        usual = scoring_of(self.rules)
        return (
            usual._replace(episodes="games", block_size=_GAMES_A_BLOCK) if self.session else usual
        )

    @property
    def rotation_size(self) -> int:
        return len(self.seating.lineups)

    @property
    def block_rotations(self) -> int:
        return max(1, self.scoring.block_size // self.rotation_size)

    def rotations_for(self, hands: int) -> int:
        return max(2, -(-hands // self.rotation_size))  # An interval needs two samples.

    def blocks(self, start: int, stop: int) -> Iterator["Block"]:
        """The blocks that hold these rotations."""
        while start < stop:
            number, skipped = divmod(start, self.block_rotations)
            block = Block(number, min(self.block_rotations - skipped, stop - start), skipped)
            yield block
            start += block.rotations


class Block(NamedTuple):
    """Its number decides its cards and its bots' seeds, so it plays alike in any process."""

    number: int
    rotations: int
    skipped: int  # Its opening rotations, if they were played earlier.


def resolved(rules: str | BaseRules | None) -> BaseRules:
    """Rules, from a preset's name if need be."""
    return rules if isinstance(rules, BaseRules) else game_of(rules).rules.from_preset(rules)


def scoring_of(rules: BaseRules) -> Scoring:
    return game_of(rules).match_tables.scoring(rules)


def _positive(name: str, value: object, finite: bool) -> float:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = float(value)
        if number > 0 and (math.isfinite(number) or not finite):
            return number
    raise InputError(f"{name} must be a number above 0, not {quoted(value)}")


def check_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise InputError(f"{name} must be a path, not {quoted(value)}")
    return Path(os.path.expanduser(value))
