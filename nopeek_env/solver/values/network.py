"""The value network, and the action values that a search of the round makes from it.

A seat's value is `equity * pot - chips put in`, plus its *implied value*: what later betting
will add. Run-outs (Monte Carlo rollouts) give the equity, and the network the implied value.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from nopeek_env.bots.policy import check_purpose
from nopeek_env.bots.weights import Weights, load_weights
from nopeek_env.core.arrays import Flags, Floats, Ints, Records
from nopeek_env.core.errors import InputError
from nopeek_env.games.no_peek.tables import Tables
from nopeek_env.solver.exact.solving import endgame
from nopeek_env.solver.values import endings, round_search
from nopeek_env.solver.values.endings import Sampling
from nopeek_env.solver.values.round_search import NO_MISTAKES, OpponentModel

SHIPPED_WEIGHTS = Path(__file__).with_name("network.npz")
SAMPLING = Sampling(run_outs=16_384, shuffles=2048)
_TABLES_AT_ONCE = 256  # A full table has 120 endings, so this bounds the memory.


class Outcomes(NamedTuple):
    """`values[table, action, seat]` is the seat's expected result if that action is played.

    It counts the whole hand. An illegal action has NaN.
    """

    values: Floats
    exact: Flags


class ValueNetwork:
    """Runs on NumPy. Equities are seeded by the cards showing, so a table has one value."""

    def __init__(self, weights: Weights | None = None, sampling: Sampling = SAMPLING) -> None:
        self.weights, self.sampling = weights or load_weights(SHIPPED_WEIGHTS), sampling
        check_purpose("the expert's file", self.weights, "no_peek", "value")
        shape = self.weights.layout, self.weights.num_inputs, len(self.weights.layers[-1][1])
        if shape != (endings.LAYOUT, endings.NUM_INPUTS, endings.NUM_OUTPUTS):
            raise InputError("the expert's file does not match its observation layout")

    def implied_values(self, found: endings.Endings) -> Floats:
        """By ending, seat and pot, in bets."""
        return endings.by_seat(found, self.weights.forward(found.inputs))

    def outcomes(self, tables: Tables) -> Outcomes:
        """What each action is worth if nobody errs later: exactly, where the solver reaches."""
        own, exact, _ = endgame(tables)
        shape = (len(tables), tables.rules.num_actions, tables.rules.num_players)
        values = np.full(shape, np.nan)
        values[exact] = _for_every_seat(tables, own)[exact]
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
        # Decisions of one round share their cards, which are nearly all of the work.
        first, kind_of = endings.distinct_cards(positions)
        for start in range(0, len(first), _TABLES_AT_ONCE):
            kinds = first[start : start + _TABLES_AT_ONCE]
            found = endings.describe(positions.take(kinds), self.sampling)
            (part,) = np.nonzero((start <= kind_of) & (kind_of < start + len(kinds)))
            round_search.search_all(
                positions,
                part,
                found.row_of[kind_of[part] - start],
                found.equities,
                self.implied_values(found),
                opponents,
                every_action,
                actions,
                values,
            )
        return actions, values


def _for_every_seat(tables: Tables, own: Floats) -> Floats:
    """With two players live, the other gets what the seat to act does not."""
    own = np.where(np.isinf(own), np.nan, own)[:, :, None]
    committed, live = tables.committed[:, None], tables.live[:, None]
    dead_money = (committed * ~live).sum(axis=2, keepdims=True)
    acts = np.arange(tables.rules.num_players) == tables.to_act[:, None, None]
    return np.where(acts, own, np.where(live, dead_money - own, 0 * own - committed))
