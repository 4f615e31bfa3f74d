"""A dealer logs each table's moves in a row of 16-bit numbers: a seat and an action in each."""

from nopeek_env.core.engine.arrays import Ints, Masks, Moves, Record
from nopeek_env.core.engine.compiled import compiled, inlined

ACTIONS_PER_SEAT = 64
ILLEGAL = -2  # In place of the seat to act, when a move is refused.


@inlined
def log_move(moves: Moves, table: int, deal: Record, seat: int, action: int) -> None:
    moves[table, deal.num_moves] = seat * ACTIONS_PER_SEAT + action
    deal.num_moves += 1


@compiled
def all_allowed(masks: Masks, actions: Ints) -> bool:
    for table in range(len(actions)):
        if not (0 <= actions[table] < masks.shape[1] and masks[table, actions[table]]):
            return False
    return True
