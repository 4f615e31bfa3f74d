"""The value network, and the action values that a search of the round makes from it.

A seat's value is `equity * pot - chips put in`, plus its *implied value*: what later betting
will add. Run-outs (Monte Carlo rollouts) give the equity, and the network the implied value.
"""

import dataclasses
import functools
import os
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from nopeek_env.arena.settings import check_path
from nopeek_env.bots.policy import check_purpose
from nopeek_env.bots.weights import Weights, load_weights
from nopeek_env.core.engine.arrays import Flags, Float32s, Floats, Ints, Records
from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.tables import Tables
from nopeek_env.solver.exact.solving import (
    ENDGAME_WORK,
    SMALL_GAME_WORK,
    endgame,
    is_small,
    shared_solver,
)
from nopeek_env.solver.values import endings, round_search
from nopeek_env.solver.values.endings import Sampling
from nopeek_env.solver.values.round_search import NO_MISTAKES, OpponentModel

SHIPPED_WEIGHTS = Path(__file__).with_name("network.npz")
SAMPLING = Sampling(run_outs=16_384, shuffles=1024)
_TABLES_AT_ONCE = 256  # A full table has 120 endings, so this bounds the memory.
_MEMO_TABLES = 1500


class Outcomes(NamedTuple):
    """`values[table, action, seat]` is the seat's expected result if that action is played.

    It counts the whole hand. An illegal action has NaN.
    """

    values: Floats
    exact: Flags

    def for_seats(self, seats: Ints) -> Floats:
        return self.values[np.arange(len(seats)), :, seats]


class ValueNetwork:
    """Runs on NumPy. Equities are seeded by the cards showing, so a table has one value."""

    def __init__(self, weights: Weights | None = None, sampling: Sampling = SAMPLING) -> None:
        self.weights, self.sampling = weights or load_weights(SHIPPED_WEIGHTS), sampling
        check_purpose("the expert's file", self.weights, "no_peek", "value")
        shape = self.weights.layout, self.weights.num_inputs, len(self.weights.layers[-1][1])
        if shape != (endings.LAYOUT, endings.NUM_INPUTS, endings.NUM_OUTPUTS):
            raise InputError("the expert's file does not match its observation layout")
        self._memo: dict[int, tuple[Ints, Floats, Floats]] = {}

    def implied_values(self, found: endings.Endings) -> Floats:
        """By ending, seat and pot, in bets."""
        return endings.by_seat(found.seats, self.weights.forward(found.inputs))

    def hidden_layer(self, found: endings.Endings) -> Float32s:
        """The last one: features of an ending, for fitting something else to."""
        trunk = dataclasses.replace(self.weights, layers=self.weights.layers[:-1])
        return np.maximum(trunk.forward(found.inputs), 0)

    def closing_values(
        self, openings: Records, stakes: Ints, streams: Ints
    ) -> tuple[Floats, Floats]:
        """Seat 0's `values[position, stake]` once a heads-up round closes, and its equities.

        A stake is what each player has then put in. The upper bound holds whatever the values are,
        but only if the equities are unbiased.
        """
        found, rules = endings.describe(openings, self.sampling, streams), Tables(openings).rules
        equities, implied = found.equities[:, 0], self.implied_values(found)[:, 0]
        bets = np.full(len(stakes), float(rules.bet_sizes[-1]))
        if rules.stack:
            behind = openings["stacks"][:, :2].min() - stakes
            bets = np.minimum(np.maximum(bets, 2 * stakes * bool(rules.pot_bets)), behind / 4)
        knots = endings.knot_weights(2 * stakes / np.maximum(bets, 1e-9))
        return np.outer(2 * equities - 1, stakes) + bets * (implied @ knots), equities

    def outcomes(self, tables: Tables) -> Outcomes:
        """What each action is worth if nobody errs later: exactly, where the solver reaches."""
        budget = 4 * SMALL_GAME_WORK if is_small(tables.rules) else ENDGAME_WORK
        values = shared_solver().outcomes(tables, budget)
        exact = ~np.isnan(values).all(axis=(1, 2))
        (estimated,) = np.nonzero(~exact & (tables.to_act >= 0))
        values[estimated] = self._search(tables, estimated, NO_MISTAKES, every_action=True)[1]
        return Outcomes(values, exact)

    def best_actions(self, tables: Tables, opponents: OpponentModel) -> Ints:
        """The actions that win most from such opponents, or the solver's where it reaches."""
        _, exact, actions = endgame(tables)
        (estimated,) = np.nonzero(~exact)
        actions[estimated] = self._search(tables, estimated, opponents, every_action=False)[0]
        return actions

    def _search(
        self, tables: Tables, rows: Ints, opponents: OpponentModel, every_action: bool
    ) -> tuple[Ints, Floats]:
        positions: Records = tables.records().take(rows)
        actions = np.empty(len(rows), np.int64)
        values = np.full((len(rows), tables.rules.num_actions, tables.rules.num_players), np.nan)
        for start in range(0, len(rows), _TABLES_AT_ONCE):
            part = slice(start, start + _TABLES_AT_ONCE)
            estimates = self._estimate(positions[part])
            round_search.search_all(
                positions[part], *estimates, opponents, every_action, actions[part], values[part]
            )
        return actions, values

    def _estimate(self, positions: Records) -> tuple[Ints, Floats, Floats]:
        """`row_of`, equities and implied values. A round's decisions share them, through a memo."""
        if len(self._memo) > 2 * _MEMO_TABLES:
            self._memo = dict(list(self._memo.items())[-_MEMO_TABLES:])
        memo, keys = self._memo, endings.card_keys(positions) ^ positions["turner"]
        keys, first, kind_of = np.unique(keys, return_index=True, return_inverse=True)
        new = [key not in memo for key in keys.tolist()]
        found = endings.describe(positions.take(first[new]), self.sampling)
        implied, start = self.implied_values(found), 0
        for key, row_of in zip(keys[new].tolist(), found.row_of, strict=True):
            end = row_of.max() + 1
            memo[key] = row_of - start, found.equities[start:end], implied[start:end]
            start = end
        rows_of, equities, implieds = zip(*(memo[key] for key in keys.tolist()), strict=True)
        starts = np.cumsum([0, *map(len, equities[:-1])])
        row_of = np.maximum(np.stack(rows_of), 0) + starts[:, None]
        return row_of[kind_of], np.concatenate(equities), np.concatenate(implieds)


@functools.cache
def shared_network() -> ValueNetwork:
    """The shipped network, with one memo for the process."""
    return ValueNetwork()


NetworkOrFile: TypeAlias = ValueNetwork | str | os.PathLike[str] | None  # None is the shipped one.


def load_network(given: NetworkOrFile) -> ValueNetwork:
    if given is None or isinstance(given, ValueNetwork):
        return given or shared_network()
    return ValueNetwork(load_weights(check_path("network", given)))
