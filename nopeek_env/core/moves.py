"""A dealer logs each table's moves in a row of 16-bit numbers: a seat and an action in each."""

from nopeek_env.core.arrays import Moves, Record
from nopeek_env.core.compiled import inlined

ACTIONS_PER_SEAT = 64
ILLEGAL = -2  # In place of the seat to act, when a move is refused.


@inlined
def log_move(moves: Moves, table: int, deal: Record, seat: int, action: int) -> None:
    moves[table, deal.num_moves] = seat * ACTIONS_PER_SEAT + action
    deal.num_moves += 1
