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
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import DRAWS_PER_WORD, draw_below, fill_words, next_word
from nopeek_env.games.no_peek.engine.ranking import plain_strengths, strength, suit_ranks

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


@compiled
def _deal_fixed_piles(position: Record, order: Ints, stream: int, hands: Block, count: int) -> int:
    """Fill `count` run-outs when no pile can grow, and return the advanced stream.

    Each unseen card takes one of the face-down places still open, all equally likely. The
    first `places[turn]` of them lie in the piles up to that turn's.

    All cards read one row of random numbers, each from its own offset and under its own random
    mask. That makes any two run-outs independent, which is all that the error of a mean needs.
    """
    words = np.empty((count + NUM_CARDS + 1) // 2, np.int64)
    stream = fill_words(stream, words)
    taken, places = np.empty((NUM_RANKS, BLOCK), np.int16), np.empty((len(order), BLOCK), np.int16)
    total = 0
    for turn in range(len(order)):
        total += position.cards_left[order[turn]]
        for run_out in range(count):
            places[turn, run_out] = total

    open_places = count_bits(position.unseen)
    for suit in range(NUM_SUITS):
        for rank in range(NUM_RANKS):
            if not has_bit(position.unseen, NUM_RANKS * suit + rank):
                for run_out in range(count):
                    taken[rank, run_out] = NUM_CARDS
                continue
            (stream, mask), numbers = next_word(stream), words.view(np.uint32)[open_places:]
            for run_out in range(count):
                fraction = np.uint32(numbers[run_out] ^ mask) >> 6
                taken[rank, run_out] = np.uint32(fraction * np.uint32(open_places)) >> 26
            open_places -= 1
        for turn in range(len(order)):
            for run_out in range(count):
                left, ranks = places[turn, run_out], np.int16(0)
                for rank in range(NUM_RANKS):
                    within = taken[rank, run_out] < left
                    left, ranks = np.int16(left - within), np.int16(ranks | within << rank)
                places[turn, run_out], hands[turn, suit, run_out] = left, ranks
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


@inlined
def deal_block(position: Record, order: Ints, stream: int, hands: Block, count: int) -> int:
    """Fill `count` run-outs at random, and return the advanced stream."""
    if position.stock_left and position.unseen & position.rules.bonus_cards:
        return _deal_growing_piles(position, order, stream, hands, count)
    return _deal_fixed_piles(position, order, stream, hands, count)


@compiled
def rank_block(position: Record, hands: Block, count: int) -> Strengths:
    rules, strengths = position.rules, np.empty((len(hands), BLOCK), np.int32)
    if not rules.wild_cards | rules.bonus_cards:
        plain_strengths(hands, rules.cards_per_player, count, strengths)
        return strengths
    for turn in range(len(hands)):
        for run_out in range(count):
            cards = 0
            for suit in range(NUM_SUITS):
                cards |= hands[turn, suit, run_out] << (NUM_RANKS * suit)
            strengths[turn, run_out] = strength(cards, rules.wild_cards)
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
