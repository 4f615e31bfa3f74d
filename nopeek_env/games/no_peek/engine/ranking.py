"""Rank a hand of any length.

A strength packs the category, the ranks that make it and the kickers, the last two as rank
masks. Masks compare from the top card down, so a missing card is lowest by itself.
"""

import numpy as np
from numpy.typing import NDArray

from nopeek_env.core.cards import ALL_RANKS, NUM_RANKS, NUM_SUITS
from nopeek_env.core.engine.bits import count_bits, top_rank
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
    any_minor, both_minors = clubs | diamonds, clubs & diamonds
    any_major, both_majors = hearts | spades, hearts & spades
    return (
        any_minor | any_major,
        both_minors | both_majors | (any_minor & any_major),
        (both_minors & any_major) | (both_majors & any_minor),
        both_minors & both_majors,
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


@inlined
def could_be_flush(clubs: int, diamonds: int, hearts: int, spades: int) -> bool:
    for _ in range(4):
        clubs, diamonds = clubs & (clubs - 1), diamonds & (diamonds - 1)
        hearts, spades = hearts & (hearts - 1), spades & (spades - 1)
    return (clubs | diamonds | hearts | spades) & ALL_RANKS != 0


@inlined
def unsuited_strength(clubs: int, diamonds: int, hearts: int, spades: int) -> int:
    """`strength` of a hand with no wild and no flush, without tables, so that it vectorises."""
    held, paired, trips, quads = _ranks_by_count(clubs, diamonds, hearts, spades)
    ranks = top_rank(quads if quads else trips if trips else paired)
    other_pair = top_rank(paired ^ ranks)
    if trips == 0:
        ranks |= other_pair
    others = held ^ ranks
    one = top_rank(others)
    two = one | top_rank(others ^ one)
    three = two | top_rank(others ^ two)
    four = three | top_rank(others ^ three)
    five = four | top_rank(others ^ four)
    if quads:
        category, kickers = FOUR_OF_A_KIND, one
    elif trips:
        category, kickers = (FULL_HOUSE, other_pair) if other_pair else (THREE_OF_A_KIND, two)
    elif other_pair:
        category, kickers = TWO_PAIR, one
    else:
        category, kickers = (PAIR, three) if paired else (HIGH_CARD, five)
    run = held << 1 | held >> (NUM_RANKS - 1)  # The ace plays low too.
    top = top_rank(run & run >> 1 & run >> 2 & run >> 3 & run >> 4) << 3
    straight = _pack(STRAIGHT, top, 0) if top else 0
    return max(np.int32(_pack(category, ranks, kickers)), np.int32(straight))  # type: ignore[return-value]
