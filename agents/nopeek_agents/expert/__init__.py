"""The `expert` bot: a value network, look-ahead through the betting, and exact endgames."""

from pathlib import Path

import numpy as np

from nopeek_agents.expert import leaves, look_ahead
from nopeek_env import Rules, Tables
from nopeek_env.bots.base import DeterministicBot
from nopeek_env.bots.policy import check_purpose, warn_if_untrained
from nopeek_env.bots.weights import Weights, load_weights
from nopeek_env.core.arrays import Ints, Records
from nopeek_env.core.errors import InputError
from nopeek_env.solver import endgame

SHIPPED_WEIGHTS = Path(__file__).parent.parent / "weights" / "expert.npz"
RUN_OUTS = 16_384
# Expecting some mistakes settles close decisions in favour of the line that invites one.
DOUBTS = look_ahead.Doubts(naivety=0.5, passivity=0.1)
_TABLES_AT_ONCE = 256  # A full table has 120 leaves, so this bounds the memory.


class ExpertBot(DeterministicBot):
    """Looks ahead through the betting with a value network, and solves endgames exactly."""

    def __init__(self, seed: int | None = None, weights: Weights | None = None) -> None:
        super().__init__(seed)
        self.weights = weights or load_weights(SHIPPED_WEIGHTS)
        check_purpose("the expert's file", self.weights, "no_peek", "value")
        shape = self.weights.num_inputs, len(self.weights.layers[-1][1])
        if self.weights.layout != leaves.LAYOUT or shape != (leaves.NUM_INPUTS, leaves.NUM_OUTPUTS):
            raise InputError("the expert's file does not match its observation layout")
        self._checked: set[Rules] = set()

    def act_batch(self, tables: Tables) -> Ints:
        if tables.rules not in self._checked:
            warn_if_untrained("expert", self.weights, tables.rules)
            self._checked.add(tables.rules)
        _, solved, actions = endgame(tables)
        unsolved = np.flatnonzero(~solved)
        for start in range(0, len(unsolved), _TABLES_AT_ONCE):
            part = unsolved[start : start + _TABLES_AT_ONCE]
            actions[part] = self._look_ahead(tables.records()[part])
        return actions

    def _look_ahead(self, positions: Records) -> Ints:
        endings = leaves.describe(positions, RUN_OUTS)
        premiums = leaves.premiums(endings, self.weights.forward(endings.inputs))
        actions = np.empty(len(positions), np.int64)
        look_ahead.best_actions(
            positions, endings.row_of, endings.equities, premiums, DOUBTS, actions
        )
        return actions
