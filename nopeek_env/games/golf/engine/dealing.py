"""The face-down cards, kept apart from the position, and the play that draws on them.

A hole's score is the average of six random cards, less the gain of each swap, plus the changes
from turning cards, which average zero. The luck-free score leaves those changes out, and also
the amount by which a stock card's best gain beats the stock's average, so its mean is the same.
"""

import numpy as np

from nopeek_env.core.cards import NUM_CARDS
from nopeek_env.core.engine.arrays import NOBODY, Floats, Ints, Moves, Record, Records
from nopeek_env.core.engine.bits import count_bits, every_seat, lowest_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.moves import log_move
from nopeek_env.core.engine.rng import draw_below, next_word
from nopeek_env.games.golf.engine import expectation, kernel
from nopeek_env.games.golf.engine.position import (
    DEALING,
    DRAW_STOCK,
    FACE_DOWN,
    MAX_PLAYERS,
    OPENING,
    OVER,
    SLOTS,
)

# Later swaps undo much early luck, so only these shares of it are removed. Any shares leave the
# mean as it is; these left about the least variance in the shipped bots' play.
_LASTING_OPENING_LUCK = 0.3
_LASTING_DRAW_LUCK = 0.7

_NO_ACTION = -1

DEAL = np.dtype(
    [
        ("stream", np.int64),  # Seeds each hole, so that play cannot change a later deal.
        ("hole_stream", np.int64),
        ("luck_free", np.float64, (MAX_PLAYERS,)),  # Points so far, with luck removed.
        ("paid", np.float64, (MAX_PLAYERS,)),  # The points that rewards have covered.
        ("num_moves", np.int32),  # In the dealer's log.
        ("cards", np.int8, (NUM_CARDS,)),  # Grids by seat, and then the stock, top card first.
        ("stacked", np.int8),  # How many of `cards` the next deal leaves in place.
        ("counts_luck", np.bool_),
        ("resumed", np.bool_),  # Whether the game began from a given position.
    ],
    align=True,
)


@compiled
def _shuffle(deal: Record, cards: int, first: int) -> None:
    """Lay a set of cards in random order, from `deal.cards[first]` on."""
    for filled in range(first, first + count_bits(cards)):
        deal.hole_stream, word = next_word(deal.hole_stream)
        place = first + draw_below(word, filled - first + 1)[1]
        deal.cards[filled] = deal.cards[place]
        deal.cards[place] = lowest_bit(cards)
        cards &= cards - 1


@inlined
def _card_at(position: Record, deal: Record, seat: int, slot: int) -> int:
    card = position.grids[seat, slot]
    return deal.cards[SLOTS * seat + slot] if card == FACE_DOWN else card


@inlined
def _top_of_stock(position: Record, deal: Record) -> int:
    return deal.cards[NUM_CARDS - position.stock_left]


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


@compiled
def _deal_hole(position: Record, deal: Record) -> None:
    deal.stream, deal.hole_stream = next_word(deal.stream)
    loose = kernel.DECK
    for place in range(deal.stacked):
        loose ^= 1 << deal.cards[place]
    _shuffle(deal, loose, deal.stacked)
    deal.stacked = 0
    kernel.turn_card(position, deal.cards[SLOTS * position.rules.num_players])
    if deal.counts_luck:
        average = expectation.expected_score(position, 0, expectation.odds_of(kernel.DECK))
        for seat in every_seat(position):
            deal.luck_free[seat] += average


@compiled
def _deal_unseen(position: Record, deal: Record) -> None:
    """Lay the unseen cards, in random order, wherever this position has one face down."""
    deal.stream, deal.hole_stream = next_word(deal.stream)
    shuffled = count_bits(position.unseen)
    _shuffle(deal, position.unseen, 0)
    # Backwards, so that no card is overwritten too soon.
    for place in range(NUM_CARDS - 1, -1, -1):
        seat, slot = divmod(place, SLOTS)
        if seat < position.rules.num_players:
            is_unseen = position.grids[seat, slot] == FACE_DOWN
        else:
            is_unseen = place >= NUM_CARDS - position.stock_left and not position.restocked
        if is_unseen:
            shuffled -= 1
            deal.cards[place] = deal.cards[shuffled]
    _shuffle(deal, position.restocked, NUM_CARDS - position.stock_left)


