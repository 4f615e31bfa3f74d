"""Train a bot: `train(Settings(...))`. The recipe is train/ppo.py, and these are its parts."""

# ruff: noqa: E402
from pathlib import Path

# The build puts train/ppo.py in this package. In a checkout it is found where it lies.
__path__.append(str(Path(__file__).parents[3] / "train"))

from nopeek_agents.training.ppo import Settings, train  # type: ignore[import-not-found]
from nopeek_agents.training.runs.results import Result, plot
from nopeek_agents.training.wrapper import Wrapper

__all__ = ["Result", "Settings", "Wrapper", "plot", "train"]
