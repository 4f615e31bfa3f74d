"""The `equilibrium` bot: the solver's values, played as they stand."""

from nopeek_env import Rules, Tables
from nopeek_env.bots.base import DeterministicBot
from nopeek_env.bots.policy import warn_if_untrained
from nopeek_env.bots.weights import Weights
from nopeek_env.core.engine.arrays import Floats, Ints
from nopeek_env.core.errors import whole_number
from nopeek_env.solver.exact.solving import best_actions
from nopeek_env.solver.reviewing.play_outs import corrections
from nopeek_env.solver.values.network import NetworkOrFile, ValueNetwork, load_network
from nopeek_env.solver.values.round_search import NO_MISTAKES

MAX_PLAY_OUTS = 100_000


class EquilibriumBot(DeterministicBot):
    """Expects no mistakes of its opponents, and is near perfect heads-up.

    `weights` is a value network of your own. `play_outs` searches deeper, and far more slowly: it
    plays each close action to the end of the hand so many times.
    """

    _name = "equilibrium"
    _opponents = NO_MISTAKES

    def __init__(
        self, seed: int | None = None, weights: Weights | NetworkOrFile = None, play_outs: int = 0
    ) -> None:
        super().__init__(seed)
        self._play_outs = whole_number("play_outs", play_outs, 0, MAX_PLAY_OUTS)
        self._network = load_network(
            ValueNetwork(weights) if isinstance(weights, Weights) else weights
        )
        self.weights = self._network.weights
        self._checked: set[Rules] = set()

    def action_values(self, tables: Tables) -> Floats:
        """The result that the seat to act expects from each action, in chips for the whole hand.

        An illegal action has NaN. Values are exact where the endgame solver reaches.
        """
        outcomes = self._network.outcomes(tables, self._opponents)
        if not outcomes.exact.all() and tables.rules not in self._checked:
            warn_if_untrained(self._name, self._network.untrained_rules(tables.rules))
            self._checked.add(tables.rules)
        values = outcomes.for_seats(tables.to_act)
        if self._play_outs:
            values += corrections(self._network, tables, self._play_outs)
        return values

    def act_batch(self, tables: Tables) -> Ints:
        return best_actions(self.action_values(tables))
