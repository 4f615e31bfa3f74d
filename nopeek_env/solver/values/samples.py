"""Samples for fitting the value network, from hands played a challenge at a time.

The target for a position before a challenge is the searched value of the round that follows it.
So true values work back from the ends of hands.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nopeek_env.core.engine.arrays import Float32s, Floats, Ints, Records
from nopeek_env.core.engine.bits import every_seat, has_bit
from nopeek_env.core.engine.compiled import compiled
from nopeek_env.core.engine.rng import blend
from nopeek_env.core.tables import bits_of
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.engine import dealing, equity, kernel
from nopeek_env.games.no_peek.engine.position import BETTING, CHECK, FOLD, MAX_PLAYERS, POSITION
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.solver.values import endings
from nopeek_env.solver.values.endings import POT_KNOTS
from nopeek_env.solver.values.network import ValueNetwork
from nopeek_env.solver.values.round_search import NO_MISTAKES, search, sensible_actions

SAMPLING = endings.Sampling(run_outs=4096, shuffles=64)
KNOTS = len(POT_KNOTS)

_RUN_OUTS = 512
_MOST_ACTIONS = 64  # A set of actions is one word.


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
        add_round_values(positions, row_of, found.equities, implied, later)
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
        play_next_challenge(dealer.positions, dealer.deals, survivors, targets, turned)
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


@compiled
def add_round_values(
    positions: Records, row_of: Ints, equities: Floats, implied: Floats, targets: Floats
) -> None:
    """Add what each live seat makes beyond `equity * pot` from the round about to start.

    `targets` is by table, seat and pot, in bets.
    """
    supposed, values = np.empty(1, POSITION), np.empty((_MOST_ACTIONS, MAX_PLAYERS))
    for table in range(len(positions)):
        supposed[0] = positions[table]
        position = supposed[0]
        bet, row = kernel.largest_bet(position), row_of[table, position.live]
        for knot in range(KNOTS):
            position.pot = POT_KNOTS[knot] * bet
            tried = sensible_actions(position)
            best = search(position, tried, row_of[table], equities, implied, NO_MISTAKES, values)
            for seat in every_seat(position):
                if has_bit(position.live, seat):
                    taken = values[best, seat] + position.committed[seat]
                    gained = taken - equities[row, seat] * position.pot
                    targets[table, seat, knot] += gained / bet


@compiled
def play_next_challenge(
    positions: Records, deals: Records, survivors: Ints, targets: Floats, turned: Floats
) -> None:
    """Fold all but the survivors, turn one challenge, and note their equities in `turned`.

    Equity counts a tie as a share, but a challenger who ties goes bust: `targets` gets the change.
    """
    without_tie = np.empty(MAX_PLAYERS)
    for table in range(len(positions)):
        position, seats, with_tie = positions[table], survivors[table], turned[table]
        while position.phase == BETTING:
            kernel.act(position, CHECK if has_bit(seats, position.to_act) else FOLD)
        challenger = position.turner
        dealing.turn_challenge(position, deals[table])
        stream = blend(equity.public_key(position), 1)
        equity.estimate(position, seats, challenger, _RUN_OUTS, stream, with_tie)
        if equity.contenders(position, seats) != position.live:
            equity.estimate(position, position.live, challenger, _RUN_OUTS, stream, without_tie)
            for seat in range(MAX_PLAYERS):
                for knot in range(KNOTS):
                    change = without_tie[seat] - with_tie[seat]
                    targets[table, seat, knot] += change * POT_KNOTS[knot]
