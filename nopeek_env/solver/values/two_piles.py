"""Equity between two players, with many run-outs cut from each shuffle.

The unseen cards are shuffled into a ring, and each pile is tried at places all round it. Any two
piles that do not overlap are a fair run-out, so a few dozen hands make hundreds. Every card is
used about equally often too, which takes out most of the noise.
"""

import numpy as np

from nopeek_env.core.cards import NUM_CARDS
from nopeek_env.core.engine.arrays import Floats, Ints, Record
from nopeek_env.core.engine.bits import count_bits
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import DRAWS_PER_WORD, draw_below, next_word
from nopeek_env.games.no_peek.engine.ranking import CATEGORY_SHIFT
from nopeek_env.games.no_peek.engine.run_outs import (
    BLOCK,
    Strengths,
    new_block,
    put_hand,
    rank_block,
)


@inlined
def applies(position: Record) -> bool:
    """Two players are live, and no bonus card can lengthen a pile."""
    may_grow = position.stock_left > 0 and position.unseen & position.rules.bonus_cards != 0
    return count_bits(position.live) == 2 and not may_grow


@compiled
def estimate(
    position: Record,
    seats: Ints,
    shuffles: int,
    stream: int,
    equities: Floats,
    beats: Floats,
    improves: Floats,
) -> None:
    """Fill in each seat's equity, and its chances to beat a hand showing and to improve."""
    cards = count_bits(position.unseen)
    lengths = position.cards_left[seats[0]], position.cards_left[seats[1]]
    counts = _places(cards, lengths[0]), _places(cards, lengths[1])
    piles = counts[0] + counts[1]
    starts, covers = np.empty(piles, np.int64), np.empty(piles, np.int64)
    for pile in range(piles):
        side = int(pile >= counts[0])
        start = (pile - side * counts[0]) * cards // counts[side] + side * lengths[0]
        starts[pile] = start % max(cards, 1)
        cover = (1 << lengths[side]) - 1 << starts[pile]
        covers[pile] = (cover | cover >> cards) & (1 << cards) - 1
    for seat in seats:
        improves[seat] = beats[seat, seats[0]] = beats[seat, seats[1]] = 0.0

    hands, rings = new_block(piles), np.empty((cards + max(lengths) + 1, BLOCK), np.int64)
    margin = run_outs = 0
    for done in range(0, shuffles, BLOCK):
        count = min(BLOCK, shuffles - done)
        stream = _shuffle(position.unseen, stream, rings, count)
        for pile in range(piles):
            side = int(pile >= counts[0])
            showing = position.showing[seats[side]]
            before, after = rings[starts[pile]], rings[starts[pile] + lengths[side]]
            for ring in range(count):
                put_hand(hands, pile, ring, showing | before[ring] ^ after[ring])
        strengths = rank_block(position, hands, count)
        for pile in range(piles):
            side = int(pile >= counts[0])
            seat, weight = seats[side], 1 / (shuffles * counts[side])
            best_of_category = position.strength[seat] | ((1 << CATEGORY_SHIFT) - 1)
            improves[seat] += weight * count_above(strengths[pile], count, best_of_category)
            for other in seats:
                above = count_above(strengths[pile], count, position.strength[other])
                beats[seat, other] += weight * above
        for mine in range(counts[0]):
            for theirs in range(counts[0], piles):
                if covers[mine] & covers[theirs] == 0:
                    margin += _wins_less_losses(strengths, mine, theirs, count)
                    run_outs += count
    equities[seats[0]] = (1 + margin / run_outs) / 2
    equities[seats[1]] = (1 - margin / run_outs) / 2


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


@inlined
def count_above(strengths: Ints, count: int, mark: int) -> int:
    above, narrow = np.int32(0), np.int32(mark)
    for run_out in range(count):
        above = np.int32(above + (strengths[run_out] > narrow))
    return int(above)


@inlined
def _wins_less_losses(strengths: Strengths, mine: int, theirs: int, count: int) -> int:
    margin = np.int32(0)
    for ring in range(count):
        one, other = strengths[mine, ring], strengths[theirs, ring]
        margin = np.int32(margin + (one > other) - (one < other))
    return int(margin)
