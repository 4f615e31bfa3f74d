"""The ways a betting round can end, described for the value network.

Betting changes no card, so an ending is just a set of survivors and a pot. One batch of
run-outs gives the equities for every set, and one pass of the network values it at every pot.
"""

from typing import NamedTuple

import numpy as np

from nopeek_env.core.cards import ALL_RANKS, EVERY_SUIT, NUM_CARDS, NUM_RANKS
from nopeek_env.core.engine.arrays import NOBODY, Float32s, Floats, Ints, Record, Records
from nopeek_env.core.engine.bits import count_bits
from nopeek_env.core.engine.compiled import compiled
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
from nopeek_env.games.no_peek.engine.run_outs import BLOCK, award, deal_block, new_block, rank_block
from nopeek_env.solver.values import two_piles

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
TABLE = offsets("TableOffsets", TABLE_FIELDS)
SLOT = offsets("SlotOffsets", SLOT_FIELDS)
_FIRST_HAND = TABLE.size + MAX_PLAYERS * SLOT.size  # The first two slots' hands, in full.
NUM_INPUTS = _FIRST_HAND + 2 * HAND.size

# The network gives each slot's implied value at these pots. Both are in bets.
POT_KNOTS = np.array([1.0, 2.0, 3.0, 5.0, 8.0, 13.0, 21.0, 40.0, 80.0, 200.0])
NUM_OUTPUTS = MAX_PLAYERS * len(POT_KNOTS)
LAYOUT = signature([TABLE_FIELDS, SLOT_FIELDS, HAND_FIELDS])


def knot_weights(pots: Floats) -> Floats:
    """A matrix that reads implied values at these pots, in bets, from those at the knots."""
    return np.array([np.interp(pots, POT_KNOTS, knot) for knot in np.eye(len(POT_KNOTS))])


class Sampling(NamedTuple):
    """How much work goes into a table's equities."""

    run_outs: int  # With two live players, whose edges are finest. More get down to an eighth.
    shuffles: int = 0  # For `two_piles`, in place of the run-outs where it applies.


class Endings(NamedTuple):
    """A row for each set of two or more survivors at each table."""

    row_of: Ints  # By table and set of seats.
    equities: Floats  # By row and seat.
    seats: Ints  # By row and slot; NOBODY in an empty slot.
    inputs: Float32s


@compiled
def card_keys(positions: Records) -> Ints:
    """Keys that are equal where tables show the same cards, whatever has been bet."""
    keys = np.empty(len(positions), np.int64)
    for table in range(len(positions)):
        keys[table] = equity.public_key(positions[table])
    return keys


