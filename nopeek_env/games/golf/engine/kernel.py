"""The rules of Six-Card Golf, stated once.

These functions see public state alone. Whoever calls `turn_card` supplies the card: the
dealer takes it from the real deal, and a search tries each one that may come.
"""

from nopeek_env.core.cards import NUM_CARDS, NUM_RANKS
from nopeek_env.core.engine.arrays import NO_CARD, NOBODY, Floats, Record
from nopeek_env.core.engine.bits import count_bits, every_seat, has_bit, lowest_bit, next_bit
from nopeek_env.core.engine.compiled import compiled, inlined
from nopeek_env.core.engine.rng import blend
from nopeek_env.games.golf.engine.position import (
    COLUMNS,
    DEALING,
    DISCARD,
    DRAW_STOCK,
    DRAWING,
    DREW_STOCK,
    FACE_DOWN,
    OPENING,
    OPENING_CARDS,
    OVER,
    POINTS,
    SCORING,
    SLOTS,
    TAKE_DISCARD,
    TOOK_DISCARD,
)

DECK = (1 << NUM_CARDS) - 1
_EVERY_SLOT = (1 << SLOTS) - 1


@inlined
def points(card: int) -> int:
    return POINTS[card % NUM_RANKS]


@inlined
def column_score(one: int, other: int) -> int:
    return 0 if one % NUM_RANKS == other % NUM_RANKS else points(one) + points(other)


@inlined
def face_down(position: Record, seat: int) -> int:
    """The set of the seat's face-down slots."""
    slots = 0
    for slot in range(SLOTS):
        slots |= (position.grids[seat, slot] == FACE_DOWN) << slot
    return slots


@inlined
def left_of(position: Record, seat: int) -> int:
    return seat + 1 if seat + 1 < position.rules.num_players else 0


@inlined
def top_discard(position: Record) -> int:
    count = position.num_discards
    return position.discards[count - 1] if count else NO_CARD


@compiled
def start_hand(position: Record) -> None:
    """Start a game, and wait for its first discard."""
    position.holes_played = 0
    position.totals[:] = 0
    position.scores[:] = 0
    position.scored_grids[:] = FACE_DOWN
    _clear_table(position)
    _await_deal(position)


@inlined
def legal_actions(position: Record) -> int:
    """The set of legal actions; empty unless someone is to act."""
    if position.to_act == NOBODY:
        return 0
    if position.phase == OPENING:
        return face_down(position, position.to_act)
    if position.phase == DRAWING:
        return 1 << DRAW_STOCK | 1 << TAKE_DISCARD
    if position.phase == DREW_STOCK:
        return _EVERY_SLOT | 1 << DISCARD
    return _EVERY_SLOT if position.phase == TOOK_DISCARD else 1 << DRAW_STOCK  # A lone "check".


@inlined
def act(position: Record, action: int) -> None:
    """Play a legal action for the seat to act."""
    seat = position.to_act
    if action == TAKE_DISCARD:
        position.held = top_discard(position)
        position.num_discards -= 1
        position.discards[position.num_discards] = NO_CARD
        position.phase = TOOK_DISCARD
    elif action == DISCARD:
        _end_turn(position, seat, position.held)
    elif action == DRAW_STOCK or position.grids[seat, action] == FACE_DOWN:
        position.due_seat, position.due_slot, position.to_act = seat, action, NOBODY
    else:
        _swap(position, seat, action, position.grids[seat, action])


@inlined
def stock_candidates(position: Record) -> int:
    """The cards that the top of the stock may be, each as likely as the rest."""
    return position.restocked if position.restocked else position.unseen


@inlined
def next_cards(position: Record) -> int:
    """The cards that may come next, each as likely as the rest; none unless a card is due."""
    if position.to_act != NOBODY or position.phase == OVER:
        return 0
    return stock_candidates(position) if position.due_slot == DRAW_STOCK else position.unseen


@inlined
def draw_key(position: Record) -> int:
    """A number that differs at each card of a game, to seed a search's draw."""
    cards = blend(blend(0, position.unseen), position.restocked)
    return blend(cards, position.holes_played << 16 | position.turns)


