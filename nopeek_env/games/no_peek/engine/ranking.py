"""Rank a hand of any length.

A strength packs the category, the ranks that make it and the kickers, the last two as rank
masks. Masks compare from the top card down, so a missing card is lowest by itself.
"""

from collections.abc import Callable
from typing import cast

import numpy as np
from numpy.typing import NDArray

from nopeek_env.core.cards import ALL_RANKS, NUM_RANKS, NUM_SUITS
from nopeek_env.core.engine.bits import count_bits
from nopeek_env.core.engine.compiled import compiled, inlined

(
    HIGH_CARD,
    PAIR,
    TWO_PAIR,
    THREE_OF_A_KIND,
    STRAIGHT,
    FLUSH,
    FULL_HOUSE,
    FOUR_OF_A_KIND,
    STRAIGHT_FLUSH,
    FIVE_OF_A_KIND,
) = range(10)
CATEGORY_SHIFT = 2 * NUM_RANKS
ACE = 1 << (NUM_RANKS - 1)
# numba widens each result to 64 bits. A vector holds four times as many of 16.
_short = cast(Callable[[int], int], np.int16)

_MASKS = np.arange(ALL_RANKS + 1)
_SIZES = sum((_MASKS >> rank) & 1 for rank in range(NUM_RANKS)) + np.zeros_like(_MASKS)


def _highest_table() -> NDArray[np.int16]:
    top_bit = (1 << np.frexp(_MASKS)[1]) >> 1
    table = np.zeros((6, len(_MASKS)), np.int16)
    for count in range(1, 6):
        table[count] = table[count - 1] | top_bit[_MASKS ^ table[count - 1]]
    return table


def _straight_table() -> NDArray[np.int16]:
    table = np.zeros((5, len(_MASKS)), np.int16)
    for top in range(3, NUM_RANKS):
        run = 0b11111 << (top - 4) if top > 3 else ACE | 0b1111
        for wilds in range(5):
            table[wilds, _SIZES[_MASKS & run] + wilds >= 5] = 1 << top
    return table


HIGHEST = _highest_table()  # [count, ranks]: the highest `count` of these ranks.
STRAIGHT_TOP = _straight_table()  # [wilds, ranks]: the top rank of the best straight, or 0.


@inlined
def _pack(category: int, ranks: int, kickers: int) -> int:
    return category << CATEGORY_SHIFT | ranks << NUM_RANKS | kickers


@inlined
def _highest(count: int, ranks: int) -> int:
    return HIGHEST[count & 7, ranks & ALL_RANKS]


@inlined
def suit_ranks(cards: int, suit: int) -> int:
    return (cards >> (NUM_RANKS * suit)) & ALL_RANKS


@inlined
def _ranks_by_count(clubs: int, diamonds: int, hearts: int, spades: int) -> tuple[int, ...]:
    """The ranks held at least once, twice, three times and four times."""
    any_minor, both_minors = _short(clubs | diamonds), _short(clubs & diamonds)
    any_major, both_majors = _short(hearts | spades), _short(hearts & spades)
    return (
        _short(any_minor | any_major),
        _short(both_minors | both_majors | (any_minor & any_major)),
        _short((both_minors & any_major) | (both_majors & any_minor)),
        _short(both_minors & both_majors),
    )


@compiled
def strength(cards: int, wild_cards: int) -> int:
    """Higher wins, and no cards give 0."""
    naturals, wilds = cards & ~wild_cards, count_bits(cards & wild_cards)
    if wilds >= 5:
        return _pack(FIVE_OF_A_KIND, ACE, 0)
    best = _matched_strength(naturals, wilds)
    if count_bits(cards) < 5:
        return best
    held = 0
    for suit in range(NUM_SUITS):
        ranks = suit_ranks(naturals, suit)
        held |= ranks
        if count_bits(ranks) + wilds >= 5:
            top = STRAIGHT_TOP[wilds, ranks]
            flush = _highest(5, ranks | _highest(wilds, ~ranks))
            best = max(best, _pack(STRAIGHT_FLUSH, top, 0) if top else _pack(FLUSH, flush, 0))
    top = STRAIGHT_TOP[wilds, held]
    return max(best, _pack(STRAIGHT, top, 0) * (top != 0))


