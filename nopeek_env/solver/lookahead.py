"""The compiled half of the fitted response: what it sees, and how it looks through a round.

It values a position as `equity * pot - chips put in` plus an *edge*, which is all that later
betting adds. Cards move equity by zero on average, so edges are free of their luck. Edges are
kept at a grid of stakes, and read between them along straight lines.
"""

from typing import NamedTuple

import numpy as np

from nopeek_env.core.arrays import Float32s, Floats, Ints, Records
from nopeek_env.core.compiled import compiled
from nopeek_env.games.no_peek.engine import equity, kernel
from nopeek_env.games.no_peek.engine.feature_view import HAND, encode_hand
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.solver.betting import CLOSES, FOLDS, ILLEGAL, Round

_RUN_OUTS = 1024
_LEADING_FEATURES = 8
NUM_FEATURES = _LEADING_FEATURES + 2 * HAND.size
NUM_TERMS = 3


class Grid(NamedTuple):
    stakes: Floats
    terms: Float32s  # [term, stake]: see `stake_terms`.
    below: Ints  # [node, action, stake]: the grid point at or under the stake after the action,
    beyond: Floats  # and how far towards the next that stake lies.


def stake_terms(rules: Rules, stakes: Floats | Ints) -> Float32s:
    """A bot's leaning to an action is modelled as a sum of these, such as the pot odds."""
    bets = stakes / rules.bet_sizes[0]
    return np.array([np.ones_like(bets), 4 / (1 + bets) - 1, np.log1p(bets) - 1], np.float32)


def make_grid(rules: Rules, betting: Round) -> Grid:
    smallest, largest = rules.bet_sizes[0], rules.bet_sizes[-1]
    wagered = np.append(smallest * np.arange(7), np.geomspace(8 * smallest, 32 * largest, 5))
    stakes = rules.ante + wagered.astype(np.float64)
    raised = stakes + betting.step * betting.rise[:, :, None]
    places = np.interp(raised, stakes, np.arange(len(stakes)))
    below = np.minimum(places.astype(np.int64), len(stakes) - 2)
    return Grid(stakes, stake_terms(rules, stakes), below, places - below)


@compiled
def encode(positions: Records, streams: Ints, rows: Float32s) -> None:
    """Describe the cards from the leader's side into zeroed rows. Column 0 is 2 * equity - 1."""
    shares = np.empty(2)
    for table in range(len(positions)):
        position, row = positions[table], rows[table]
        leader, first = position.leader, equity.first_to_turn(position)
        equity.estimate(position, position.live, first, _RUN_OUTS, streams[table], shares)
        lead = row[0] = 2 * shares[leader] - 1
        row[1], row[2] = np.tanh(4 * lead), np.tanh(16 * lead)
        row[3], row[4] = np.log(1.05 + lead), np.log(1.05 - lead)
        row[5], row[6] = leader, kernel.next_challenger(position) == leader
        row[7] = position.stock_left / 52
        encode_hand(position, leader, 1 - leader, row, _LEADING_FEATURES)
        encode_hand(position, 1 - leader, leader, row, _LEADING_FEATURES + HAND.size)


@compiled
def look_ahead(
    betting: Round,
    grid: Grid,
    leads: Float32s,
    habits: Float32s,
    closing: Float32s,
    sides: Ints,
    nodes: Ints,
    edges: Floats,
) -> None:
    """Fill in `edges[row, action, stake]` for a responder on `sides[row]`, at `nodes[row]`.

    `habits[row, node, action, term]` model the bot, and `closing[row, stake]` is the edge once
    the round closes. Where the bot is to act, every legal action is given the node's edge.
    """
    points, actions = len(grid.stakes), betting.target.shape[1]
    values, weights = np.empty((len(betting.side), points)), np.empty(points)
    for row in range(len(leads)):
        lead = -leads[row] if sides[row] else leads[row]
        for node in range(len(betting.side) - 1, nodes[row] - 1, -1):
            mine, price = betting.side[node] == sides[row], betting.price[node]
            for point in range(points):
                values[node, point], weights[point] = -np.inf if mine else 0.0, 0.0
            for action in range(actions):
                target = betting.target[node, action]
                wager = betting.step * betting.rise[node, action]
                for point in range(points):
                    stake = grid.stakes[point]
                    if target == ILLEGAL:
                        edges[row, action, point] = -np.inf
                        continue
                    if target == CLOSES:
                        edge = np.float64(closing[row, point])
                    elif target == FOLDS:
                        edge = (price - stake if mine else stake - price) - stake * lead
                    else:
                        below = grid.below[node, action, point]
                        low, high = values[target, below], values[target, below + 1]
                        edge = wager * lead + low + grid.beyond[node, action, point] * (high - low)
                    edges[row, action, point] = edge
                    if mine:
                        values[node, point] = max(values[node, point], edge)
                        continue
                    leaning = np.float32(0)
                    for term in range(NUM_TERMS):
                        leaning += habits[row, node, action, term] * grid.terms[term, point]
                    weight = np.exp(min(max(leaning, np.float32(-80)), np.float32(80)))
                    values[node, point] += weight * edge
                    weights[point] += weight
            if not mine:
                for point in range(points):
                    values[node, point] /= weights[point]
        if betting.side[nodes[row]] != sides[row]:
            for action in range(actions):
                for point in range(points):
                    edges[row, action, point] = values[nodes[row], point]
