"""Train a bot: `train(Settings(...))`. The recipe is train/ppo.py, and these are its parts.

In a checkout, ppo.py here is a link to it, so that Python and type checkers both find it.
"""

from nopeek_agents.training.ppo import Settings, train
from nopeek_agents.training.runs.results import Result, plot
from nopeek_agents.training.wrapper import Wrapper

__all__ = ["Result", "Settings", "Wrapper", "plot", "train"]
