"""The bots that sit with a learner, and the loop that plays them up to its next decision."""

import abc
from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.random import Generator

from nopeek_env.bots.base import Strategy
from nopeek_env.bots.referee import Referee
from nopeek_env.core.dealer import BaseDealer
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.errors import InputError
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games.no_peek.dealer import Dealer

LEARNER = -1  # In a line-up, where an opponent has its index.


class Opponents:
    """One bot for every other seat, or a list of them clockwise from the learner's left."""

    def __init__(
        self, bots: object, seats: int, game: str, seed: int | None = None, one_each: bool = False
    ) -> None:
        """`one_each` makes a named bot once for each seat, as bots with memory need."""
        self.given = bots
        self._given = (
            list(bots) if isinstance(bots, Sequence) and not isinstance(bots, str) else [bots]
        )
        if len(self._given) not in (1, seats):
            raise InputError(
                f"give one opponent, or one for each of the {seats} other seats, "
                f"not {len(self._given)}"
            )
        self._given *= seats // len(self._given) if one_each else 1
        self._clockwise: Ints = np.array([LEARNER, *np.arange(seats) % len(self._given)])
        self._game_name = game
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        """Load named bots afresh, and call `reseed` on bot objects that have it."""
        seeds = streams(seed, Purpose.BOTS, len(self._given)).tolist()
        self.referees = [
            Referee(given, self._game_name, own_seed, reseed=seed is not None)
            for given, own_seed in zip(self._given, seeds, strict=True)
        ]

    def line_up(self, players: Ints, seats: Ints) -> Ints:
        """For tables of these sizes, at which the learner has these seats."""
        places_on = (np.arange(len(self._clockwise)) - seats[:, None]) % players[:, None]
        return self._clockwise[places_on]


class LearnerTables(abc.ABC):
    """A dealer's tables, where each seat is the learner's or an opponent's.

    Methods take `tables`, an int64 array of distinct table numbers.
    """

    _plays_to_the_end = False  # Or else a table stops once the learner is out.

    def __init__(self, dealer: BaseDealer) -> None:
        self.dealer, self.rules = dealer, dealer.rules
        self.players: Ints = dealer.positions["rules"]["num_players"].astype(np.int64)
        self._line_up = np.zeros((len(dealer), self.rules.num_players), np.int64)  # By seat.

    def _seat_opponents(self, strategies: Sequence[Strategy | None], generator: Generator) -> None:
        """By opponent, its compiled form if it has one. Those draw from `generator`."""
        self._compiled = next(filter(None, strategies), None)
        self._numbers = np.array([each.number if each else -1 for each in (*strategies, None)])
        self._draws = generator

    def _play_opponents(self, tables: Ints) -> None:
        """Up to the learner's next decision at each table.

        Unlike `bots.driving.play_bots`, it looks only at the tables that still wait, for speed.
        """
        while len(tables):
            if self._compiled:
                self._play_compiled(self._compiled, tables)
            tables = self._in_play(tables)
            deciders = self._line_up[tables, self.dealer.positions["to_act"][tables]]
            waiting = deciders != LEARNER
            tables, deciders = tables[waiting], deciders[waiting]
            if (asked := self._numbers[deciders] < 0).any():
                self.dealer.play(tables[asked], self._actions_of(deciders[asked], tables[asked]))

    def _play_compiled(self, strategy: Strategy, tables: Ints) -> None:
        line_up, seats = self._line_up[tables], 1 << np.arange(self.rules.num_players)
        watched = ((line_up == LEARNER) | self._plays_to_the_end) @ seats
        streams = self._draws.integers(2**63, size=len(tables))
        dealer = cast(Dealer, self.dealer)
        dealer.play_on(strategy.module, tables, self._numbers[line_up], watched, streams)

    def _actions_of(self, deciders: Ints, tables: Ints) -> Ints:
        """Each opponent is asked once, about all its tables."""
        opponents = np.bincount(deciders).nonzero()[0].tolist()
        if len(opponents) == 1:
            return self._decide(opponents[0], tables)
        actions = np.empty(len(tables), np.int64)
        for opponent in opponents:
            theirs = deciders == opponent
            actions[theirs] = self._decide(opponent, tables[theirs])
        return actions

    @abc.abstractmethod
    def _in_play(self, tables: Ints) -> Ints:
        """Deal with any episodes that have ended, and give the tables at which play goes on."""

    @abc.abstractmethod
    def _decide(self, opponent: int, tables: Ints) -> Ints:
        """The legal actions of the opponent with this index in the line-up."""
