"""The face-down cards, kept apart from the position, and the play that draws on them."""

import numpy as np

from nopeek_env.core.cards import NUM_CARDS
from nopeek_env.core.engine.arrays import NOBODY, Record
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit, lowest_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import draw_below, next_word
from nopeek_env.games.no_peek.engine import kernel
from nopeek_env.games.no_peek.engine.position import BETTING, TURNING, UP_CARD

DEAL = np.dtype(
    [
        ("stream", np.int64),
        ("num_moves", np.int32),  # In the dealer's log.
        ("cards", np.int8, (NUM_CARDS,)),  # Piles by seat, top card first, and then the stock.
        ("drawn_by", np.int8, (NUM_CARDS,)),  # Who took each stock card as a bonus.
        ("stacks_given", np.bool_),  # Whether the next deal leaves the position's stacks alone.
        ("stacked", np.int8),  # How many of `cards` the next shuffle leaves in place.
    ],
    align=True,
)

# A stack that fails this often has no playable completion, or next to none.
_STACKED_ATTEMPTS = 5000
_FULL_DECK = (1 << NUM_CARDS) - 1


@compiled
def deal_hand(position: Record, deal: Record) -> bool:
    """Deal again while an up-card lets nobody act. False if stacked cards never let anyone."""
    attempts = 0
    while attempts < _STACKED_ATTEMPTS:
        _shuffle(deal, position.rules.deck)
        if position.rules.stack and not deal.stacks_given:
            _deal_stacks(position, deal)
        kernel.start_hand(position)
        turn_cards(position, deal)
        if position.phase == BETTING or not position.rules.up_card:
            deal.stacked, deal.stacks_given = 0, False
            deal.num_moves = 0
            return True
        attempts += deal.stacked > 0
    return False


@compiled
def _deal_stacks(position: Record, deal: Record) -> None:
    rules = position.rules
    for seat in every_seat(position):
        position.stacks[seat] = rules.stack
        if rules.min_stack:
            deal.stream, word = next_word(deal.stream)
            position.stacks[seat] -= word % (rules.stack - rules.min_stack + 1)


@compiled
def deal_unseen(position: Record, deal: Record) -> None:
    """Lay the unseen cards, in random order, wherever this position has one face down."""
    rules, deck_size = position.rules, count_bits(position.rules.deck)
    slot = rules.num_players * rules.cards_per_player
    face_down = (1 << deck_size) - (1 << (deck_size - position.stock_left))
    deal.drawn_by[:] = NOBODY
    for seat in every_seat(position):
        in_pile = max(rules.cards_per_player - count_bits(position.showing[seat]), 0)
        face_down |= ((1 << in_pile) - 1) << ((seat + 1) * rules.cards_per_player - in_pile)
        for _ in range(position.cards_left[seat] - in_pile):  # Its bonus cards.
            face_down |= 1 << slot
            deal.drawn_by[slot] = seat
            slot += 1

    deal.stacked = deal.num_moves = 0
    _shuffle(deal, position.unseen)
    shuffled = count_bits(position.unseen)
    for slot in range(deck_size - 1, -1, -1):  # Backwards, so no card is overwritten too soon.
        if has_bit(face_down, slot):
            shuffled -= 1
            deal.cards[slot] = deal.cards[shuffled]


@compiled
def _shuffle(deal: Record, deck: int) -> None:
    if deck == _FULL_DECK and not deal.stacked:  # The same steps, but far fewer with constants.
        _shuffle_beneath(deal, 0, _FULL_DECK)
    else:
        _shuffle_beneath(deal, deal.stacked, deck)


@inlined
def _shuffle_beneath(deal: Record, first: int, deck: int) -> None:
    for slot in range(first):
        deck &= ~(1 << deal.cards[slot])
    filled = first
    stream, word = next_word(deal.stream)
    while deck:
        for _ in range(4):  # Unrolled, a word's worth at a time.
            if filled & 3 == 3:
                stream, word = next_word(stream)
            word, offset = draw_below(word, filled - first + 1)
            slot = (first + offset) & 63  # The masks spare each index a test for being negative.
            deal.cards[filled & 63] = deal.cards[slot]
            deal.cards[slot] = lowest_bit(deck)
            deck &= deck - 1
            filled += 1
            if not deck:
                break
    deal.stream = stream


@inlined
def _top_of_pile(position: Record, deal: Record, seat: int) -> int:
    pile_size = position.rules.cards_per_player
    turned = count_bits(position.showing[seat])
    if turned < pile_size:
        return deal.cards[seat * pile_size + turned]
    slot = position.rules.num_players * pile_size
    while deal.drawn_by[slot] != seat or not has_bit(position.unseen, deal.cards[slot]):
        slot += 1
    return deal.cards[slot]


@compiled
def turn_challenge(position: Record, deal: Record) -> None:
    """Turn cards until the present challenge ends."""
    seat = position.turner
    while position.phase <= TURNING and position.turner == seat:
        stock_left = position.stock_left
        stock_top = count_bits(position.rules.deck) - stock_left
        if position.phase == UP_CARD:
            card = deal.cards[stock_top]
        else:
            card = _top_of_pile(position, deal, seat)
        kernel.turn_card(position, card)
        if position.stock_left < stock_left:
            deal.drawn_by[stock_top] = seat


@inlined
def turn_cards(position: Record, deal: Record) -> None:
    """Turn cards until someone must act or the hand is over."""
    while position.phase <= TURNING:
        turn_challenge(position, deal)
