"""The dealer's loops over many tables, so that Python makes one call for a whole batch.

`tables` lists the tables to work on, and the other per-call arrays run parallel to it.
"""

from collections.abc import Callable
from types import ModuleType

import numpy as np

from nopeek_env.core.engine.arrays import (
    NOBODY,
    Flags,
    Floats,
    Ints,
    Masks,
    Moves,
    Observations,
    Records,
)
from nopeek_env.core.engine.bits import every_seat, has_bit
from nopeek_env.core.engine.compiled import compiled
from nopeek_env.core.engine.moves import ILLEGAL, log_move
from nopeek_env.games.no_peek.engine import dealing, kernel, luck, table_stakes
from nopeek_env.games.no_peek.engine.position import OVER, POSITION


@compiled
def deal(positions: Records, deals: Records, tables: Ints) -> bool:
    for table in tables:  # noqa: SIM110 - numba compiles no generator.
        if not dealing.deal_hand(positions[table], deals[table]):
            return False
    return True


@compiled
def resume(positions: Records, deals: Records, tables: Ints) -> None:
    for table in tables:
        dealing.deal_unseen(positions[table], deals[table])
        dealing.turn_cards(positions[table], deals[table])


@compiled
def open_ledgers(positions: Records, ledgers: Records, tables: Ints) -> None:
    spare = np.empty(1, POSITION)  # Made here, as a record does not keep its array alive.
    for table in tables:
        spare[0] = positions[table]
        luck.open_ledger(positions[table], spare[0], ledgers[table])


@compiled
def play(positions: Records, deals: Records, moves: Moves, tables: Ints, actions: Ints) -> None:
    for index, table in enumerate(tables):
        log_move(moves, table, deals[table], positions[table].to_act, actions[index])
        kernel.act(positions[table], actions[index])
        dealing.turn_cards(positions[table], deals[table])


@compiled
def play_counting_luck(
    positions: Records, deals: Records, ledgers: Records, moves: Moves, tables: Ints, actions: Ints
) -> None:
    for index, table in enumerate(tables):
        log_move(moves, table, deals[table], positions[table].to_act, actions[index])
        kernel.act(positions[table], actions[index])
        luck.turn_cards(positions[table], deals[table], ledgers[table])


def stepping_into(view: ModuleType) -> Callable[..., None]:
    """`BatchEnv`'s whole step, for the observation that the module `view` encodes.

    One pass does it all, so that each position is fetched from memory once.
    """

    @compiled
    def step_all(
        positions: Records,
        deals: Records,
        moves: Moves,
        actions: Ints,
        rows: Observations,
        masks: Masks,
        seats: Ints,
        rewards: Floats,
        done: Flags,
    ) -> None:
        for table in range(len(positions)):
            position, deal = positions[table], deals[table]
            log_move(moves, table, deal, position.to_act, actions[table])
            kernel.act(position, actions[table])
            dealing.turn_cards(position, deal)
            done[table] = position.phase == OVER
            if done[table]:
                for seat in every_seat(position):
                    rewards[table, seat] = kernel.result(position, seat)
                dealing.deal_hand(position, deal)
            seat = seats[table] = position.to_act
            view.encode(position, seat, rows[table])
            view.encode_mask(position, seat, masks[table])

    return step_all


@compiled
def play_one(positions: Records, deals: Records, moves: Moves, action: int) -> tuple[int, bool]:
    """Step the first table, or change nothing: the seat to act or ILLEGAL, and if it is over."""
    position = positions[0]
    if not has_bit(kernel.legal_actions(position), action):
        return ILLEGAL, False
    log_move(moves, 0, deals[0], position.to_act, action)
    kernel.act(position, action)
    dealing.turn_cards(position, deals[0])
    return int(position.to_act), position.to_act == NOBODY


@compiled
def standings(positions: Records, ledgers: Records, tables: Ints, chips: Floats) -> None:
    for index, table in enumerate(tables):
        luck.standings(positions[table], ledgers[table], chips[index])


@compiled
def prices(positions: Records, to_call: Ints) -> None:
    for table in range(len(positions)):
        position = positions[table]
        to_call[table] = kernel.price(position, max(position.to_act, 0))


@compiled
def costs(positions: Records, chips: Ints) -> None:
    for table in range(len(positions)):
        legal = kernel.legal_actions(positions[table])
        for action in range(chips.shape[1]):
            is_legal = has_bit(legal, action)
            chips[table, action] = kernel.cost(positions[table], action) if is_legal else 0


@compiled
def winnable(positions: Records, chips: Ints) -> None:
    for table in range(len(positions)):
        chips[table] = table_stakes.winnable(positions[table], max(positions[table].to_act, 0))
