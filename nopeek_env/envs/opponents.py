"""The bots that sit with a learner."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from nopeek_env.bots.base import Bot, check_game, legal_decisions
from nopeek_env.bots.loading import load_bot
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.errors import InputError, quoted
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
        self.bots: list[Bot] = []
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        """Load named bots afresh, and call `reseed` on bot objects that have it."""
        seeds = streams(seed, Purpose.BOTS, len(self._given)).tolist()
        self.bots = []
        for given, own_seed in zip(self._given, seeds, strict=True):
            if isinstance(given, str | os.PathLike):
                given = load_bot(given, own_seed, self._game_name)
            elif isinstance(given, type) or not callable(getattr(given, "act", None)):
                raise InputError(
                    f"an opponent is a bot's name or an object with act(table), not {quoted(given)}"
                )
            elif seed is not None and hasattr(given, "reseed"):
                given.reseed(own_seed)
            check_game(given, self._game_name)
            self.bots.append(given)

    def line_up(self, hands: int, generator: np.random.Generator) -> Ints:
        """Indices into `bots` for some new hands: a row each, clockwise from the learner's left."""
        return np.tile(np.arange(self._seats) % len(self.bots), (hands, 1))

    def decide(self, deciders: Ints, dealer: Any, tables: Ints) -> Ints:
        """An action at each of a dealer's tables, from the bot that `deciders` gives for it."""
        actions = np.empty(len(tables), np.int64)
        for index in np.flatnonzero(np.bincount(deciders)):
            theirs = deciders == index
            actions[theirs] = legal_decisions(self.bots[index], dealer, tables[theirs])
        return actions
