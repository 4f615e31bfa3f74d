"""The `equilibrium` bot: the solver's values, played as they stand."""

from nopeek_env import Rules, Tables
from nopeek_env.bots.base import DeterministicBot
from nopeek_env.bots.policy import warn_if_untrained
from nopeek_env.bots.weights import Weights
from nopeek_env.core.engine.arrays import Floats, Ints
from nopeek_env.solver.exact.solving import best_actions
from nopeek_env.solver.values.network import ValueNetwork, shared_network


class EquilibriumBot(DeterministicBot):
    """Expects no mistakes of its opponents, and is near perfect heads-up.

    With three or more players it claims no equilibrium.
    """

    def __init__(self, seed: int | None = None, weights: Weights | None = None) -> None:
        super().__init__(seed)
        self._network = ValueNetwork(weights) if weights else shared_network()
        self.weights = self._network.weights
        self._checked: set[Rules] = set()

    def action_values(self, tables: Tables) -> Floats:
        """The result that the seat to act expects from each action, in chips for the whole hand.

        An illegal action has NaN. Values are exact where the endgame solver reaches.
        """
        outcomes = self._network.outcomes(tables)
        if not outcomes.exact.all() and tables.rules not in self._checked:
            warn_if_untrained("equilibrium", self.weights, tables.rules)
            self._checked.add(tables.rules)
        return outcomes.for_seats(tables.to_act)

    def act_batch(self, tables: Tables) -> Ints:
        return best_actions(self.action_values(tables))
