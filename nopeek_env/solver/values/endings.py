"""The ways a betting round can end, described for the value network.

Betting changes no card, so an ending is just a set of survivors and a pot. One batch of
run-outs gives the equities for every set, and one pass of the network values it at every pot.
"""

from typing import NamedTuple

import numpy as np

from nopeek_env.core.cards import ALL_RANKS, EVERY_SUIT, NUM_CARDS, NUM_RANKS
from nopeek_env.core.engine.arrays import NOBODY, Float32s, Floats, Ints, Record, Records
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import blend
from nopeek_env.core.layout import Field, offsets, signature
from nopeek_env.games.no_peek.engine import equity, kernel
from nopeek_env.games.no_peek.engine.feature_view import (
    HAND,
    HAND_FIELDS,
    clipped,
    encode_hand,
    rank_level,
)
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS, POSITION
from nopeek_env.games.no_peek.engine.ranking import CATEGORY_SHIFT, STRAIGHT
from nopeek_env.solver.values import chances

TABLE_FIELDS = (
    Field("live_players", "one-hot, from 2 to 7", MAX_PLAYERS - 1),
    Field("unseen", "unseen cards, over 52"),
    Field("unseen_ranks", "unseen cards of each rank, over 4", NUM_RANKS),
    Field("unseen_wilds", "the share of unseen cards that are wild, times 4", high=4.0),
)
# The leader first, and then the others in the order that they would challenge.
SLOT_FIELDS = (
    Field("equity", "the player's equity"),
    Field("root_equity", "its square root, which spreads out long shots"),
    Field("edge", "4 × (equity − 1 / live players), clipped", low=-1.0),
    Field("overtakes", "the chance that the whole pile beats the leader's cards showing"),
    Field("improves", "the chance that the whole pile makes a better category"),
    Field("turn", "how many players turn before this one, over 6"),
    Field("cards_left", "face-down cards, over 7"),
    Field("category", "one-hot: high card, pair, two pair, trips, better", 5),
    Field("main_rank", "the highest rank that makes the hand"),
)
# These two come last, as the first layout ended before them.
STAKES_FIELDS = (
    Field("big_bets", "1 if a bet can be a fraction of the pot, or all-in"),
    Field("all_in_bet", "1 if a bet can be all-in"),
    Field("pot_bet", "the largest fraction of the pot, over 2, clipped"),
    Field("shallow", "4 × the largest fixed bet / the effective stack, clipped; 0 with no stack"),
    Field("fewer_raises", "(3 − max_raises) / 3, clipped", low=-1.0),
    Field("no_bet_after_bust", "1 under that house rule"),
)
RIVALRY_FIELDS = (
    Field("shortfall", "the share of the effective stack that this player lacks"),
    Field("edge_on_leader", "4 × (equity − 1/2) if only the leader stayed, clipped", low=-1.0),
    Field("least_edge", "the least such edge over any one rival", low=-1.0),
    Field("makes", "the chance of two pair, trips, a straight, a full house, or better", 4),
)
TABLE = offsets("TableOffsets", TABLE_FIELDS)
SLOT = offsets("SlotOffsets", SLOT_FIELDS)
STAKES = offsets("StakesOffsets", STAKES_FIELDS)
RIVALRY = offsets("RivalryOffsets", RIVALRY_FIELDS)
_FIRST_HAND = TABLE.size + MAX_PLAYERS * SLOT.size  # The first two slots' hands, in full.
FIRST_STAKES = _FIRST_HAND + 2 * HAND.size
_FIRST_RIVALRY = FIRST_STAKES + STAKES.size
NUM_INPUTS = _FIRST_RIVALRY + MAX_PLAYERS * RIVALRY.size

# The network gives each slot's implied value at these sizes of pot: see `measure_pot`.
POT_KNOTS = np.array([1.0, 2.0, 3.0, 5.0, 7.0, 9.0, 13.0, 19.0, 28.0, 44.0, 72.0, 128.0])
KNOTS = len(POT_KNOTS)
OUTPUTS = (2, MAX_PLAYERS, KNOTS)  # With fixed bets, and then with big ones.
NUM_OUTPUTS = 2 * MAX_PLAYERS * KNOTS
LAYOUT = signature([TABLE_FIELDS, SLOT_FIELDS, HAND_FIELDS, STAKES_FIELDS, RIVALRY_FIELDS])
POT_OF_A_STACK = 32  # With big bets, the size of a pot that equals the chips behind.
BETS_IN_A_STACK = 4


