"""Train a bot: `train(Settings(...))`. The recipe is train/ppo.py, and these are its parts."""

# ruff: noqa: E402
from pathlib import Path

# In a checkout, ppo.py here is a link to the recipe, for type checkers. Git on Windows may write a
# link as a line of text, so Python is sent to the recipe itself.
__path__.insert(0, str(Path(__file__).parents[3] / "train"))

from nopeek_agents.training.ppo import Settings, train
from nopeek_agents.training.runs.results import Result
from nopeek_agents.training.wrapper import Wrapper
from nopeek_env.arena.results.curves import plot

__all__ = ["Result", "Settings", "Wrapper", "plot", "train"]
