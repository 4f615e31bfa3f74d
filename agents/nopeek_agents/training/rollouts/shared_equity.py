"""A No Peek dealer for training, which runs the cards out once for each betting round.

The features, the luck-free rewards and the `equity` bots all read those run-outs, and a fold
only recounts who wins them. The environments estimate each apart, since a bot that sees the
estimate which it is paid by would flatter its own score. No score is taken from here.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nopeek_agents.training.rollouts.run_outs import CUTS, Lookup, lookup_for, run_out
from nopeek_env.core.cards import NUM_SUITS
from nopeek_env.core.dealer import EVERY_TABLE
from nopeek_env.core.engine.arrays import (
    Flags,
    Float32s,
    Floats,
    Ints,
    Masks,
    Observations,
    Record,
    Records,
)
from nopeek_env.core.engine.bits import every_seat
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import next_word
from nopeek_env.core.engine.threads import in_slices
from nopeek_env.core.rules import BaseRules
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.engine import equity, feature_view, kernel, stakes_view, table_stakes
from nopeek_env.games.no_peek.engine.card_view import encode_mask
from nopeek_env.games.no_peek.engine.position import BETTING, MAX_PLAYERS, POSITION
from nopeek_env.games.no_peek.engine.run_outs import BLOCK, award, deal_block, new_block, rank_block
from nopeek_env.games.no_peek.observation import find_layout
from nopeek_env.games.no_peek.rules import Rules

_TABLES_PER_THREAD = 256
_SMALL_DECK = 16  # Its equities are mostly exact in the engine, which near-perfect play needs.
# Rules that it knows. Any other, once set, may split the pot in ways that it does not.
_COVERED = (
    *("num_players", "cards_per_player", "num_ranks", "num_suits", "wild_ranks", "bonus_ranks"),
    *("stack", "min_stack", "pot_bets", "all_in_bet"),
    *("ante", "bet_sizes", "max_raises", "bet_after_bust", "open_fold", "split_ties", "up_card"),
)
ROUND = np.dtype(
    [
        ("stream", np.int64),
        ("seats", np.int64),  # Whose hands were run out; 0 once cards have turned since.
        ("contenders", np.int64, (MAX_PLAYERS,)),  # By pot, the main one first.
        ("equity", np.float64, (MAX_PLAYERS, MAX_PLAYERS)),  # By pot and seat.
        ("unpaid", np.float64, (MAX_PLAYERS,)),
    ],
    align=True,
)


class RunOuts(NamedTuple):
    strengths: NDArray[np.int32]  # By table, turn and run-out.
    weights: Floats
    lookup: Lookup


def covers(rules: BaseRules) -> bool:
    if not isinstance(rules, Rules) or len(rules.deck) <= _SMALL_DECK:
        return False
    known = Rules(**{name: getattr(rules, name) for name in _COVERED})
    stock = len(rules.deck) - rules.num_players * rules.cards_per_player - rules.up_card
    # If the stock can run out, a fold changes the others' cards.
    return rules == known and stock >= NUM_SUITS * len(rules.bonus_ranks)


class SharedEquityDealer(Dealer):
    """Pays each seat what every action does to `equity × pot − chips put in`, pot by pot.

    That is the luck-free reward: the rest of a hand's result is the work of the cards.
    """

    def __init__(self, rules: list[Rules], count: int, run_outs: int, threads: int) -> None:
        self._rounds = np.zeros(count, ROUND)
        super().__init__(rules, count, 0, threads)
        run_outs = min(-(-run_outs // CUTS) * CUTS, BLOCK)
        self._run_outs = RunOuts(
            np.zeros((count, self.rules.num_players, run_outs), np.int32),
            np.full(run_outs, 1 / run_outs),
            lookup_for(self.rules.cards_per_player),
        )

    def set_streams(self, deals: Ints, luck: Ints, tables: Ints | slice = EVERY_TABLE) -> None:
        super().set_streams(deals, luck, tables)
        self._rounds["stream"][tables] = luck

    def deal(self, tables: Ints) -> None:
        super().deal(tables)
        self._rounds["seats"][tables] = 0

    def play(self, tables: Ints, actions: Ints) -> None:
        self._estimate(tables)
        _pay(self.positions, self._rounds, self._run_outs, tables, actions)
        super().play(tables, actions)

    def collect(self, tables: Ints, final: Flags) -> Floats:
        rewards: Floats = self._rounds["unpaid"][tables, : self.rules.num_players]
        self._rounds["unpaid"][tables] = 0.0
        return rewards

    def equity_to_act(self, tables: Ints) -> Floats:
        self._estimate(tables)
        shares: Floats = self._rounds["equity"][tables, 0, self.positions["to_act"][tables]]
        return shares

    def features(self, tables: Ints) -> tuple[Observations, Masks]:
        """As the seat to act sees each table."""
        self._estimate(tables)
        rows, masks = find_layout("features", self.rules).blank(len(tables), self.rules)
        plain_size = find_layout("features").size(self.rules.num_players)
        encode = functools.partial(_encode, self.positions, self._rounds, plain_size)
        in_slices(encode, (tables, rows, masks), self.threads, _TABLES_PER_THREAD)
        return rows, masks

    def _estimate(self, tables: Ints) -> None:
        stale = tables[self._rounds["seats"][tables] == 0]
        if len(stale):
            estimate = functools.partial(_run_out, self.positions, self._rounds, self._run_outs)
            in_slices(estimate, [stale], self.threads, _TABLES_PER_THREAD // 4)


@compiled
def _run_out(positions: Records, rounds: Records, run_outs: RunOuts, tables: Ints) -> None:
    count = len(run_outs.weights)
    for table in tables:
        position, this_round, strengths = positions[table], rounds[table], run_outs.strengths[table]
        this_round.stream, stream = next_word(this_round.stream)
        this_round.seats = position.live
        order = equity.clockwise(position.live, 0)
        if position.rules.wild_cards | position.rules.bonus_cards:
            hands = new_block(len(order))
            deal_block(position, order, stream, hands, count)
            ranked = rank_block(position, hands, count)
            for turn in range(len(order)):
                for each in range(count):
                    strengths[turn, each] = ranked[turn, each]
        else:
            run_out(position, order, stream, count, run_outs.lookup, strengths)
        this_round.contenders[:] = 0
        _count_wins(position, this_round, run_outs, table)


@compiled
def _count_wins(position: Record, this_round: Record, run_outs: RunOuts, table: int) -> None:
    """Bring up to date the equities in each pot whose contenders have changed."""
    pot = ceiling = 0
    while ceiling < position.stake:
        ceiling, _, contenders = table_stakes.pot_above(position, ceiling, True)
        if contenders != this_round.contenders[pot]:
            shares, order = np.zeros(MAX_PLAYERS), equity.clockwise(this_round.seats, 0)
            weights = run_outs.weights
            award(contenders, order, run_outs.strengths[table], weights, len(weights), shares)
            this_round.contenders[pot] = contenders
            for seat in range(MAX_PLAYERS):
                this_round.equity[pot, seat] = min(shares[seat], 1.0)
        pot += 1


@compiled
def _pay(
    positions: Records, rounds: Records, run_outs: RunOuts, tables: Ints, actions: Ints
) -> None:
    scratch = np.empty(1, POSITION)
    for index, table in enumerate(tables):
        scratch[0] = positions[table]
        position, this_round = scratch[0], rounds[table]
        _book(position, this_round, -1)
        kernel.act(position, actions[index])
        _count_wins(position, this_round, run_outs, table)
        _book(position, this_round, 1)
        if position.phase != BETTING:
            this_round.seats = 0


@inlined
def _book(position: Record, this_round: Record, sign: int) -> None:
    pot = ceiling = 0
    while ceiling < position.stake:
        ceiling, chips, _ = table_stakes.pot_above(position, ceiling, True)
        for seat in every_seat(position):
            this_round.unpaid[seat] += sign * chips * this_round.equity[pot, seat]
        pot += 1
    for seat in every_seat(position):
        this_round.unpaid[seat] -= sign * position.committed[seat]


@compiled
def _encode(
    positions: Records, rounds: Records, plain_size: int, tables: Ints, rows: Float32s, masks: Masks
) -> None:
    in_main_pot, own = np.empty(MAX_PLAYERS), np.empty(MAX_PLAYERS)
    for index, table in enumerate(tables):
        position, equities = positions[table], rounds[table].equity
        seat = position.to_act
        for each in range(MAX_PLAYERS):
            in_main_pot[each], own[each] = equities[0, each], equities[each, seat]
        feature_view.encode(position, seat, in_main_pot, rows[index])
        encode_mask(position, seat, masks[index])
        if position.rules.stack:
            stakes_view.encode_one_summary(position, seat, own, rows[index, plain_size:])
