"""The whole card tree of a small game, for a best response to walk."""

import functools

import numpy as np

from nopeek_env.core.arrays import Ints
from nopeek_env.games.no_peek.engine.position import BETTING
from nopeek_env.games.no_peek.observation import Layout
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.table import Table
from nopeek_env.solver.betting import trace_round
from nopeek_env.solver.card_tree import Detail, Layer, expand

MAX_BRANCHES = 3_000_000
MAX_CHOICES = 300_000_000  # Actions at every node and level of every round, reachable or not.


def whole_layers(rules: Rules, detail: Detail) -> list[Layer] | None:
    """None if a best response over the tree would take too much memory."""
    betting = trace_round(rules)
    positions, layers = Table.start(rules).records(), list[Layer]()
    branches = choices = 0
    while len(positions):
        branches += len(positions) * (len(rules.deck) - len(layers))
        levels = len(layers) * int(betting.headroom[0]) + 1
        rounds = int(np.count_nonzero(positions["phase"] == BETTING))
        choices += 2 * levels * (len(positions) + rounds * betting.target.size)
        if branches > MAX_BRANCHES or choices > MAX_CHOICES:
            return None
        layer, positions = expand(positions, detail)
        layers.append(layer)
    return layers


@functools.lru_cache(maxsize=1)  # A trainer asks again at every evaluation.
def observed_layers(rules: Rules, observation: Layout) -> list[Layer] | None:
    """The tree, with positions merged if they, and all that can follow, look alike to both seats.

    A bot that sees nothing but this observation must play such positions alike.
    """
    layers = whole_layers(rules, Detail.SUITS)
    if layers is None:
        return None
    merged, kind_of = list[Layer](), np.zeros(0, np.int64)
    for positions, children, shares in reversed(layers):
        children[children >= 0] = kind_of[children[children >= 0]]
        futures = np.sort(4 * children + (2 * shares).astype(np.int64), axis=1)
        traits = [futures, positions["phase"][:, None], positions["to_act"][:, None]]
        (rounds,) = np.nonzero(positions["phase"] == BETTING)
        for seat in range(2):
            observers = np.full(len(rounds), seat)
            rows = observation.encode(positions.take(rounds), observers, rules)[0]
            traits.append(np.zeros((len(positions), 1), np.int64))
            traits[-1][rounds, 0] = _kinds(rows)[1]
        first, kind_of = _kinds(np.hstack(traits))
        merged.append(Layer(positions.take(first), children[first], shares[first]))
    return merged[::-1]


def _kinds(rows: np.ndarray) -> tuple[Ints, Ints]:
    """The first row of each kind, and each row's kind."""
    whole = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}")[:, 0]
    return np.unique(whole, return_index=True, return_inverse=True)[1:]
