"""The face-down cards, kept apart from the position, and the play that draws on them.

A hole's score is the average of six random cards, less the gain of each swap, plus the changes
from turning cards, which average zero. The luck-free score leaves those changes out, and also
the amount by which a stock card's best gain beats the stock's average, so its mean is the same.
"""

import numpy as np

from nopeek_env.core.arrays import NOBODY, Floats, Ints, Masks, Record, Records
from nopeek_env.core.bits import has_bit, lowest_bit
from nopeek_env.core.cards import NUM_CARDS
from nopeek_env.core.compiled import compiled, inlined
from nopeek_env.core.rng import draw_below, next_word
from nopeek_env.games.golf.engine import expectation, kernel
from nopeek_env.games.golf.engine.position import (
    DISCARD,
    DRAW_STOCK,
    FACE_DOWN,
    MAX_PLAYERS,
    NUM_ACTIONS,
    OPENING,
    OVER,
    SCORING,
    SLOTS,
    TAKE_DISCARD,
)

# Later swaps undo much early luck, so only these shares of it are removed. Any shares leave the
# mean as it is; these left about the least variance in the shipped bots' play.
_LASTING_OPENING_LUCK = 0.3
_LASTING_DRAW_LUCK = 0.7

DEAL = np.dtype(
    [
        ("stream", np.int64),  # Seeds each hole, so that play cannot change a later deal.
        ("hole_stream", np.int64),
        ("luck_free", np.float64, (MAX_PLAYERS,)),  # Points so far, with luck removed.
        ("cards", np.int8, (NUM_CARDS,)),  # Grids by seat, and then the stock, top card first.
        ("stacked", np.int8),  # How many of `cards` the next deal leaves in place.
        ("counts_luck", np.bool_),
        ("last_seat", np.int8),  # The last move, for rendering: it is no part of a position.
        ("last_action", np.int8),
    ],
    align=True,
)


@compiled
def _shuffle(deal: Record, cards: int, first: int) -> None:
    """Lay a set of cards in random order, from `deal.cards[first]` to the end."""
    for filled in range(first, NUM_CARDS):
        deal.hole_stream, word = next_word(deal.hole_stream)
        place = first + draw_below(word, filled - first + 1)[1]
        deal.cards[filled] = deal.cards[place]
        deal.cards[place] = lowest_bit(cards)
        cards &= cards - 1


@compiled
def _deal_hole(position: Record, deal: Record) -> None:
    deal.stream, deal.hole_stream = next_word(deal.stream)
    deck = loose = (1 << NUM_CARDS) - 1
    for place in range(deal.stacked):
        loose ^= 1 << deal.cards[place]
    _shuffle(deal, loose, deal.stacked)
    deal.stacked = 0
    kernel.start_hole(position, deal.cards[SLOTS * position.num_players])
    if deal.counts_luck:
        average = expectation.expected_score(position, 0, expectation.odds_of(deck))
        for seat in range(position.num_players):
            deal.luck_free[seat] += average


@inlined
def _card_at(position: Record, deal: Record, seat: int, slot: int) -> int:
    card = position.grids[seat, slot]
    return deal.cards[SLOTS * seat + slot] if card == FACE_DOWN else card  # type: ignore[no-any-return]


@inlined
def _top_of_stock(position: Record, deal: Record) -> int:
    return deal.cards[NUM_CARDS - position.stock_left]  # type: ignore[no-any-return]


@compiled
def _luck_free_change(position: Record, deal: Record, action: int) -> float:
    if action == DRAW_STOCK:
        drawn = expectation.drawn_gain(position, _top_of_stock(position, deal))
        return _LASTING_DRAW_LUCK * (drawn - expectation.mean_drawn_gain(position))
    if action >= SLOTS:
        return 0.0
    odds = expectation.odds_of(position.unseen)
    if position.phase == OPENING:
        _, mean_card, _ = odds
        card = _card_at(position, deal, position.to_act, action)
        return (1 - _LASTING_OPENING_LUCK) * (kernel.points(card) - mean_card)
    return -expectation.gain(position, position.to_act, action, position.held, odds)


@inlined
def _act(position: Record, deal: Record, action: int) -> None:
    seat = position.to_act
    deal.last_seat, deal.last_action = seat, action
    if deal.counts_luck:
        deal.luck_free[seat] += _luck_free_change(position, deal, action)
    if action == DRAW_STOCK:
        kernel.draw_stock(position, _top_of_stock(position, deal))
    elif action == TAKE_DISCARD:
        kernel.take_discard(position)
    elif action == DISCARD:
        kernel.end_turn(position, position.held)
    elif position.phase == OPENING:
        kernel.turn_up(position, action, _card_at(position, deal, seat, action))
    else:
        kernel.swap(position, action, _card_at(position, deal, seat, action))


@compiled
def deal_games(positions: Records, deals: Records, tables: Ints) -> None:
    for table in tables:
        position, deal = positions[table], deals[table]
        deal.luck_free[:] = 0.0
        deal.last_seat = NOBODY
        kernel.start_game(position)
        _deal_hole(position, deal)


@compiled
def play(
    positions: Records, deals: Records, scored: Records, tables: Ints, actions: Ints, ended: Ints
) -> int:
    """Play legal actions. A hole that ends is kept in `scored`, and the next is dealt.

    Returns how many ended, and lists their tables in `ended`.
    """
    count = 0
    for index, table in enumerate(tables):
        position, deal = positions[table], deals[table]
        _act(position, deal, actions[index])
        if position.phase == SCORING:
            for seat in range(position.num_players):
                for slot in range(SLOTS):
                    kernel.reveal(position, seat, slot, _card_at(position, deal, seat, slot))
            kernel.score_hole(position)
            scored[table], ended[count] = position, table
            count += 1
            if position.phase != OVER:
                _deal_hole(position, deal)
        elif position.stock_left == 0 and actions[index] != DRAW_STOCK:
            kernel.remake_stock(position)
            _shuffle(deal, position.restocked, NUM_CARDS - position.stock_left)
    return count


@compiled
def nearest_legal(positions: Records, tables: Ints, actions: Ints, legal: Ints) -> int:
    """Fill `legal`, and return the index of the first action that had to change, or -1."""
    first = -1
    for index, table in enumerate(tables):
        legal[index] = kernel.nearest_legal(positions[table], actions[index])
        if first < 0 and legal[index] != actions[index]:
            first = index
    return first


@compiled
def action_masks(positions: Records, masks: Masks) -> None:
    for table in range(len(positions)):
        legal = kernel.legal_actions(positions[table])
        for action in range(NUM_ACTIONS):
            masks[table, action] = has_bit(legal, action)


@compiled
def margins(points: Floats) -> None:
    """Turn each seat's points into its opponents' mean less its own, in place."""
    others = points.shape[1] - 1
    for table in range(len(points)):
        total = 0.0
        for seat in range(others + 1):
            total += points[table, seat]
        for seat in range(others + 1):
            points[table, seat] = (total - points[table, seat]) / others - points[table, seat]
