"""Deal and score run-outs a block at a time.

A block is `hands[turn, suit, run_out]`, a rank mask each, where `turn` indexes the seats in
`order`. The innermost loops run over run-outs without branching, so that they vectorise.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from nopeek_env.core.cards import NUM_CARDS, NUM_RANKS, NUM_SUITS
from nopeek_env.core.engine.arrays import Floats, Ints, Record
from nopeek_env.core.engine.bits import count_bits, has_bit
from nopeek_env.core.engine.compiled import compiled, expanded, inlined
from nopeek_env.core.engine.rng import DRAWS_PER_WORD, draw_below, fill_words, next_word
from nopeek_env.games.no_peek.engine.ranking import (
    could_be_flush,
    strength,
    suit_ranks,
    unsuited_strength,
)

BLOCK = 256
# Shares are summed as integers, whose order cannot matter. Any tie divides this evenly.
_WHOLE = 420.0 * 2**45
Block: TypeAlias = NDArray[np.int16]
Strengths: TypeAlias = NDArray[np.int32]  # By turn and run-out.


@inlined
def new_block(seats: int) -> Block:
    return np.empty((seats, NUM_SUITS, BLOCK), np.int16)


@inlined
def put_hand(hands: Block, turn: int, run_out: int, cards: int) -> None:
    for suit in range(NUM_SUITS):
        hands[turn, suit, run_out] = suit_ranks(cards, suit)


@inlined
def _get_hand(hands: Block, turn: int, run_out: int) -> int:
    cards = 0
    for suit in range(NUM_SUITS):
        cards |= hands[turn, suit, run_out] << (NUM_RANKS * suit)
    return cards


@compiled
def _deal_fixed_piles(position: Record, order: Ints, stream: int, hands: Block, count: int) -> int:
    """Fill `count` run-outs when no pile can grow, and return the advanced stream.

    Each unseen card takes one of the face-down places still open, all equally likely. The
    first `places[turn]` of them lie in the piles up to that turn's.
    """
    places = np.empty((len(order), BLOCK), np.uint8)
    total = 0
    for turn in range(len(order)):
        total += position.cards_left[order[turn]]
        for run_out in range(count):
            places[turn, run_out] = total
    words, taken = np.empty((count + 1) // 2, np.int64), np.empty(BLOCK, np.uint8)
    fractions = words.view(np.uint32)

    open_places = count_bits(position.unseen)
    for suit in range(NUM_SUITS):
        for turn in range(len(order)):
            for run_out in range(count):
                hands[turn, suit, run_out] = 0
        for rank in range(NUM_RANKS):
            if not has_bit(position.unseen, NUM_RANKS * suit + rank):
                continue
            stream = fill_words(stream, words)
            for run_out in range(count):
                taken[run_out] = np.uint32((fractions[run_out] >> 6) * np.uint32(open_places)) >> 26
            open_places -= 1
            for turn in range(len(order)):
                left, ranks, bit = places[turn], hands[turn, suit], np.int16(1 << rank)
                for run_out in range(count):
                    within = taken[run_out] < left[run_out]
                    left[run_out] -= within
                    ranks[run_out] |= bit * within
        # So far each turn holds the cards of all earlier turns too.
        for turn in range(len(order) - 1, -1, -1):
            showing = suit_ranks(position.showing[order[turn]], suit)
            for run_out in range(count):
                earlier = hands[turn - 1, suit, run_out] if turn else 0
                hands[turn, suit, run_out] ^= earlier | showing
    return stream


@compiled
def _deal_growing_piles(
    position: Record, order: Ints, stream: int, hands: Block, count: int
) -> int:
    """Fill `count` run-outs card by card, drawing bonus cards while the stock lasts."""
    deck = np.empty(NUM_CARDS, np.int64)
    unseen, deck_size = position.unseen, count_bits(position.unseen)
    for slot in range(deck_size):
        deck[slot] = unseen & -unseen
        unseen &= unseen - 1
    for run_out in range(count):
        undealt, stock = deck_size, position.stock_left
        for turn in range(len(order)):
            hand, due = position.showing[order[turn]], position.cards_left[order[turn]]
            while due:
                stream, word = next_word(stream)
                draws, drawn = min(due, DRAWS_PER_WORD), 0
                for _ in range(draws):
                    word, slot = draw_below(word, undealt)
                    undealt = (undealt - 1) & 63  # The mask spares a test for a negative index.
                    deck[slot], deck[undealt] = deck[undealt], deck[slot]
                    drawn |= deck[undealt]
                hand |= drawn
                earned = min(count_bits(drawn & position.rules.bonus_cards), stock)
                stock -= earned
                due += earned - draws
            put_hand(hands, turn, run_out, hand)
    return stream


@expanded
def deal_block(position: Record, order: Ints, stream: int, hands: Block, count: int) -> int:
    """Fill `count` run-outs at random, and return the advanced stream."""
    if position.stock_left and position.unseen & position.rules.bonus_cards:
        return _deal_growing_piles(position, order, stream, hands, count)
    return _deal_fixed_piles(position, order, stream, hands, count)


@compiled
def rank_block(position: Record, hands: Block, count: int) -> Strengths:
    wild_cards = position.rules.wild_cards
    strengths = np.empty((len(hands), BLOCK), np.int32)
    for turn in range(len(hands)):
        for run_out in range(count):
            clubs, diamonds = hands[turn, 0, run_out], hands[turn, 1, run_out]
            hearts, spades = hands[turn, 2, run_out], hands[turn, 3, run_out]
            suited = could_be_flush(clubs, diamonds, hearts, spades)
            quick = unsuited_strength(clubs, diamonds, hearts, spades)
            strengths[turn, run_out] = -1 if suited else quick
        for run_out in range(count):
            if wild_cards or strengths[turn, run_out] < 0:
                strengths[turn, run_out] = strength(_get_hand(hands, turn, run_out), wild_cards)
    return strengths


@compiled
def award(
    seats: int, order: Ints, strengths: Strengths, weights: Floats, count: int, equity: Floats
) -> None:
    """Share the weight of each of the first `count` run-outs among its winners in `seats`."""
    best, winners = np.empty(BLOCK, np.int32), np.empty(BLOCK, np.int32)
    shares = np.empty(BLOCK, np.int64)
    for run_out in range(count):
        best[run_out] = winners[run_out] = 0
    for turn in range(len(order)):
        for run_out in range(count * has_bit(seats, order[turn])):
            hand, leading = strengths[turn, run_out], best[run_out]
            winners[run_out] = 1 if hand > leading else winners[run_out] + (hand == leading)
            best[run_out] = max(hand, leading)
    for run_out in range(count):
        shares[run_out] = weights[run_out] * _WHOLE / winners[run_out]
    for turn in range(len(order)):
        won = 0
        for run_out in range(count * has_bit(seats, order[turn])):
            won += shares[run_out] * (strengths[turn, run_out] == best[run_out])
        equity[order[turn]] += won / _WHOLE
