"""The rules of Six-Card Golf, on the public position. The caller supplies each card turned."""

from nopeek_env.core.arrays import NO_CARD, NOBODY, Record
from nopeek_env.core.bits import count_bits, has_bit, lowest_bit, next_bit
from nopeek_env.core.cards import NUM_CARDS, NUM_RANKS
from nopeek_env.core.compiled import compiled, inlined
from nopeek_env.games.golf.engine.position import (
    COLUMNS,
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

_EVERY_SLOT = (1 << SLOTS) - 1


@inlined
def points(card: int) -> int:
    return POINTS[card % NUM_RANKS]  # type: ignore[no-any-return]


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
    return seat + 1 if seat + 1 < position.num_players else 0


@inlined
def top_discard(position: Record) -> int:
    count = position.num_discards
    return position.discards[count - 1] if count else NO_CARD


@inlined
def legal_actions(position: Record) -> int:
    if position.phase == OPENING:
        return face_down(position, position.to_act)
    if position.phase == DRAWING:
        return 1 << DRAW_STOCK | 1 << TAKE_DISCARD
    if position.phase == DREW_STOCK:
        return _EVERY_SLOT | 1 << DISCARD
    return _EVERY_SLOT if position.phase == TOOK_DISCARD else 0


@inlined
def nearest_legal(position: Record, action: int) -> int:
    """The action if it is legal; else draw or discard; else the next face-down slot."""
    legal = legal_actions(position)
    if has_bit(legal, action):
        return action
    passive = legal & (1 << DRAW_STOCK | 1 << DISCARD)
    if passive:
        return lowest_bit(passive)
    return next_bit(face_down(position, position.to_act), action)


@compiled
def start_game(position: Record) -> None:
    position.holes_played = 0
    position.totals[:] = 0
    position.scores[:] = 0


@compiled
def start_hole(position: Record, first_discard: int) -> None:
    position.unseen = ((1 << NUM_CARDS) - 1) ^ (1 << first_discard)
    position.restocked = 0
    position.grids[:] = FACE_DOWN
    position.stock_left = NUM_CARDS - SLOTS * position.num_players - 1
    _restart_discards(position, first_discard)
    position.turns = 0
    position.held = NO_CARD
    position.went_out = NOBODY
    position.first_seat = position.holes_played % position.num_players
    position.to_act = position.first_seat
    position.phase = OPENING


@inlined
def reveal(position: Record, seat: int, slot: int, card: int) -> None:
    position.grids[seat, slot] = card
    position.unseen &= ~(1 << card)


@inlined
def turn_up(position: Record, slot: int, card: int) -> None:
    seat = position.to_act
    reveal(position, seat, slot, card)
    if count_bits(face_down(position, seat)) == SLOTS - OPENING_CARDS:
        position.to_act = left_of(position, seat)
        if position.to_act == position.first_seat:
            position.phase = DRAWING


@inlined
def draw_stock(position: Record, card: int) -> None:
    position.unseen &= ~(1 << card)
    position.restocked &= ~(1 << card)
    position.stock_left -= 1
    position.held = card
    position.phase = DREW_STOCK


@inlined
def take_discard(position: Record) -> None:
    position.held = top_discard(position)
    position.num_discards -= 1
    position.discards[position.num_discards] = NO_CARD
    position.phase = TOOK_DISCARD


@inlined
def swap(position: Record, slot: int, old_card: int) -> None:
    position.unseen &= ~(1 << old_card)
    position.grids[position.to_act, slot] = position.held
    end_turn(position, old_card)


@inlined
def end_turn(position: Record, discard: int) -> None:
    seat = position.to_act
    position.discards[position.num_discards] = discard
    position.num_discards += 1
    position.held = NO_CARD
    position.turns += 1
    if position.went_out == NOBODY and not face_down(position, seat):
        position.went_out = seat

    position.to_act = left_of(position, seat)
    position.phase = DRAWING
    if position.last_turns:
        played_out = position.went_out == position.to_act
    else:
        played_out = position.went_out != NOBODY
    if played_out or position.turns == position.max_turns * position.num_players:
        position.to_act = NOBODY
        position.phase = SCORING


@compiled
def remake_stock(position: Record) -> None:
    position.stock_left = position.num_discards - 1
    for depth in range(position.stock_left):
        position.restocked |= 1 << position.discards[depth]
    _restart_discards(position, top_discard(position))


@compiled
def score_hole(position: Record) -> None:
    """Score a hole whose cards have all been revealed."""
    for seat in range(position.num_players):
        score = 0
        for column in range(COLUMNS):
            top, bottom = position.grids[seat, column], position.grids[seat, column + COLUMNS]
            score += column_score(top, bottom)
        position.scores[seat] = score
        position.totals[seat] += score
    position.holes_played += 1
    if position.holes_played == position.holes:
        position.phase = OVER


@inlined
def _restart_discards(position: Record, card: int) -> None:
    position.discards[:] = NO_CARD
    position.discards[0] = card
    position.num_discards = 1