@inlined
def _matched_strength(naturals: int, wilds: int) -> int:
    """The best hand of equal ranks. Wilds join the largest set, or failing that are aces."""
    held, paired, trips, quads = _ranks_by_count(
        suit_ranks(naturals, 0),
        suit_ranks(naturals, 1),
        suit_ranks(naturals, 2),
        suit_ranks(naturals, 3),
    )
    size = wilds + (held != 0) + (paired != 0) + (trips != 0) + (quads != 0)
    if size >= 5:
        return _pack(FIVE_OF_A_KIND, _highest(1, (quads, trips, paired, held)[wilds - 1]), 0)
    if size <= 1:
        return _pack(HIGH_CARD, 0, _highest(5, held | ACE * wilds))
    rank = _highest(1, quads or trips or paired or held or ACE)
    others, other_pair = held & ~rank, _highest(1, paired & ~rank)
    if size == 4:
        return _pack(FOUR_OF_A_KIND, rank, _highest(1, others))
    if size == 3 and other_pair:
        return _pack(FULL_HOUSE, rank, other_pair)
    if size == 3:
        return _pack(THREE_OF_A_KIND, rank, _highest(2, others))
    if other_pair:
        return _pack(TWO_PAIR, rank | other_pair, _highest(1, others ^ other_pair))
    return _pack(PAIR, rank, _highest(3, others))


@compiled
def plain_strengths(
    hands: NDArray[np.int16], size: int, count: int, strengths: NDArray[np.int32]
) -> None:
    """The `strength` of `hands[turn, :, :count]`, a rank mask for each suit, many at a time.

    Each has `size` cards, at most seven, and no wild. So at most two are dropped from any set of
    ranks, and a straight or a flush beats whatever else the hand holds.
    """
    parts = np.empty((3, hands.shape[2]), np.int16)
    for turn in range(len(hands)):
        for at in range(count):
            clubs, diamonds = hands[turn, 0, at], hands[turn, 1, at]
            hearts, spades = hands[turn, 2, at], hands[turn, 3, at]
            held, paired, trips, quads = _ranks_by_count(clubs, diamonds, hearts, spades)
            pairs = _drop_lowest(paired, _rest(_rest(paired)) != 0)
            ranks = _pick(quads != 0, quads, _pick(trips != 0, _drop_lowest(trips, True), pairs))
            is_full = (trips != 0) & (quads == 0) & (paired != ranks)
            kickers = _short(_pick(is_full, paired, held) ^ ranks)
            kickers = _drop_lowest(_drop_lowest(kickers, size > 5), size > 6)
            category = _pick(_rest(paired) != 0, TWO_PAIR, _pick(paired != 0, PAIR, HIGH_CARD))
            category = _pick(is_full, FULL_HOUSE, _pick(trips != 0, THREE_OF_A_KIND, category))
            category = _pick(quads != 0, FOUR_OF_A_KIND, category)

            flush = _short(_five(clubs) | _five(diamonds) | _five(hearts) | _five(spades))
            beyond, suited = _rest(_rest(_rest(_rest(_rest(flush))))), flush != 0
            best_five = _drop_lowest(_drop_lowest(flush, beyond != 0), _rest(beyond) != 0)
            category, ranks = _pick(suited, FLUSH, category), _pick(suited, best_five, ranks)

            run = _pick(suited, flush, held)
            run = _short(run << 1 | run >> (NUM_RANKS - 1))  # The ace plays low too.
            run = _short(run & run >> 1 & run >> 2 & run >> 3 & run >> 4)
            parts[0, at] = _pick(run != 0, _pick(suited, STRAIGHT_FLUSH, STRAIGHT), category)
            parts[1, at] = _pick(run != 0, (run & ~(run >> 1)) << 3, ranks)
            parts[2, at] = _pick(suited | (run != 0), 0, kickers)
        for at in range(count):  # Apart, as its 32 bits would halve the width of the loop above.
            strengths[turn, at] = _pack(parts[0, at], parts[1, at], parts[2, at])


@inlined
def _pick(condition: bool, chosen: int, otherwise: int) -> int:
    return _short(chosen) if condition else _short(otherwise)


@inlined
def _rest(ranks: int) -> int:
    """All but the lowest."""
    return _short(ranks & (ranks - 1))


@inlined
def _drop_lowest(ranks: int, wanted: bool) -> int:
    """A lone rank is kept."""
    return _pick(wanted & (_rest(ranks) != 0), _rest(ranks), ranks)


@inlined
def _five(ranks: int) -> int:
    """These ranks if they are five or more, or else none."""
    return _pick(_rest(_rest(_rest(_rest(ranks)))) != 0, ranks, 0)
