"""Each seat's chances, from run-outs: its equity among every set of survivors, and its draws.

The unseen cards are shuffled into a ring, and each pile is tried at places all round it. Any piles
that do not overlap are a fair run-out, so a few dozen hands make many. Every seat is offered the
same cards too, which takes out most of the noise.

`draws[seat, mark]` is the chance that the seat's whole pile beats a mark: another seat's cards
showing, its own category, or a fixed one.
"""

import numpy as np
from numpy.typing import NDArray

from nopeek_env.core.cards import NUM_CARDS
from nopeek_env.core.engine.arrays import Floats, Ints, Record
from nopeek_env.core.engine.bits import count_bits, has_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import DRAWS_PER_WORD, draw_below, next_word
from nopeek_env.games.no_peek.engine import equity
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS
from nopeek_env.games.no_peek.engine.ranking import (
    CATEGORY_SHIFT,
    FULL_HOUSE,
    STRAIGHT,
    THREE_OF_A_KIND,
    TWO_PAIR,
)
from nopeek_env.games.no_peek.engine.run_outs import (
    BLOCK,
    Strengths,
    deal_block,
    new_block,
    put_hand,
    rank_block,
)

CATEGORIES = (TWO_PAIR, THREE_OF_A_KIND, STRAIGHT, FULL_HOUSE)
OWN_CATEGORY, FIRST_CATEGORY = MAX_PLAYERS, MAX_PLAYERS + 1  # The marks after the seats'.
NUM_MARKS = FIRST_CATEGORY + len(CATEGORIES)

