"""The `expert` bot: the value network, with a model of how real opponents err."""

from pathlib import Path

from nopeek_env import Rules, Tables
from nopeek_env.bots.base import DeterministicBot
from nopeek_env.bots.policy import warn_if_untrained
from nopeek_env.bots.weights import Weights, load_weights
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.solver.values.endings import Sampling
from nopeek_env.solver.values.network import ValueNetwork
from nopeek_env.solver.values.round_search import OpponentModel

SHIPPED_WEIGHTS = Path(__file__).parent / "weights" / "expert.npz"
SAMPLING = Sampling(run_outs=16_384)
# Expecting some mistakes settles close decisions in favour of the line that invites one.
OPPONENTS = OpponentModel(naivety=0.5, passivity=0.1)


class ExpertBot(DeterministicBot):
    """Looks ahead through the betting with a value network, and solves endgames exactly."""

    def __init__(self, seed: int | None = None, weights: Weights | None = None) -> None:
        super().__init__(seed)
        self.weights = weights or load_weights(SHIPPED_WEIGHTS)
        self._network = ValueNetwork(self.weights, SAMPLING)
        self._checked: set[Rules] = set()

    def act_batch(self, tables: Tables) -> Ints:
        if tables.rules not in self._checked:
            warn_if_untrained("expert", self.weights, tables.rules)
            self._checked.add(tables.rules)
        return self._network.best_actions(tables, OPPONENTS)
