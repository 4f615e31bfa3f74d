"""The `expert` bot: the value network, with a model of how real opponents err."""

from nopeek_agents.equilibrium import EquilibriumBot
from nopeek_env.solver.values.round_search import OpponentModel


class ExpertBot(EquilibriumBot):
    """Looks ahead through the betting with a value network, and solves endgames exactly."""

    _name = "expert"
    # Expecting some mistakes settles close decisions in favour of the line that invites one.
    _opponents = OpponentModel(naivety=0.5, passivity=0.1)
