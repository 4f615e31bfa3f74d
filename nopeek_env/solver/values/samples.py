"""Samples for fitting the value network, from hands played a challenge at a time.

The target for a position before a challenge is the searched value of the round that follows it.
So true values work back from the ends of hands.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nopeek_env.core.engine.arrays import Float32s, Floats, Ints
from nopeek_env.core.tables import bits_of
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.solver.values import backups, endings
from nopeek_env.solver.values.network import ValueNetwork

SAMPLING = endings.Sampling(run_outs=4096, shuffles=64)
KNOTS = len(endings.POT_KNOTS)


class Samples(NamedTuple):
    """Endings of betting rounds, and what the challenge after each led to."""

    inputs: Float32s
    seats: Ints  # By slot.
    targets: Floats  # By seat and pot, or by slot and pot once complete.
    luck: Floats  # How the challenge changed each equity: zero on average.

    def by_slot(self) -> "Samples":
        targets = np.take_along_axis(self.targets, self.seats[:, :, None], axis=1)
        luck = np.take_along_axis(self.luck, self.seats, axis=1)
        return self._replace(targets=targets.astype(np.float32), luck=luck.astype(np.float32))


class Sampler:
    """Plays hands on, folding players at random so that every kind of ending is met."""

    def __init__(self, games: Sequence[Rules], tables: int, seed: int) -> None:
        self._dealer = Dealer(games, tables)
        self._dealer.reset(seed)
        self._generator = np.random.default_rng(seed)
        self._due = self._turn_cards(self._describe())

    def next_round(self, network: ValueNetwork) -> Samples:
        """Complete the samples begun a round ago, and begin the next."""
        dealer, due = self._dealer, self._due
        going_on = np.flatnonzero(~dealer.over)
        dealer.deal(np.flatnonzero(dealer.over))
        found = self._describe()
        implied = network.implied_values(found)

        later = np.zeros((len(going_on), MAX_PLAYERS, KNOTS))
        positions, row_of = dealer.positions.take(going_on), found.row_of[going_on]
        backups.add_round_values(positions, row_of, found.equities, implied, later)
        due.targets[going_on] += later
        self._due = self._turn_cards(found)
        return due.by_slot()

    def _describe(self) -> endings.Endings:
        # Fresh run-outs each time, or the network would learn the errors of common positions.
        streams = self._generator.integers(2**63, size=len(self._dealer))
        return endings.describe(self._dealer.positions, SAMPLING, streams)

    def _turn_cards(self, found: endings.Endings) -> Samples:
        dealer, survivors = self._dealer, self._survivors(found)
        rows = found.row_of[dealer.every_table, survivors]
        targets = np.zeros((len(rows), MAX_PLAYERS, KNOTS))
        turned = np.empty((len(rows), MAX_PLAYERS))
        backups.play_next_challenge(dealer.positions, dealer.deals, survivors, targets, turned)
        luck = turned - found.equities[rows]
        return Samples(found.inputs[rows], found.seats[rows], targets, luck)

    def _survivors(self, found: endings.Endings) -> Ints:
        """Weak hands fold most often, and two players always stay."""
        live = self._dealer.positions["live"].astype(np.int64)
        is_live = bits_of(live, MAX_PLAYERS)
        equities = found.equities[found.row_of[self._dealer.every_table, live]]
        fair_shares = equities * is_live.sum(axis=1, keepdims=True)
        tightness = self._generator.random((len(live), 1)) ** 2
        fold_chances = 0.02 + tightness * np.clip(1.2 - fair_shares, 0.05, 0.9)
        resolve = np.where(is_live, self._generator.random(is_live.shape) - fold_chances, -np.inf)
        stays = (resolve > 0) | (resolve >= np.sort(resolve, axis=1)[:, -2:-1])
        survivors: Ints = stays @ (1 << np.arange(MAX_PLAYERS))
        return survivors
