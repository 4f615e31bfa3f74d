"""Loops over many tables, so that Python makes one call for a whole batch.

`tables` lists the tables to work on, and the other per-call arrays run parallel to it.
"""

from nopeek_env.core.arrays import Flags, Floats, Ints, Masks, Records
from nopeek_env.core.bits import has_bit
from nopeek_env.core.compiled import compiled
from nopeek_env.games.no_peek.engine import dealing, kernel, luck
from nopeek_env.games.no_peek.engine.position import OVER

ILLEGAL = -2  # From `step_one`; apart from every seat, and from NOBODY.


@compiled
def deal(positions: Records, deals: Records, tables: Ints) -> bool:
    for table in tables:  # noqa: SIM110 - numba compiles no generator.
        if not dealing.deal_hand(positions[table], deals[table]):
            return False
    return True


@compiled
def open_ledgers(positions: Records, ledgers: Records, tables: Ints) -> None:
    for table in tables:
        luck.open_ledger(positions[table], ledgers[table])


@compiled
def play(positions: Records, deals: Records, tables: Ints, actions: Ints) -> None:
    for index, table in enumerate(tables):
        dealing.record_and_act(positions[table], deals[table], actions[index])
        dealing.turn_cards(positions[table], deals[table])


@compiled
def play_counting_luck(
    positions: Records, deals: Records, ledgers: Records, tables: Ints, actions: Ints
) -> None:
    for index, table in enumerate(tables):
        dealing.record_and_act(positions[table], deals[table], actions[index])
        luck.turn_cards(positions[table], deals[table], ledgers[table])


@compiled
def play_and_restart(
    positions: Records, deals: Records, actions: Ints, rewards: Floats, done: Flags, seats: Ints
) -> None:
    """Step every table in one pass, paying into zeroed `rewards`."""
    for table in range(len(positions)):
        position, deal = positions[table], deals[table]
        dealing.record_and_act(position, deal, actions[table])
        dealing.turn_cards(position, deal)
        done[table] = position.phase == OVER
        if done[table]:
            for seat in range(position.rules.num_players):
                rewards[table, seat] = kernel.result(position, seat)
            dealing.deal_hand(position, deal)
        seats[table] = position.to_act


@compiled
def step_one(positions: Records, deals: Records, action: int) -> int:
    """Step the first table and return the seat to act, or ILLEGAL having changed nothing."""
    position = positions[0]
    if not has_bit(kernel.legal_actions(position), action):
        return ILLEGAL
    dealing.record_and_act(position, deals[0], action)
    dealing.turn_cards(position, deals[0])
    return position.to_act  # type: ignore[no-any-return]


@compiled
def first_illegal(positions: Records, tables: Ints, actions: Ints) -> int:
    """The index of the first action that its table does not allow, or -1."""
    for index, table in enumerate(tables):
        action = actions[index]
        if not (0 <= action < 63 and has_bit(kernel.legal_actions(positions[table]), action)):
            return index
    return -1


@compiled
def nearest_legal(positions: Records, tables: Ints, actions: Ints, legal: Ints) -> None:
    for index, table in enumerate(tables):
        legal[index] = kernel.nearest_legal(positions[table], actions[index])


@compiled
def results(positions: Records, tables: Ints, chips: Floats) -> None:
    for index, table in enumerate(tables):
        for seat in range(positions[table].rules.num_players):
            chips[index, seat] = kernel.result(positions[table], seat)


@compiled
def standings(positions: Records, ledgers: Records, tables: Ints, chips: Floats) -> None:
    for index, table in enumerate(tables):
        for seat in range(positions[table].rules.num_players):
            chips[index, seat] = luck.standing(positions[table], ledgers[table], seat)


@compiled
def choices(positions: Records, masks: Masks, prices: Ints) -> None:
    """The legal actions and the price for the seat to act."""
    for table in range(len(positions)):
        position = positions[table]
        legal = kernel.legal_actions(position)
        for action in range(masks.shape[1]):
            masks[table, action] = has_bit(legal, action)
        prices[table] = kernel.price(position, position.to_act) if legal else 0
