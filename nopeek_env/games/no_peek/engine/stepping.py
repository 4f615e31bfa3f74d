"""The dealer's loops over many tables, so that Python makes one call for a whole batch.

`tables` lists the tables to work on, and the other per-call arrays run parallel to it.
"""

import functools
import importlib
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
from nopeek_env.core.engine.rng import next_word
from nopeek_env.games.no_peek.engine import dealing, kernel, luck, table_stakes
from nopeek_env.games.no_peek.engine.position import BETTING, MAX_PLAYERS, OVER, POSITION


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


def stepping_into(view: ModuleType, stakes: ModuleType | None) -> Callable[..., None]:
    """`BatchEnv`'s whole step, for the observation that `view` encodes, and `stakes` ends.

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
            size = view.TABLE.size + position.rules.num_players * view.SEAT.size
            view.encode(position, seat, rows[table, :size])
            view.encode_mask(position, seat, masks[table])
            if stakes is not None:
                legal = 0  # From the mask, as it is slow to work out again.
                for action in range(masks.shape[1]):
                    legal |= masks[table, action] << action
                stakes.encode_exact(position, seat, legal, rows[table, size:], view.IN_CHIPS)

    return step_all


@functools.cache
def playing_by(module: str) -> Callable[..., None]:
    """A loop in which that module's `decide` plays some seats, from their public positions alone.

    `line_ups` has a strategy's number for each of those seats, and a negative one for the rest.
    Play stops at such a seat's turn, once all the `watched` seats are out, or at a full log.
    """
    strategies = importlib.import_module(module)

    @compiled
    def play_on(
        positions: Records,
        deals: Records,
        ledgers: Records,
        moves: Moves,
        memo: Records,
        tables: Ints,
        line_ups: Ints,
        watched: Ints,
        streams: Ints,
    ) -> None:
        equities = np.empty(MAX_PLAYERS)
        for index, table in enumerate(tables):
            position, deal, stream = positions[table], deals[table], streams[index]
            while (
                position.phase == BETTING
                and line_ups[index, position.to_act] >= 0
                and position.live & watched[index]
                and deal.num_moves < moves.shape[1]
            ):
                strategy, (stream, word) = line_ups[index, position.to_act], next_word(stream)
                action = strategies.decide(strategy, position, word, memo, equities)
                log_move(moves, table, deal, position.to_act, action)
                kernel.act(position, action)
                if len(ledgers):
                    luck.turn_cards(position, deal, ledgers[table])
                else:
                    dealing.turn_cards(position, deal)

    return play_on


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