@inlined
def has_big_bets(position: Record) -> bool:
    big: bool = position.rules.num_sizes > position.rules.num_bet_sizes
    return big


@inlined
def effective_stack(position: Record) -> int:
    """The second largest that a live seat started with: the most that anyone can lose."""
    largest = second = 0
    for seat in every_seat(position):
        stack = position.stacks[seat] * has_bit(position.live, seat)
        largest, second = max(largest, stack), max(second, min(largest, stack))
    return second


@inlined
def measure_pot(position: Record, pot: int) -> tuple[float, float]:
    """The pot's place among the knots, and the chips that 1 in the network's outputs stands for.

    With fixed bets a pot is measured in bets. With big ones it is measured against the stack.
    """
    unit = float(min(kernel.largest_bet(position), pot))
    if position.rules.stack:
        behind = effective_stack(position) - position.stake
        if behind <= 0:
            return 0.0, 0.0
        unit = min(unit, behind)
    size = pot / unit
    if has_big_bets(position):
        size, unit = POT_OF_A_STACK * pot / behind, min(pot, behind / BETS_IN_A_STACK)
    size, knot = min(max(size, POT_KNOTS[0]), POT_KNOTS[-1]), 0
    while POT_KNOTS[knot + 1] < size:
        knot += 1
    return knot + (size - POT_KNOTS[knot]) / (POT_KNOTS[knot + 1] - POT_KNOTS[knot]), unit


class Sampling(NamedTuple):
    """How much work goes into a table's equities."""

    run_outs: int  # With two live players, whose edges are finest. More get down to a quarter.
    shuffles: int = 0  # For `chances.of_a_pair`, in place of the run-outs where it applies.


class Endings(NamedTuple):
    """A row for each set of two or more survivors at each table."""

    row_of: Ints  # By table and set of seats.
    equities: Floats  # By row and seat.
    seats: Ints  # By row and slot; NOBODY in an empty slot.
    inputs: Float32s


@compiled
def keys_of(positions: Records) -> tuple[Ints, Ints]:
    """Keys of the cards showing, and of the endings too, whatever has been bet."""
    cards, endings = np.empty(len(positions), np.int64), np.empty(len(positions), np.int64)
    for table, position in enumerate(positions):
        cards[table] = equity.public_key(position)
        endings[table] = blend(cards[table], position.turner)
        for seat in every_seat(position):
            endings[table] = blend(endings[table], position.stacks[seat])
    return cards, endings


def describe(positions: Records, sampling: Sampling, streams: Ints | None = None) -> Endings:
    """The run-outs are seeded by the cards showing, unless each table is given a stream."""
    streams = keys_of(positions)[0] if streams is None else streams
    live = (positions["live"][:, None] >> np.arange(MAX_PLAYERS) & 1).sum(axis=1)
    rows = int(((1 << live) - live - 1).sum())
    found = Endings(
        np.zeros((len(positions), 1 << MAX_PLAYERS), np.int64),
        np.zeros((rows, MAX_PLAYERS)),
        np.full((rows, MAX_PLAYERS), NOBODY),
        np.zeros((rows, NUM_INPUTS), np.float32),
    )
    hands = np.maximum(sampling.run_outs >> np.clip(live - 2, 0, 2), 1)
    _describe_all(positions, hands, sampling.shuffles, streams, *found)
    return found


@compiled
def _describe_all(
    positions: Records,
    hands: Ints,
    shuffles: int,
    streams: Ints,
    row_of: Ints,
    equities: Floats,
    seats: Ints,
    inputs: Float32s,
) -> None:
    ending, rows = np.empty(1, POSITION), 0
    for table, position in enumerate(positions):
        for survivors in range(position.live + 1):
            if chances.is_ending(position, survivors):
                row_of[table, survivors] = rows
                rows += 1
        stream, own_rows = streams[table], row_of[table]
        draws = np.zeros((MAX_PLAYERS, chances.NUM_MARKS))
        if shuffles and count_bits(position.live) == 2 and not chances.piles_may_grow(position):
            chances.of_a_pair(position, shuffles, stream, equities[rows - 1], draws)
        else:
            chances.of_a_crowd(position, hands[table], stream, own_rows, equities, draws)
        for survivors in range(position.live + 1):
            if chances.is_ending(position, survivors):
                row = own_rows[survivors]
                ending[0] = position
                ending[0].live = survivors
                kernel.find_leader(ending[0])
                _encode_cards(ending[0], equities[row], draws, seats[row], inputs[row])
                _encode_stakes(ending[0], own_rows, equities, draws, seats[row], inputs[row])


