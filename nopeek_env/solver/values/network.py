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
from nopeek_env.games.no_peek.engine.position import MAX_PLAYERS
from nopeek_env.games.no_peek.rules import Rules
from nopeek_env.games.no_peek.tables import Tables
from nopeek_env.solver.exact.solving import (
    ENDGAME_WORK,
    SMALL_GAME_WORK,
    is_small,
    shared_solver,
)
from nopeek_env.solver.values import endings, round_search
from nopeek_env.solver.values.endings import Sampling
from nopeek_env.solver.values.round_search import NO_MISTAKES, OpponentModel

SHIPPED_WEIGHTS = Path(__file__).with_name("network.npz")
SAMPLING = Sampling(run_outs=32_768, shuffles=3072)
_TABLES_AT_ONCE = 256  # A full table has 120 endings, so this bounds the memory.
_MEMO_TABLES = 1500
# The network sees only ratios of chips. So the ante is nothing to it, and a size that varied in
# its fit may take any value.
_MEASURED_AWAY = ("ante", "in_session")
_SIZES = ("stack", "min_stack", "bet_sizes", "pot_bets", "max_raises")

_FIRST_LAYOUT = "e0521e095ecf"  # Of releases 0.1.0 and 0.2.0.
_FIRST_KNOTS = np.array([1.0, 2.0, 3.0, 5.0, 8.0, 13.0, 21.0, 40.0, 80.0, 200.0])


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
        weights = weights or load_weights(SHIPPED_WEIGHTS)
        check_purpose("the expert's file", weights.metadata, "no_peek", "value")
        if _shape(weights) == (
            _FIRST_LAYOUT,
            endings.FIRST_STAKES,
            MAX_PLAYERS * len(_FIRST_KNOTS),
        ):
            weights = _from_first_layout(weights)
        if _shape(weights) != (endings.LAYOUT, endings.NUM_INPUTS, endings.NUM_OUTPUTS):
            raise InputError("the expert's file does not match its observation layout")
        self.weights, self.sampling = weights, sampling
        self._memo: dict[int, tuple[Ints, Floats, Float32s]] = {}

    def untrained_rules(self, rules: Rules) -> list[str]:
        """Those unlike any that it was fitted under, as field=value."""
        fitted, unlike = [Rules().as_dict() | each for each in self.weights.rules], []
        for field, value in rules.as_dict().items():
            met = [each.get(field) for each in fitted]
            is_learnt = field in _SIZES and met.count(met[0]) < len(met)
            if not (value in met or is_learnt or field in _MEASURED_AWAY):
                unlike.append(f"{field}={value!r}")
        return unlike

    def implied_values(self, found: endings.Endings) -> Float32s:
        """By ending, seat and knot."""
        return endings.by_seat(found.seats, found.inputs, self.weights.forward(found.inputs))

    def closing_values(
        self, openings: Records, stakes: Ints, streams: Ints
    ) -> tuple[Floats, Floats]:
        """Seat 0's `values[position, stake]` once a heads-up round closes, and its equities.

        A stake is what each player has then put in, from stacks that all the positions share. The
        upper bound holds whatever the values are, but only if the equities are unbiased.
        """
        found, supposed = endings.describe(openings, self.sampling, streams), openings[:1].copy()
        places, units = np.empty((2, len(stakes)))
        for number, stake in enumerate(stakes.tolist()):
            supposed["stake"] = stake
            places[number], units[number] = endings.measure_pot(supposed[0], 2 * stake)
        reading = units * np.maximum(1 - abs(places - np.arange(endings.KNOTS)[:, None]), 0)
        equities, implied = found.equities[:, 0], self.implied_values(found)[:, 0]
        return np.outer(2 * equities - 1, stakes) + implied @ reading, equities

    def outcomes(self, tables: Tables, opponents: OpponentModel = NO_MISTAKES) -> Outcomes:
        """What each action is worth against such opponents, or exactly where the solver reaches."""
        budget = 4 * SMALL_GAME_WORK if is_small(tables.rules) else ENDGAME_WORK
        values = shared_solver().outcomes(tables, budget)
        exact = np.asarray(~np.isnan(values).all(axis=(1, 2)))
        (estimated,), records = np.nonzero(~exact & (tables.to_act >= 0)), tables.records()
        for start in range(0, len(estimated), _TABLES_AT_ONCE):
            rows = estimated[start : start + _TABLES_AT_ONCE]
            positions, found = records.take(rows), values[rows]
            estimates = self._estimate(positions, hash(tables.rules))
            round_search.search_all(positions, *estimates, opponents, found)
            values[rows] = found
        return Outcomes(values, exact)

    def _estimate(self, positions: Records, rules_key: int) -> tuple[Ints, Floats, Float32s]:
        """`row_of`, equities and implied values. A round's decisions share them, through a memo."""
        if len(self._memo) > 2 * _MEMO_TABLES:
            self._memo = dict(list(self._memo.items())[-_MEMO_TABLES:])
        memo, keys = self._memo, endings.keys_of(positions)[1] ^ rules_key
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


def _shape(weights: Weights) -> tuple[str, int, int]:
    return weights.layout, weights.num_inputs, len(weights.layers[-1][1])


def _from_first_layout(weights: Weights) -> Weights:
    """It knew only fixed bets, so a big one counts as the pot, or as a share of the stack."""
    layers = list(weights.layers)
    added = endings.NUM_INPUTS - weights.num_inputs
    layers[0] = np.pad(layers[0][0], [(0, added), (0, 0)]), layers[0][1]
    sizes = np.outer([1, endings.BETS_IN_A_STACK / endings.POT_OF_A_STACK], endings.POT_KNOTS)
    reading = [np.interp(sizes, _FIRST_KNOTS, knot) for knot in np.eye(len(_FIRST_KNOTS))]
    outputs = np.einsum("okn,st->soktn", reading, np.eye(MAX_PLAYERS), dtype=np.float64)
    outputs = outputs.reshape(-1, endings.NUM_OUTPUTS).astype(np.float32)
    layers[-1] = layers[-1][0] @ outputs, layers[-1][1] @ outputs
    return dataclasses.replace(weights, layers=layers, layout=endings.LAYOUT)
