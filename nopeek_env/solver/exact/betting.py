"""A betting round between two players, as a small graph traced from the kernel.

Betting never changes which cards come, and a round looks the same whatever the pot. So one
graph serves every round, and the pot is an index beside it: its *level* counts the steps, each
the greatest common divisor of the bet sizes, that both players have wagered.
"""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np

from nopeek_env.core.engine.arrays import Ints, Record
from nopeek_env.core.engine.compiled import inlined
from nopeek_env.games.no_peek.engine import kernel
from nopeek_env.games.no_peek.engine.position import BETTING
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.table import Table

# Where an action leads, if not to another node.
CLOSES, FOLDS, ILLEGAL = -1, -2, -3


class Round(NamedTuple):
    """Node 0 opens the round, and every action leads to a later node."""

    side: Ints  # Who acts: 0 for the player who opened, 1 for the other.
    price: Ints
    target: Ints  # [node, action]
    rise: Ints  # [node, action]: the levels that the action adds.
    headroom: Ints  # The most levels that the rest of the round can add.
    node_at: Ints  # [side, bets, min_size]
    step: int  # Chips in a level.


def opening_table(rules: Rules) -> Table:
    """The start of a round between two players who bet by these rules."""
    rules = dataclasses.replace(rules, num_players=2, up_card=False)
    return Table.start(rules).after_card(rules.deck[0])


@functools.lru_cache(maxsize=32)
def trace_round(rules: Rules) -> Round:
    """For rules without a stack: with one, the betting depends on the pot."""
    step, opening = math.gcd(*rules.bet_sizes), opening_table(rules)
    node_at = np.full((2, rules.max_raises + 2, len(rules.bet_sizes)), ILLEGAL)
    node_at[_state(opening)] = 0
    nodes = [opening]
    for table in nodes:
        for action in table.legal_actions:
            child = table.after(action)
            if child.to_act is not None and node_at[_state(child)] == ILLEGAL:
                node_at[_state(child)] = 0
                nodes.append(child)
    nodes.sort(key=lambda table: -table.bets_left)
    for node, table in enumerate(nodes):
        node_at[_state(table)] = node

    target = np.full((len(nodes), rules.num_actions), ILLEGAL)
    rise, headroom = np.zeros_like(target), np.zeros(len(nodes), np.int64)
    for node, table in reversed(list(enumerate(nodes))):
        for action in table.legal_actions:
            child = table.after(action)
            if child.to_act is None:
                target[node, action] = FOLDS if any(child.folded) else CLOSES
                continue
            onward = target[node, action] = node_at[_state(child)]
            rise[node, action] = (max(child.committed) - max(table.committed)) // step
            headroom[node] = max(headroom[node], rise[node, action] + headroom[onward])
    side = np.array([table.to_act for table in nodes])
    price = np.array([table.to_call for table in nodes])
    return Round(side, price, target, rise, headroom, node_at, step)


def _state(table: Table) -> tuple[int, int, int]:
    position = table.records()[0]
    return int(position["to_act"]), int(position["bets"]), int(position["min_size"])


@inlined
def check_down(position: Record) -> None:
    """End the round, if one is on, with checks and calls."""
    while position.phase == BETTING:
        kernel.act(position, kernel.passive_action(position))
