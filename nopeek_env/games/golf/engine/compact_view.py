"""Golf's `compact` observation: the whole position in small integers, for embedding layers.

A seat is given as 1 for the observer, 2 for the next one clockwise and so on, with 0 for nobody.
"""

from nopeek_env.core.cards import NUM_CARDS
from nopeek_env.core.engine.arrays import NO_CARD, Observations, Record
from nopeek_env.core.engine.bits import every_seat, has_bit, seat_from
from nopeek_env.core.engine.compiled import inlined
from nopeek_env.core.layout import Field, offsets
from nopeek_env.games.golf.engine import views
from nopeek_env.games.golf.engine.position import FACE_DOWN, MAX_PLAYERS, OVER, SLOTS

_DISCARDED, _TOP_DISCARD, _HELD, _FIRST_SLOT = range(2, 6)
_BEST_SCORE = -8

TABLE_FIELDS = (
    Field(
        "place",
        "by card, at 13 × suit + rank: 0 unseen, 1 in a remade stock, 2 discarded, "
        "3 the top discard, 4 held, or 5 + 6 × (seat − 1) + slot",
        NUM_CARDS,
        high=_FIRST_SLOT + SLOTS * MAX_PLAYERS - 1,
    ),
    Field("phase", "0 to 3 as in `cards`, 4 scoring, 5 dealing, 6 over", high=OVER),
    Field("to_act", "the seat to act", high=MAX_PLAYERS),
    Field("first_seat", "the seat that played first this hole", high=MAX_PLAYERS),
    Field("went_out", "the first with six cards up", high=MAX_PLAYERS),
    Field("stock_left", "cards in the stock", high=NUM_CARDS),
    Field("turns", "played this hole", high=lambda rules: rules.max_turns * rules.num_players),
    Field("holes_played", "finished so far", high=lambda rules: rules.holes),
)
SEAT_FIELDS = (
    Field(
        "total",
        "its points in finished holes, plus 8 for each, so that it is never negative",
        high=lambda rules: (views.WORST_SCORE - _BEST_SCORE) * rules.holes,
    ),
)
TABLE = offsets("GolfCompactOffsets", TABLE_FIELDS)

encode_mask = views.encode_mask


@inlined
def encode(position: Record, observer: int, row: Observations) -> None:
    players = position.rules.num_players
    row[TABLE.phase] = position.phase
    row[TABLE.to_act] = seat_from(observer, position.to_act, players)
    row[TABLE.first_seat] = seat_from(observer, position.first_seat, players)
    row[TABLE.went_out] = seat_from(observer, position.went_out, players)
    row[TABLE.stock_left] = position.stock_left
    row[TABLE.turns] = position.turns
    row[TABLE.holes_played] = position.holes_played

    for card in range(NUM_CARDS):
        row[TABLE.place + card] = has_bit(position.restocked, card)
    for depth in range(position.num_discards):
        on_top = depth == position.num_discards - 1
        row[TABLE.place + position.discards[depth]] = _TOP_DISCARD if on_top else _DISCARDED
    if position.held != NO_CARD:
        row[TABLE.place + position.held] = _HELD
    for seat in every_seat(position):
        places_on = seat_from(observer, seat, players) - 1
        row[TABLE.size + places_on] = position.totals[seat] - _BEST_SCORE * position.holes_played
        for slot in range(SLOTS):
            card = position.grids[seat, slot]
            if card != FACE_DOWN:
                row[TABLE.place + card] = _FIRST_SLOT + SLOTS * places_on + slot
