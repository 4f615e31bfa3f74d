"""The bots that sit with a learner, and the loop that plays them up to its next decision."""

import abc
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

import numpy as np
from numpy.random import Generator

from nopeek_env.bots.base import Strategy
from nopeek_env.bots.referee import Referee
from nopeek_env.core.dealer import BaseDealer
from nopeek_env.core.engine.arrays import Floats, Ints
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.seeding import Purpose, streams
from nopeek_env.games.no_peek.dealer import Dealer

LEARNER = -1  # In a line-up, where an opponent has its index.


class Opponents:
    """One bot for every other seat, a list of them clockwise from the learner's left, or shares."""

    def __init__(
        self, bots: object, seats: int, game: str, seed: int | None = None, one_each: bool = False
    ) -> None:
        """`one_each` makes a named bot once for each seat, as bots with memory need.

        Shares are then drawn at each `reseed`, and otherwise for each line-up.
        """
        self.given, self._thresholds, self._one_each = bots, None, one_each
        is_several = isinstance(bots, Sequence | Mapping) and not isinstance(bots, str)
        self._given = list(cast(Iterable[object], bots)) if is_several else [bots]
        if isinstance(bots, Mapping):
            self._thresholds = _thresholds(bots)
        elif len(self._given) not in (1, seats):
            raise InputError(
                f"give one opponent, or one for each of the {seats} other seats, "
                f"not {len(self._given)}"
            )
        self._clockwise: Ints = np.array([LEARNER, *np.arange(seats) % len(self._given)])
        self._game_name = game
        for given in self._given if one_each and self._thresholds is not None else ():
            Referee(given, game)  # Refused now, and not when it is first drawn.
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        """Load named bots afresh, and call `reseed` on bot objects that have it."""
        bots = self._given
        if self._one_each:
            generator = np.random.default_rng(streams(seed, Purpose.SEATS, 1))
            seated = self.line_up(np.array([len(self._clockwise)]), np.array([0]), generator)
            bots = [bots[index] for index in seated[0, 1:]]
        seeds = streams(seed, Purpose.BOTS, len(bots)).tolist()
        self.referees = [
            Referee(given, self._game_name, own_seed, reseed=seed is not None)
            for given, own_seed in zip(bots, seeds, strict=True)
        ]

    def line_up(self, players: Ints, seats: Ints, generator: Generator) -> Ints:
        """For tables of these sizes, at which the learner has these seats."""
        places_on = (np.arange(len(self._clockwise)) - seats[:, None]) % players[:, None]
        if self._thresholds is None:
            return self._clockwise[places_on]
        drawn = self._thresholds.searchsorted(generator.random(places_on.shape), "right")
        return np.where(places_on == 0, LEARNER, drawn)


def _thresholds(shares: Mapping[object, object]) -> Floats:
    for bot, share in shares.items():
        is_number = isinstance(share, numbers.Real) and not isinstance(share, bool)
        if not (is_number and 0 <= cast(float, share) <= 1e9):
            raise InputError(
                f"the share of {quoted(bot)} must be from 0 to 1e9, not {quoted(share)}"
            )
    totals = np.cumsum([0.0, *cast(Iterable[float], shares.values())])
    if not totals[-1]:
        raise InputError("opponents needs a bot with a share above 0")
    thresholds: Floats = totals[1:-1] / totals[-1]
    return thresholds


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
