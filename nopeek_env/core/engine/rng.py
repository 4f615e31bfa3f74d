"""SplitMix64 streams. A stream is one integer, kept by the caller, so no generator is global."""

import numpy as np

from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.engine.bits import count_bits, nth_bit
from nopeek_env.core.engine.compiled import inlined

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)

# A word is read as a binary fraction, and multiplying it by n carries out a draw below n.
# 57 bits leave room for that product, and serve seven cards with a bias under 1e-5.
_FRACTION_BITS = 57
_FRACTION = (1 << _FRACTION_BITS) - 1
DRAWS_PER_WORD = 7


@inlined
def next_word(stream: int) -> tuple[int, int]:
    """The advanced stream and 64 random bits."""
    state = np.uint64(stream) + _STEP
    word = (state ^ (state >> np.uint64(30))) * _FIRST_MULTIPLIER
    word = (word ^ (word >> np.uint64(27))) * _SECOND_MULTIPLIER
    return np.int64(state), np.int64(word ^ (word >> np.uint64(31)))  # type: ignore[return-value]


@inlined
def fill_words(stream: int, words: Ints) -> int:
    for index in range(len(words)):
        stream, words[index] = next_word(stream)
    return stream


@inlined
def draw_below(word: int, bound: int) -> tuple[int, int]:
    """What is left of the word, and a uniform draw below `bound`, which is at most 64."""
    product = (word & _FRACTION) * bound
    return product, (product >> _FRACTION_BITS) & 63


@inlined
def blend(key: int, value: int) -> int:
    """Hash one more value into a key."""
    return next_word(key ^ value)[1]


@inlined
def draw_card(word: int, cards: int) -> int:
    """One of a set of cards, each as likely as the rest."""
    return nth_bit(cards, draw_below(word, count_bits(cards))[1])
