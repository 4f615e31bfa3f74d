"""The bots that sit with a learner."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nopeek_env.bots.referee import Referee
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.errors import InputError
from nopeek_env.core.seeding import Purpose, streams


class Opponents:
    """One bot for every other seat, or a list of them clockwise from the learner's left."""

    def __init__(
        self, bots: Any, seats: int, game: str, seed: int | None = None, one_each: bool = False
    ) -> None:
        """`one_each` makes a named bot once for each seat, as bots with memory need."""
        listed = isinstance(bots, Sequence) and not isinstance(bots, str)
        self.given = bots
        self._given = list(bots) if listed else [bots]
        if len(self._given) not in (1, seats):
            raise InputError(
                f"give one opponent, or one for each of the {seats} other seats, "
                f"not {len(self._given)}"
            )
        self._given *= seats // len(self._given) if one_each else 1
        self._seats, self._game_name = seats, game
        self.referees: list[Referee] = []
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        """Load named bots afresh, and call `reseed` on bot objects that have it."""
        seeds = streams(seed, Purpose.BOTS, len(self._given)).tolist()
        self.referees = [
            Referee(given, self._game_name, own_seed, reseed=seed is not None)
            for given, own_seed in zip(self._given, seeds, strict=True)
        ]

    def line_up(self, hands: int, generator: np.random.Generator) -> Ints:
        """Indices into `referees` for new hands: a row each, clockwise from the learner's left."""
        return np.tile(np.arange(self._seats) % len(self.referees), (hands, 1))

    def decide(self, deciders: Ints, dealer: Any, tables: Ints) -> Ints:
        """An action at each of a dealer's tables, from the bot that `deciders` gives for it."""
        actions = np.empty(len(tables), np.int64)
        for index in np.flatnonzero(np.bincount(deciders)):
            theirs = deciders == index
            actions[theirs] = self.referees[index].actions(dealer.tables(tables[theirs]))
        return actions
