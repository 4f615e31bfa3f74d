"""Everything that a worker needs in order to play a part of a contest."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

from nopeek_env.arena.seating import Seating
from nopeek_env.arena.settings import ContestSettings
from nopeek_env.bots.entrants import Entrant
from nopeek_env.core.match_tables import Scoring
from nopeek_env.core.rules import BaseRules
from nopeek_env.games import game_of

_GAMES_A_BLOCK = 128


@dataclasses.dataclass(frozen=True)
class Job:
    rules: BaseRules
    entrants: tuple[Entrant, ...]
    seating: Seating
    settings: ContestSettings
    session: dict[str, int] = dataclasses.field(default_factory=dict)  # A freeze-out's limits.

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