@inlined
def _move(position: Record, deal: Record, scored: Records, table: int, action: int) -> bool:
    """Play any action, and turn cards up to the next decision. True if a hole was scored."""
    stock_left = position.stock_left
    if action != _NO_ACTION:
        kernel.act(position, action)
    while position.due_seat != NOBODY:
        if position.due_slot == DRAW_STOCK:
            kernel.turn_card(position, _top_of_stock(position, deal))
        else:
            kernel.turn_card(position, deal.cards[SLOTS * position.due_seat + position.due_slot])
    if position.stock_left > stock_left:
        _shuffle(deal, position.restocked, NUM_CARDS - position.stock_left)
    if position.to_act != NOBODY:
        return False
    scored[table] = position
    if position.phase == DEALING:
        _deal_hole(position, deal)
    return True


@inlined
def _points(position: Record, deal: Record, seat: int) -> float:
    """What rewards are paid on."""
    return deal.luck_free[seat] if deal.counts_luck else position.totals[seat]


@compiled
def deal_games(positions: Records, deals: Records, tables: Ints) -> None:
    for table in tables:
        position, deal = positions[table], deals[table]
        deal.luck_free[:] = 0.0
        deal.num_moves, deal.resumed = 0, False
        kernel.start_hand(position)
        _deal_hole(position, deal)
        for seat in range(MAX_PLAYERS):
            deal.paid[seat] = deal.luck_free[seat]


@compiled
def resume_games(positions: Records, deals: Records, scored: Records, tables: Ints) -> None:
    """Go on from the positions as they stand. Only holes still to be scored are paid for."""
    for table in tables:
        position, deal = positions[table], deals[table]
        deal.num_moves, deal.resumed = 0, True
        for seat in range(MAX_PLAYERS):
            deal.paid[seat] = position.totals[seat]
        scored[table] = position
        if position.phase != DEALING:
            _deal_unseen(position, deal)
        _move(position, deal, scored, table, _NO_ACTION)
        odds = expectation.odds_of(position.unseen)
        for seat in every_seat(position):
            deal.luck_free[seat] = position.totals[seat]
            if position.phase != OVER:
                deal.luck_free[seat] += expectation.expected_score(position, seat, odds)


@compiled
def play(
    positions: Records,
    deals: Records,
    scored: Records,
    moves: Moves,
    tables: Ints,
    actions: Ints,
    ended: Ints,
) -> int:
    """Play legal actions. A hole that ends is kept in `scored`, and the next is dealt.

    Returns how many ended, and lists their tables in `ended`.
    """
    count = 0
    for index, table in enumerate(tables):
        position, deal, action = positions[table], deals[table], actions[index]
        log_move(moves, table, deal, position.to_act, action)
        if deal.counts_luck:
            deal.luck_free[position.to_act] += _luck_free_change(position, deal, action)
        if _move(position, deal, scored, table, action):
            ended[count] = table
            count += 1
    return count


@compiled
def collect(positions: Records, deals: Records, tables: Ints, rewards: Floats) -> None:
    unpaid = np.empty(MAX_PLAYERS)
    for index, table in enumerate(tables):
        position, deal = positions[table], deals[table]
        players = position.rules.num_players
        for seat in range(players):
            unpaid[seat] = _points(position, deal, seat) - deal.paid[seat]
            deal.paid[seat] = _points(position, deal, seat)
        for seat in range(players):
            rewards[index, seat] = kernel.margin(unpaid, players, seat)


@compiled
def margins(points: Floats, ahead: Floats) -> None:
    for table in range(len(points)):
        for seat in range(points.shape[1]):
            ahead[table, seat] = kernel.margin(points[table], points.shape[1], seat)