def describe(positions: Records, sampling: Sampling, streams: Ints | None = None) -> Endings:
    """The run-outs are seeded by the cards showing, unless each table is given a stream."""
    streams = card_keys(positions) if streams is None else streams
    live = (positions["live"][:, None] >> np.arange(MAX_PLAYERS) & 1).sum(axis=1)
    rows = int(((1 << live) - live - 1).sum())
    found = Endings(
        np.zeros((len(positions), 1 << MAX_PLAYERS), np.int64),
        np.zeros((rows, MAX_PLAYERS)),
        np.full((rows, MAX_PLAYERS), NOBODY),
        np.zeros((rows, NUM_INPUTS), np.float32),
    )
    blocks = np.maximum(sampling.run_outs // BLOCK >> np.clip(live - 2, 0, 3), 1)
    _describe_all(positions, blocks, sampling.shuffles, streams, *found)
    return found


@compiled
def _describe_all(
    positions: Records,
    blocks: Ints,
    shuffles: int,
    streams: Ints,
    row_of: Ints,
    equities: Floats,
    seats: Ints,
    inputs: Float32s,
) -> None:
    ending, rows = np.empty(1, POSITION), 0
    beats = np.empty((MAX_PLAYERS, MAX_PLAYERS))  # A seat's chance to beat another's showing.
    improves = np.empty(MAX_PLAYERS)
    for table in range(len(positions)):
        position = positions[table]
        for survivors in range(position.live + 1):
            if _is_ending(position, survivors):
                row_of[table, survivors] = rows
                rows += 1
        stream = streams[table]
        if shuffles and two_piles.applies(position):
            pair = equity.clockwise(position.live, 0)
            shares = equities[row_of[table, position.live]]
            two_piles.estimate(position, pair, shuffles, stream, shares, beats, improves)
        else:
            _run_out(position, blocks[table], stream, row_of[table], equities, beats, improves)
        for survivors in range(position.live + 1):
            if _is_ending(position, survivors):
                row = row_of[table, survivors]
                ending[0] = position
                ending[0].live = survivors
                kernel.find_leader(ending[0])
                _encode(ending[0], equities[row], beats, improves, seats[row], inputs[row])


@compiled
def _is_ending(position: Record, survivors: int) -> bool:
    return survivors & ~position.live == 0 and count_bits(survivors) >= 2


@compiled
def _run_out(
    position: Record,
    blocks: int,
    stream: int,
    row_of: Ints,
    equities: Floats,
    beats: Floats,
    improves: Floats,
) -> None:
    order = equity.clockwise(position.live, equity.first_to_turn(position))
    hands, weights = new_block(len(order)), np.empty(BLOCK)
    for run_out in range(BLOCK):
        weights[run_out] = 1 / (blocks * BLOCK)
    for seat in order:
        improves[seat] = 0.0
        for other in order:
            beats[seat, other] = 0.0
    for _ in range(blocks):
        stream = deal_block(position, order, stream, hands, BLOCK)
        strengths = rank_block(position, hands, BLOCK)
        for survivors in range(position.live + 1):
            if _is_ending(position, survivors):
                award(survivors, order, strengths, weights, BLOCK, equities[row_of[survivors]])
        for turn, seat in enumerate(order):
            best_of_category = position.strength[seat] | ((1 << CATEGORY_SHIFT) - 1)
            above = two_piles.count_above(strengths[turn], BLOCK, best_of_category)
            improves[seat] += above * weights[0]
            for other in order:
                above = two_piles.count_above(strengths[turn], BLOCK, position.strength[other])
                beats[seat, other] += above * weights[0]


@compiled
def _encode(
    ending: Record, equities: Floats, beats: Floats, improves: Floats, seats: Ints, row: Float32s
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
        row[at + SLOT.overtakes] = 1.0 if leader == NOBODY else beats[seat, leader]
        row[at + SLOT.improves] = improves[seat]
        row[at + SLOT.turn] = turn / (MAX_PLAYERS - 1)
        row[at + SLOT.cards_left] = ending.cards_left[seat] / 7
        row[at + SLOT.category + min(value >> CATEGORY_SHIFT, STRAIGHT)] = value > 0
        row[at + SLOT.main_rank] = rank_level((value >> NUM_RANKS) & ALL_RANKS or value & ALL_RANKS)
    encode_hand(ending, seats[0], seats[1], row, _FIRST_HAND)
    encode_hand(ending, seats[1], seats[0], row, _FIRST_HAND + HAND.size)


@compiled
def by_seat(seats: Ints, outputs: Float32s) -> Floats:
    """The network's outputs by row, seat and pot, made to sum to zero over the survivors."""
    implied = np.zeros((len(seats), MAX_PLAYERS, len(POT_KNOTS)))
    by_slot = outputs.reshape(implied.shape)
    for row in range(len(seats)):
        live = 0
        while live < MAX_PLAYERS and seats[row, live] != NOBODY:
            live += 1
        for knot in range(len(POT_KNOTS)):
            total = 0.0
            for slot in range(live):
                total += by_slot[row, slot, knot]
            for slot in range(live):
                implied[row, seats[row, slot], knot] = by_slot[row, slot, knot] - total / live
    return implied