@compiled
def turn_card(position: Record, card: int) -> None:
    """Show the card that is due."""
    seat, slot = position.due_seat, position.due_slot
    position.due_seat, position.due_slot = NOBODY, 0
    position.unseen &= ~(1 << card)
    if position.phase == DEALING:
        _clear_table(position)
        _restart_discards(position, card)
        position.stock_left -= 1
        position.to_act, position.phase = position.first_seat, OPENING
    elif position.phase == SCORING:
        position.grids[seat, slot] = card
        _score_once_all_show(position, seat)
    elif position.phase == OPENING:
        position.grids[seat, slot] = card
        opened = count_bits(face_down(position, seat)) == SLOTS - OPENING_CARDS
        position.to_act = left_of(position, seat) if opened else seat
        if opened and position.to_act == position.first_seat:
            position.phase = DRAWING
    elif slot == DRAW_STOCK:
        position.restocked &= ~(1 << card)
        position.stock_left -= 1
        position.held, position.to_act, position.phase = card, seat, DREW_STOCK
    else:
        _swap(position, seat, slot, card)


@inlined
def result(position: Record, seat: int) -> float:
    """The opponents' mean total less the seat's own."""
    return margin(position.totals, position.rules.num_players, seat)


@inlined
def margin(points: Floats, players: int, seat: int) -> float:
    total = 0.0
    for each in range(players):
        total += points[each]
    return (total - points[seat]) / (players - 1) - points[seat]


@inlined
def nearest_legal(position: Record, action: int) -> int:
    """The action if it is legal; else draw or discard; else the next face-down slot."""
    legal = legal_actions(position)
    if has_bit(legal, action) or not legal:
        return action
    passive = legal & (1 << DRAW_STOCK | 1 << DISCARD)
    if passive:
        return lowest_bit(passive)
    return next_bit(face_down(position, position.to_act), action)


@inlined
def _swap(position: Record, seat: int, slot: int, old_card: int) -> None:
    position.grids[seat, slot] = position.held
    _end_turn(position, seat, old_card)


@compiled
def _end_turn(position: Record, seat: int, discard: int) -> None:
    position.discards[position.num_discards] = discard
    position.num_discards += 1
    position.held = NO_CARD
    position.turns += 1
    if position.went_out == NOBODY and not face_down(position, seat):
        position.went_out = seat

    rules = position.rules
    position.to_act, position.phase = left_of(position, seat), DRAWING
    played_out = (
        position.went_out == position.to_act if rules.last_turns else position.went_out != NOBODY
    )
    if played_out or position.turns == rules.max_turns * rules.num_players:
        position.to_act, position.phase = NOBODY, SCORING
        _score_once_all_show(position, 0)
    elif position.stock_left == 0:
        position.stock_left = position.num_discards - 1
        for depth in range(position.stock_left):
            position.restocked |= 1 << position.discards[depth]
        _restart_discards(position, discard)


@compiled
def _score_once_all_show(position: Record, from_seat: int) -> None:
    for seat in range(from_seat, position.rules.num_players):
        if face_down(position, seat):
            position.due_seat = seat
            position.due_slot = lowest_bit(face_down(position, seat))
            return
    for seat in every_seat(position):
        position.scores[seat] = 0
        for column in range(COLUMNS):
            top, bottom = position.grids[seat, column], position.grids[seat, column + COLUMNS]
            position.scores[seat] += column_score(top, bottom)
        position.totals[seat] += position.scores[seat]
        for slot in range(SLOTS):
            position.scored_grids[seat, slot] = position.grids[seat, slot]
    position.holes_played += 1
    if position.holes_played == position.rules.holes:
        position.phase = OVER
    else:
        _await_deal(position)


@inlined
def _await_deal(position: Record) -> None:
    """Any finished hole stays on the table until the next card is turned."""
    position.unseen, position.restocked = DECK, 0
    position.to_act, position.phase = NOBODY, DEALING
    position.due_seat, position.due_slot = NOBODY, 0


@compiled
def _clear_table(position: Record) -> None:
    position.grids[:] = FACE_DOWN
    position.discards[:] = NO_CARD
    position.num_discards = position.turns = 0
    position.stock_left = NUM_CARDS - SLOTS * position.rules.num_players
    position.held, position.went_out = NO_CARD, NOBODY
    position.first_seat = position.holes_played % position.rules.num_players


@inlined
def _restart_discards(position: Record, card: int) -> None:
    position.discards[:] = NO_CARD
    position.discards[0] = card
    position.num_discards = 1