@compiled
def _encode_cards(
    ending: Record, equities: Floats, draws: Floats, seats: Ints, row: Float32s
) -> None:
    live, unseen, leader = count_bits(ending.live), count_bits(ending.unseen), ending.leader
    row[TABLE.live_players + live - 2] = 1.0
    row[TABLE.unseen] = unseen / NUM_CARDS
    for rank in range(NUM_RANKS):
        row[TABLE.unseen_ranks + rank] = count_bits(ending.unseen & EVERY_SUIT << rank) / 4
    wilds = count_bits(ending.unseen & ending.rules.wild_cards)
    row[TABLE.unseen_wilds] = 4 * wilds / max(unseen, 1)

    next_slot = int(leader != NOBODY)
    for turn, seat in enumerate(equity.clockwise(ending.live, equity.first_to_turn(ending))):
        slot = 0 if seat == leader else next_slot
        next_slot += seat != leader
        seats[slot] = seat
        at, value = TABLE.size + slot * SLOT.size, ending.strength[seat]
        row[at + SLOT.equity] = equities[seat]
        row[at + SLOT.root_equity] = np.sqrt(equities[seat])
        row[at + SLOT.edge] = clipped(4 * (equities[seat] - 1 / live))
        row[at + SLOT.overtakes] = 1.0 if leader == NOBODY else draws[seat, leader]
        row[at + SLOT.improves] = draws[seat, chances.OWN_CATEGORY]
        row[at + SLOT.turn] = turn / (MAX_PLAYERS - 1)
        row[at + SLOT.cards_left] = ending.cards_left[seat] / 7
        row[at + SLOT.category + min(value >> CATEGORY_SHIFT, STRAIGHT)] = value > 0
        row[at + SLOT.main_rank] = rank_level((value >> NUM_RANKS) & ALL_RANKS or value & ALL_RANKS)
    encode_hand(ending, seats[0], seats[1], row, _FIRST_HAND)
    encode_hand(ending, seats[1], seats[0], row, _FIRST_HAND + HAND.size)


@compiled
def _encode_stakes(
    ending: Record, row_of: Ints, equities: Floats, draws: Floats, seats: Ints, row: Float32s
) -> None:
    rules, at, live = ending.rules, FIRST_STAKES, count_bits(ending.live)
    stack = effective_stack(ending) if rules.stack else 0
    row[at + STAKES.big_bets] = has_big_bets(ending)
    row[at + STAKES.all_in_bet] = rules.all_in_bet
    for size in range(rules.num_pot_bets):
        row[at + STAKES.pot_bet] = clipped(
            rules.pot_bet_tops[size] / rules.pot_bet_bottoms[size] / 2
        )
    row[at + STAKES.shallow] = clipped(4 * kernel.largest_bet(ending) / stack) if stack else 0.0
    row[at + STAKES.fewer_raises] = clipped((3 - rules.max_raises) / 3)
    row[at + STAKES.no_bet_after_bust] = not rules.bet_after_bust

    for slot in range(live):
        at, seat, least = _FIRST_RIVALRY + slot * RIVALRY.size, seats[slot], 1.0
        row[at + RIVALRY.shortfall] = max(1 - ending.stacks[seat] / stack, 0.0) if stack else 0.0
        for rival in range(live):
            if rival != slot:
                edge = clipped(4 * equities[row_of[1 << seat | 1 << seats[rival]], seat] - 2)
                least = min(least, edge)
                row[at + RIVALRY.edge_on_leader] += edge * (rival == 0)
        row[at + RIVALRY.least_edge] = least
        for category in range(len(chances.CATEGORIES)):
            row[at + RIVALRY.makes + category] = draws[seat, chances.FIRST_CATEGORY + category]


@compiled
def by_seat(seats: Ints, inputs: Float32s, outputs: Float32s) -> Float32s:
    """The network's outputs by row, seat and knot, made to sum to zero over the survivors."""
    implied = np.zeros((len(seats), MAX_PLAYERS, KNOTS), np.float32)
    by_kind = outputs.reshape((len(seats), *OUTPUTS))
    for row in range(len(seats)):
        by_slot, live = by_kind[row, int(inputs[row, FIRST_STAKES + STAKES.big_bets])], 0
        while live < MAX_PLAYERS and seats[row, live] != NOBODY:
            live += 1
        for knot in range(KNOTS):
            total = 0.0
            for slot in range(live):
                total += by_slot[slot, knot]
            for slot in range(live):
                implied[row, seats[row, slot], knot] = by_slot[slot, knot] - total / live
    return implied