_LEAST_PLACES = 7  # Round a crowd's ring.
_ORDERS = 3  # In which a crowd's piles are laid round it.
# Of two equal hands, the higher number wins that run-out, so each wins half of them.
_TIE_BREAKS = (np.arange(MAX_PLAYERS)[:, None] + np.arange(BLOCK) // 2) % MAX_PLAYERS
_TIE_BREAKS = (_TIE_BREAKS * (-1) ** np.arange(BLOCK)).astype(np.int32)


@inlined
def is_ending(position: Record, survivors: int) -> bool:
    return survivors & ~position.live == 0 and count_bits(survivors) >= 2


@inlined
def piles_may_grow(position: Record) -> bool:
    """A bonus card can lengthen a pile, and then no ring will do."""
    may_grow: bool = position.stock_left > 0 and position.unseen & position.rules.bonus_cards != 0
    return may_grow


@compiled
def of_a_pair(
    position: Record, shuffles: int, stream: int, equities: Floats, draws: Floats
) -> None:
    """For two live seats, whose piles are compared at every two places that do not overlap."""
    pair, cards = equity.clockwise(position.live, 0), count_bits(position.unseen)
    lengths = position.cards_left[pair[0]], position.cards_left[pair[1]]
    counts = _places(cards, lengths[0]), _places(cards, lengths[1])
    piles = counts[0] + counts[1]
    seats, starts = np.empty(piles, np.int64), np.empty(piles, np.int64)
    covers = np.empty(piles, np.int64)
    for pile in range(piles):
        side = int(pile >= counts[0])
        start = (pile - side * counts[0]) * cards // counts[side] + side * lengths[0]
        seats[pile], starts[pile] = pair[side], start % max(cards, 1)
        cover = (1 << lengths[side]) - 1 << starts[pile]
        covers[pile] = (cover | cover >> cards) & (1 << cards) - 1

    margin = run_outs = 0
    for done in range(0, shuffles, BLOCK):
        count = min(BLOCK, shuffles - done)
        stream, strengths = _rank_piles(position, seats, starts, stream, count)
        for pile in range(piles):
            weight = 1 / (shuffles * counts[int(pile >= counts[0])])
            _add_draws(position, seats[pile], strengths[pile], count, weight, draws)
        for mine in range(counts[0]):
            for theirs in range(counts[0], piles):
                if covers[mine] & covers[theirs] == 0:
                    margin += _wins_less_losses(strengths, mine, theirs, count)
                    run_outs += count
    equities[pair[0]] = (1 + margin / run_outs) / 2
    equities[pair[1]] = (1 - margin / run_outs) / 2


@compiled
def of_a_crowd(
    position: Record, hands: int, stream: int, row_of: Ints, equities: Floats, draws: Floats
) -> None:
    """From about so many hands for each seat. `equities` has a row for each set of survivors."""
    order = equity.clockwise(position.live, equity.first_to_turn(position))
    may_grow, cards = piles_may_grow(position), count_bits(position.unseen)
    places, orders = (1, 1) if may_grow else (_fitting_places(position, order), _ORDERS)
    seats, starts = np.empty(len(order) * places, np.int64), np.empty(len(order) * places, np.int64)
    for pile in range(len(seats)):
        seats[pile], starts[pile] = order[pile // places], pile % places * cards // places

    shuffles = (hands + places - 1) // places
    beaten_by = np.zeros((MAX_PLAYERS, position.live + 1), np.int32)
    laid, piles = np.zeros(len(order), np.int64), np.empty(len(order), np.int64)
    for done in range(0, shuffles, BLOCK):
        count = min(BLOCK, shuffles - done)
        if may_grow:
            dealt = new_block(len(order))
            stream = deal_block(position, order, stream, dealt, count)
            strengths = rank_block(position, dealt, count)
        else:
            stream, strengths = _rank_piles(position, seats, starts, stream, count)
        for pile in range(len(seats)):
            weight = 1 / (shuffles * places)
            _add_draws(position, seats[pile], strengths[pile], count, weight, draws)
        for _ in range(orders):
            stream = stream if may_grow else _lay_round(position, order, places, stream, laid)
            for rotation in range(places):
                for turn in range(len(order)):
                    piles[turn] = turn * places + (laid[turn] + rotation) % places
                _count_betters(order, piles, strengths, count, beaten_by)

    # A hand wins among any survivors that leave out all who beat it.
    for seat in order:
        for rival in order:  # Each count grows to take in those of its subsets.
            for betters in range(position.live + 1):
                if has_bit(betters, rival):
                    beaten_by[seat, betters] += beaten_by[seat, betters ^ 1 << rival]
        for survivors in range(position.live + 1):
            if has_bit(survivors, seat) and is_ending(position, survivors):
                wins = beaten_by[seat, position.live ^ survivors]
                equities[row_of[survivors], seat] = wins / (shuffles * places * orders)


@inlined
def _span(position: Record, seat: int, places: int) -> int:
    """How many places round the ring the seat's pile covers."""
    span: int = -(-position.cards_left[seat] * places // max(count_bits(position.unseen), 1))
    return span


@inlined
def _spare_places(position: Record, order: Ints, places: int) -> int:
    spare = places
    for seat in order:
        spare -= _span(position, seat, places)
    return spare


@inlined
def _fitting_places(position: Record, order: Ints) -> int:
    places = _LEAST_PLACES
    while _spare_places(position, order, places) < 0:
        places += 1
    return places


@compiled
def _lay_round(position: Record, order: Ints, places: int, stream: int, laid: Ints) -> int:
    """Give each pile a place, in a random order and with the spare places at random between."""
    waiting, place = np.arange(len(order) + _spare_places(position, order, places)), 0
    for left in range(len(waiting), 0, -1):
        stream, word = next_word(stream)
        slot = draw_below(word, left)[1]
        turn, waiting[slot] = waiting[slot], waiting[left - 1]
        if turn < len(order):
            laid[turn] = place
        place += _span(position, order[turn], places) if turn < len(order) else 1
    return stream


@compiled
def _count_betters(
    order: Ints, piles: Ints, strengths: Strengths, count: int, beaten_by: NDArray[np.int32]
) -> None:
    """Count these run-outs in `beaten_by[seat, the set of seats with a better hand]`."""
    betters = np.zeros((len(order), BLOCK), np.uint8)
    for turn in range(len(order)):
        mine, my_bit = strengths[piles[turn]], np.uint8(1 << order[turn])
        for rival in range(turn):
            theirs, their_bit = strengths[piles[rival]], np.uint8(1 << order[rival])
            for run_out in range(count):
                wins_tie = _TIE_BREAKS[turn, run_out] > _TIE_BREAKS[rival, run_out]
                wins = np.int32(mine[run_out] + wins_tie) > theirs[run_out]
                betters[rival, run_out] |= my_bit * wins
                betters[turn, run_out] |= their_bit * (not wins)
    for run_out in range(count):
        for turn, seat in enumerate(order):
            beaten_by[seat, betters[turn, run_out]] += 1


@compiled
def _rank_piles(
    position: Record, seats: Ints, starts: Ints, stream: int, count: int
) -> tuple[int, Strengths]:
    """Shuffle `count` rings, and rank each seat's hand with the pile that starts at its place."""
    longest = 0
    for seat in seats:
        longest = max(longest, position.cards_left[seat])
    rings = np.empty((count_bits(position.unseen) + longest + 1, BLOCK), np.int64)
    stream, hands = _shuffle(position.unseen, stream, rings, count), new_block(len(seats))
    for pile, seat in enumerate(seats):
        showing = position.showing[seat]
        before, after = rings[starts[pile]], rings[starts[pile] + position.cards_left[seat]]
        for ring in range(count):
            put_hand(hands, pile, ring, showing | before[ring] ^ after[ring])
    return stream, rank_block(position, hands, count)


@inlined
def _places(cards: int, length: int) -> int:
    """Piles that overlap by more than half would tell little more."""
    return cards // ((length + 1) // 2) if length else 1


@compiled
def _shuffle(unseen: int, stream: int, rings: Ints, count: int) -> int:
    """`rings[i] ^ rings[j]` become the cards between those places, in `count` shuffles."""
    deck, cards, rest = np.empty(NUM_CARDS, np.int64), count_bits(unseen), unseen
    for place in range(cards):
        deck[place] = rest & -rest
        rest &= rest - 1
    for ring in range(count):
        rings[0, ring] = dealt = word = draws = 0
        for left in range(cards, 0, -1):
            if draws == 0:
                (stream, word), draws = next_word(stream), DRAWS_PER_WORD
            word, slot = draw_below(word, left)
            draws -= 1
            last = (left - 1) & 63  # The mask spares a test for a negative index.
            deck[slot], deck[last] = deck[last], deck[slot]
            dealt |= deck[last]
            rings[(cards - last) & 63, ring] = dealt
    for place in range(1, len(rings) - cards):
        for ring in range(count):
            rings[cards + place, ring] = rings[place, ring] ^ unseen
    return stream


@compiled
def _add_draws(
    position: Record, seat: int, strengths: Ints, count: int, weight: float, draws: Floats
) -> None:
    for mark in range(NUM_MARKS):
        if mark >= FIRST_CATEGORY:
            to_beat = CATEGORIES[mark - FIRST_CATEGORY] << CATEGORY_SHIFT
        elif mark == OWN_CATEGORY:
            to_beat = position.strength[seat] | ((1 << CATEGORY_SHIFT) - 1)
        elif has_bit(position.live, mark):
            to_beat = position.strength[mark]
        else:
            continue
        above, narrow = np.int32(0), np.int32(to_beat)
        for run_out in range(count):
            above = np.int32(above + (strengths[run_out] > narrow))
        draws[seat, mark] += weight * above


@inlined
def _wins_less_losses(strengths: Strengths, mine: int, theirs: int, count: int) -> int:
    margin = np.int32(0)
    for ring in range(count):
        one, other = strengths[mine, ring], strengths[theirs, ring]
        margin = np.int32(margin + (one > other) - (one < other))
    return int(margin)
