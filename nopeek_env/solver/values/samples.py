"""Samples for fitting the value network, from hands played a challenge at a time.

The target for a position before a challenge is the searched value of the round that follows it,
so true values work back from the ends of hands. Betting changes no card, so the hands are only
checked or folded, and each challenge is valued at several stakes that might have been reached.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nopeek_env.core.engine.arrays import Flags, Float32s, Floats, Ints, Record, Records
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit
from nopeek_env.core.engine.compiled import compiled
from nopeek_env.core.engine.rng import blend
from nopeek_env.core.tables import bits_of
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.engine import equity, kernel, table_stakes
from nopeek_env.games.no_peek.engine.position import BETTING, CHECK, FOLD, MAX_PLAYERS, POSITION
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.tables import Tables
from nopeek_env.solver.values import endings, round_search
from nopeek_env.solver.values.network import ValueNetwork
from nopeek_env.solver.values.round_search import NO_MISTAKES

SAMPLING = endings.Sampling(run_outs=2048, shuffles=64)
STAKES = 6  # At which each challenge is valued.
# Heads-up, a target is cheap and must be fine. It is the mean of several challenges, which are
# evenly spaced among many more.
_HEADS_UP_CHALLENGES, _SPACING = 4, 8

_TIE_RUN_OUTS = 512
_MOST_ACTIONS = 64  # A set of actions is one word.
# The chances of a fold. A decision weighs endings that it then avoids, so both kinds must be met.
_FOLDS_WHEN_RIGHT, _FOLDS_WHEN_WRONG = 0.7, 0.03
_LAST_FOLD = 0.5  # The chance that a fold stands if it would end the hand.


class Samples(NamedTuple):
    """Endings of betting rounds, and what the challenges after each led to."""

    inputs: Float32s
    filled: Flags  # By slot.
    places: Float32s  # By stake: the pot's place among the knots.
    targets: Float32s  # By slot and stake.
    luck: Float32s  # By slot: how the challenge changed its equity, which is zero on average.


class Sampler:
    """Plays hands on, with players who mostly fold when the network says that they should."""

    def __init__(self, games: Sequence[Rules], tables: int, seed: int) -> None:
        self._dealer = Dealer(games, tables)
        self._dealer.reset(seed)
        self._generator = np.random.default_rng(seed)
        self._usual_stake = self._generator.integers(STAKES - 1, size=tables)
        self._should_fold = np.zeros((tables, MAX_PLAYERS), np.bool_)
        self._found = self._describe(self._dealer.positions)

    def next_round(self, network: ValueNetwork) -> Samples:
        dealer, before, survivors = self._dealer, self._found, self._survivors()
        committed = np.zeros((len(dealer), STAKES, MAX_PLAYERS), np.int64)
        measures = np.zeros((len(dealer), STAKES, 2))
        dice = self._generator.random((len(dealer), STAKES, MAX_PLAYERS + 1))
        close_rounds(dealer.positions, survivors, dice, committed, measures)

        counts = np.where(dealer.positions["rules"]["num_players"] == 2, _HEADS_UP_CHALLENGES, 1)
        parents, firsts = dealer.every_table.repeat(counts), counts.cumsum() - counts
        turned, followed = self._challenges(counts), firsts + self._generator.integers(counts)
        ties = np.zeros((len(turned), MAX_PLAYERS))
        count_ties(turned, dealer.positions.take(parents), ties)
        gains, equities, folds = self._value(turned, committed[parents], followed, network)
        gains += committed[parents].sum(axis=2, keepdims=True) * ties[:, None]
        self._should_fold = folds[followed, self._usual_stake]

        rows = before.row_of[dealer.every_table, survivors]
        gains = np.add.reduceat(gains, firsts) / counts[:, None, None]
        luck = np.add.reduceat(equities - ties, firsts) / counts[:, None] - before.equities[rows]
        # A hand that ended in a fold has nothing to teach.
        (kept,) = np.nonzero(measures[:, :, 1].all(axis=1))
        seats = before.seats[rows[kept]]
        targets = gains[kept[:, None], :, seats] / measures[kept, None, :, 1]
        numbers = measures[kept, :, 0], targets, luck[kept[:, None], seats]
        return Samples(
            before.inputs[rows[kept]], seats >= 0, *(each.astype(np.float32) for each in numbers)
        )

    def _challenges(self, counts: Ints) -> Records:
        """So many at each table, spread over the cards that they use and the hands they make."""
        positions, spacing = self._dealer.positions, np.where(counts > 1, _SPACING, 1)
        tables = self._dealer.every_table.repeat(counts * spacing)
        seed = int(self._generator.integers(2**63))
        turned = Tables(positions.take(tables)).sample(seed).records()
        turner = np.arange(len(tables)), positions["turner"][tables]
        order = np.lexsort((turned["strength"][turner], turned["cards_left"][turner], tables))
        places = np.arange(len(tables)) + self._generator.integers(spacing)[tables]
        chosen: Records = turned.take(order[places % spacing[tables] == 0])
        return chosen

    def _value(
        self, turned: Records, committed: Ints, followed: Ints, network: ValueNetwork
    ) -> tuple[Floats, Floats, Flags]:
        """Gains, equities and folds after these challenges. Each table goes on from one."""
        dealer, (going_on,) = self._dealer, np.nonzero(turned["phase"] == BETTING)
        dealer.positions[:] = turned.take(followed)
        (ended,) = np.nonzero(dealer.over)
        dealer.deal(ended)
        parts = turned.take(going_on), dealer.positions.take(ended)
        found = self._describe(np.concatenate(parts, dtype=POSITION))
        row_of = np.zeros((len(turned), 1 << MAX_PLAYERS), np.int64)
        row_of[np.append(going_on, followed[ended])] = found.row_of
        self._found = found._replace(row_of=row_of[followed])

        gains, folds = np.zeros(committed.shape), np.zeros(committed.shape, np.bool_)
        implied = network.implied_values(found)
        value_rounds(turned, committed, row_of, found.equities, implied, gains, folds)
        live = bits_of(turned["live"], MAX_PLAYERS)
        equities = live / live.sum(axis=1, keepdims=True)
        equities[going_on] = found.equities[row_of[going_on, turned["live"][going_on]]]
        return gains, equities, folds

    def _describe(self, positions: Records) -> endings.Endings:
        # Fresh run-outs each time, or the network would learn the errors of common positions.
        streams = self._generator.integers(2**63, size=len(positions))
        return endings.describe(positions, SAMPLING, streams)

    def _survivors(self) -> Ints:
        live, random = self._dealer.positions["live"].astype(np.int64), self._generator.random
        is_live = bits_of(live, MAX_PLAYERS)
        equities = self._found.equities[self._found.row_of[self._dealer.every_table, live]]
        weakness = np.clip(1.2 - equities * is_live.sum(axis=1, keepdims=True), 0.05, 0.9)
        whims = _FOLDS_WHEN_WRONG + random((len(live), 1)) ** 8 * weakness
        fold_chances = np.where(self._should_fold, _FOLDS_WHEN_RIGHT, whims)
        resolve = np.where(is_live, random(is_live.shape) - fold_chances, -np.inf)
        must_stay = np.where(random((len(live), 1)) < _LAST_FOLD, 1, 2)
        stays = (resolve > 0) | ((-resolve).argsort(axis=1).argsort(axis=1) < must_stay)
        survivors: Ints = stays @ (1 << np.arange(MAX_PLAYERS))
        return survivors


@compiled
def close_rounds(
    positions: Records, survivors: Ints, dice: Floats, committed: Ints, measures: Floats
) -> None:
    """Fold all but the survivors, and suppose some stakes, each with its `measure_pot`."""
    supposed = np.empty(1, POSITION)
    for table, position in enumerate(positions):
        while position.phase == BETTING:
            kernel.act(position, CHECK if has_bit(survivors[table], position.to_act) else FOLD)
        for stake in range(STAKES if count_bits(position.live) > 1 else 0):
            _draw_stakes(position, stake, dice[table, stake], committed[table, stake])
            supposed[0] = position
            _put_in(supposed[0], committed[table, stake])
            place, unit = endings.measure_pot(supposed[0], supposed[0].pot)
            measures[table, stake, 0], measures[table, stake, 1] = place, unit


@compiled
def count_ties(turned: Records, before: Records, ties: Floats) -> None:
    """Equity counts a tie as a share, but a challenger who ties goes bust: this is the change."""
    with_tie = np.empty(MAX_PLAYERS)
    for table, position in enumerate(turned):
        seats, challenger = before[table].live, before[table].turner
        if equity.contenders(position, seats) != position.live:
            stream = blend(equity.public_key(position), 1)
            equity.estimate(position, seats, challenger, _TIE_RUN_OUTS, stream, with_tie)
            equity.estimate(position, position.live, challenger, _TIE_RUN_OUTS, stream, ties[table])
            for seat in range(MAX_PLAYERS):
                ties[table, seat] -= with_tie[seat]


@compiled
def _draw_stakes(position: Record, stratum: int, dice: Floats, committed: Ints) -> None:
    """Some number of bets from each survivor, evenly spread by ratio, and fewer from the rest."""
    rules, bet = position.rules, kernel.largest_bet(position)
    most = endings.POT_KNOTS[-1] / count_bits(position.live)
    if endings.has_big_bets(position):
        bet, most = rules.ante, np.inf
    if rules.stack:
        most = min(most, max((endings.effective_stack(position) - rules.ante) / bet, 1))
    bets = int(most ** ((stratum + dice[MAX_PLAYERS]) / STAKES)) - 1
    for seat in every_seat(position):
        paid = bets if has_bit(position.live, seat) else int((bets + 1) * dice[seat] ** 2)
        committed[seat] = rules.ante + bet * paid
        if rules.stack:
            committed[seat] = min(committed[seat], position.stacks[seat])


@compiled
def _put_in(position: Record, committed: Ints) -> None:
    position.pot = position.stake = 0
    for seat in every_seat(position):
        position.committed[seat] = committed[seat]
        position.pot += committed[seat]
        position.stake = max(position.stake, committed[seat] * has_bit(position.live, seat))


@compiled
def value_rounds(
    positions: Records,
    committed: Ints,
    row_of: Ints,
    equities: Floats,
    implied: Float32s,
    gains: Floats,
    folds: Flags,
) -> None:
    """What each seat makes beyond its equity from the round about to start, and who folds in it."""
    supposed, values = np.empty(1, POSITION), np.empty((_MOST_ACTIONS, MAX_PLAYERS))
    for table in range(len(positions)):
        for stake in range(STAKES if positions[table].phase == BETTING else 0):
            supposed[0] = positions[table]
            position, rows = supposed[0], row_of[table]
            _put_in(position, committed[table, stake])
            if count_bits(table_stakes.with_chips(position)) < 2:
                continue
            kernel.open_round(position)
            tried = round_search.sensible_actions(position)
            best = round_search.search(
                position, tried, rows, equities, implied, NO_MISTAKES, values
            )
            for seat in every_seat(position):
                if has_bit(position.live, seat):
                    taken = values[best, seat] + position.committed[seat]
                    share = round_search.share_of_pots(position, seat, rows, equities)
                    gains[table, stake, seat] = taken - share
                    folds[table, stake, seat] = taken <= 0
