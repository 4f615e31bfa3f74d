"""Run-outs for training: the same distribution as the engine's, at under half the cost.

One shuffle serves several run-outs, cut at different places, and hands are ranked by table
look-up. The table is filled by the engine's own `strength`. Scores never come from here.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nopeek_env.core.cards import ALL_RANKS, NUM_CARDS, NUM_RANKS, NUM_SUITS
from nopeek_env.core.engine.arrays import Ints, Record
from nopeek_env.core.engine.bits import count_bits, lowest_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import draw_below, next_word
from nopeek_env.games.no_peek.engine.ranking import strength, suit_ranks
from nopeek_env.games.no_peek.engine.run_outs import Strengths

CUTS = 16  # Run-outs from one shuffle. With more, neighbours share too many cards.

# A hand's key is the sum of its cards' keys. It counts the low ranks in base 5, then the high
# ranks likewise, and then each suit in four bits, of which a fifth card sets the top one.
_LOW_RANKS, _HIGH_AT, _SUITS_AT = 7, 17, 32
_LOW_KEYS, _HIGH_KEYS = 5**_LOW_RANKS, 5 ** (NUM_RANKS - _LOW_RANKS)
_NO_CARDS, _FLUSH = 0x3333 << _SUITS_AT, 0x8888 << _SUITS_AT
_RANK_KEYS = [
    5**rank if rank < _LOW_RANKS else 5 ** (rank - _LOW_RANKS) << _HIGH_AT
    for rank in range(NUM_RANKS)
]
_CARD_KEYS = np.array(
    [key + (1 << _SUITS_AT + 4 * suit) for suit in range(NUM_SUITS) for key in _RANK_KEYS]
)


class Lookup(NamedTuple):
    """A hand's strength is `unsuited[rows[low key] + columns[high key]]`, unless it is a flush."""

    rows: NDArray[np.uint16]
    columns: NDArray[np.uint16]
    unsuited: NDArray[np.int32]
    flushes: NDArray[np.int32]  # By the suit's ranks: seven cards with a flush hold nothing better.


@functools.cache
def lookup_for(hand_size: int) -> Lookup:
    counts = np.arange(_LOW_KEYS)[:, None] // 5 ** np.arange(_LOW_RANKS) % 5
    sizes = counts.sum(axis=1)
    rows, columns = np.zeros(_LOW_KEYS, np.uint16), np.zeros(_HIGH_KEYS, np.uint16)
    hands = np.empty((0, NUM_RANKS), np.int64)
    for low_size in range(hand_size + 1):
        lows = np.flatnonzero(sizes == low_size)
        highs = np.flatnonzero(sizes[:_HIGH_KEYS] == hand_size - low_size)
        rows[lows] = len(hands) + len(highs) * np.arange(len(lows))
        columns[highs] = np.arange(len(highs))
        pairs = counts[lows.repeat(len(highs))], counts[np.tile(highs, len(lows))]
        hands = np.vstack([hands, np.hstack(pairs)[:, :NUM_RANKS]])
    return Lookup(rows, columns, _unsuited_strengths(hands), _suited_strengths())


@compiled
def _unsuited_strengths(hands: Ints) -> NDArray[np.int32]:
    """From each hand's count of every rank. Taking the suits in turn makes no flush."""
    strengths = np.empty(len(hands), np.int32)
    for hand in range(len(hands)):
        cards = 0
        for rank in range(NUM_RANKS):
            for _ in range(hands[hand, rank]):
                cards |= 1 << (NUM_RANKS * (count_bits(cards) % NUM_SUITS) + rank)
        strengths[hand] = strength(cards, 0)
    return strengths


@compiled
def _suited_strengths() -> NDArray[np.int32]:
    strengths = np.empty(ALL_RANKS + 1, np.int32)
    for ranks in range(ALL_RANKS + 1):
        strengths[ranks] = strength(ranks, 0)
    return strengths


@inlined
def _key_of(cards: int) -> int:
    key = 0
    while cards:
        key += _CARD_KEYS[lowest_bit(cards)]
        cards &= cards - 1
    return key


@compiled
def run_out(
    position: Record, seats: Ints, stream: int, count: int, lookup: Lookup, strengths: Strengths
) -> None:
    """Fill `strengths[turn, :count]` with the final hands of `seats[turn]`, for plain piles.

    `count` is a multiple of CUTS. Unsigned indices spare numba's test for negative ones.
    """
    rows, columns, unsuited, flushes = lookup
    unseen, size = position.unseen, count_bits(position.unseen)
    deck, shown = np.empty(NUM_CARDS, np.int64), np.empty(len(seats), np.int64)
    for slot in range(size):
        deck[slot] = lowest_bit(unseen)
        unseen &= unseen - 1
    for turn in range(len(seats)):
        shown[turn] = _NO_CARDS + _key_of(position.showing[seats[turn]])
    # Running sums of keys and of cards, twice round the deck: a pile is the difference of two.
    keys, cards = np.zeros(2 * NUM_CARDS + 1, np.int64), np.zeros(2 * NUM_CARDS + 1, np.int64)

    word = 0
    for first in range(0, count, CUTS):
        key = dealt = 0
        for slot in range(size):
            if slot & 3 == 0:
                stream, word = next_word(stream)
            word, offset = draw_below(word, size - slot)
            here, there = np.uint64(slot), np.uint64(slot + offset)
            card = deck[there]
            deck[there], deck[here] = deck[here], card
            key, dealt = key + _CARD_KEYS[np.uint64(card)], dealt | 1 << card
            keys[np.uint64(slot + 1)], cards[np.uint64(slot + 1)] = key, dealt
        for slot in range(1, size + 1):
            keys[np.uint64(size + slot)] = key + keys[np.uint64(slot)]
            cards[np.uint64(size + slot)] = dealt + cards[np.uint64(slot)]

        above = 0
        for turn in range(len(seats)):
            pile, held = position.cards_left[seats[turn]], shown[turn]
            for cut in range(CUTS):
                top = np.uint64(above + cut * size // CUTS)
                bottom = top + np.uint64(pile)
                key = held + keys[bottom] - keys[top]
                if key & _FLUSH:
                    hand = position.showing[seats[turn]] + cards[bottom] - cards[top]
                    value = flushes[suit_ranks(hand, (lowest_bit(key & _FLUSH) - _SUITS_AT) // 4)]
                else:
                    low, high = key & (1 << _HIGH_AT) - 1, np.uint32(key) >> _HIGH_AT
                    value = unsuited[rows[np.uint64(low)] + columns[np.uint64(high)]]
                strengths[turn, np.uint64(first + cut)] = value
            above += pile
