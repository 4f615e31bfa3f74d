"""Rank a hand of any length.

A strength packs the category, the ranks that make it and the kickers, the last two as rank
masks. Masks compare from the top card down, so a missing card is lowest by itself.
"""

import numpy as np
from numpy.typing import NDArray

from nopeek_env.engine.bits import count_bits
from nopeek_env.engine.cards import ALL_RANKS, NUM_RANKS, NUM_SUITS
from nopeek_env.engine.compiled import compiled, inlined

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
    return HIGHEST[count & 7, ranks & ALL_RANKS]  # type: ignore[no-any-return]


@inlined
def suit_ranks(cards: int, suit: int) -> int:
    return (cards >> (NUM_RANKS * suit)) & ALL_RANKS


@inlined
def ranks_by_count(cards: int) -> tuple[int, int, int, int]:
    """The ranks held at least once, twice, three times and four times."""
    clubs, diamonds = cards & ALL_RANKS, (cards >> NUM_RANKS) & ALL_RANKS
    hearts, spades = (cards >> 2 * NUM_RANKS) & ALL_RANKS, (cards >> 3 * NUM_RANKS) & ALL_RANKS
    any_minor, both_minors = clubs | diamonds, clubs & diamonds
    any_major, both_majors = hearts | spades, hearts & spades
    return (
        any_minor | any_major,
        both_minors | both_majors | (any_minor & any_major),
        (both_minors & any_major) | (both_majors & any_minor),
        both_minors & both_majors,
    )


@compiled
def _suited_strength(cards: int, wilds: int) -> int:
    """The best flush or straight flush, or 0."""
    best = 0
    for suit in range(NUM_SUITS):
        ranks = suit_ranks(cards, suit)
        if count_bits(ranks) + wilds >= 5:
            top = STRAIGHT_TOP[wilds, ranks]
            flush = _highest(5, ranks | _highest(wilds, ~ranks))
            best = max(best, _pack(STRAIGHT_FLUSH, top, 0) if top else _pack(FLUSH, flush, 0))
    return best


@inlined
def natural_strength(cards: int) -> int:
    """Strength with no wilds. The common cases select values, since branches would mispredict."""
    held, paired, trips, quads = ranks_by_count(cards)
    pairs = _highest(2, paired)
    num_pairs = count_bits(pairs)
    best = _pack(num_pairs, pairs, _highest(5 - 2 * num_pairs, held ^ pairs))
    top = STRAIGHT_TOP[0, held]
    best = max(best, _pack(STRAIGHT, top, 0) * (top != 0))
    if trips:
        three, four = _highest(1, trips), _highest(1, quads)
        if four:
            best = _pack(FOUR_OF_A_KIND, four, _highest(1, held ^ four))
        elif paired != three:
            best = _pack(FULL_HOUSE, three, _highest(1, paired ^ three))
        else:
            best = max(best, _pack(THREE_OF_A_KIND, three, _highest(2, held ^ three)))
    longest = 0
    for suit in range(NUM_SUITS):
        longest = max(longest, count_bits(suit_ranks(cards, suit)))
    if longest >= 5:
        best = max(best, _suited_strength(cards, 0))
    return best


@compiled
def _wild_strength(naturals: int, wilds: int) -> int:
    held, paired, trips, quads = ranks_by_count(naturals)
    if wilds >= 5:
        return _pack(FIVE_OF_A_KIND, ACE, 0)
    # Wilds do most by joining the largest set, or failing that by being aces.
    if quads:
        size, ranks = 4, quads
    elif trips:
        size, ranks = 3, trips
    elif paired:
        size, ranks = 2, paired
    elif held:
        size, ranks = 1, held
    else:
        size, ranks = 0, ACE
    if size + wilds >= 5:
        return _pack(FIVE_OF_A_KIND, _highest(1, (quads, trips, paired, held)[wilds - 1]), 0)
    rank = _highest(1, ranks)
    others = held & ~rank
    if size + wilds == 4:
        best = _pack(FOUR_OF_A_KIND, rank, _highest(1, others))
    elif size + wilds == 3 and paired & ~rank:
        best = _pack(FULL_HOUSE, rank, _highest(1, paired ^ rank))
    elif size + wilds == 3:
        best = _pack(THREE_OF_A_KIND, rank, _highest(2, others))
    elif size + wilds == 2:
        best = _pack(PAIR, rank, _highest(3, others))
    else:
        best = ACE
    top = STRAIGHT_TOP[wilds, held]
    if top:
        best = max(best, _pack(STRAIGHT, top, 0))
    return max(best, _suited_strength(naturals, wilds))


@compiled
def strength(cards: int, wild_cards: int) -> int:
    """Higher wins, and no cards give 0."""
    if cards & wild_cards:
        return _wild_strength(cards & ~wild_cards, count_bits(cards & wild_cards))
    return natural_strength(cards)
