"""Six-Card Golf. docs/golf.md is its manual."""

from nopeek_env.bots.golf import GolfBot
from nopeek_env.envs.golf_aec import golf_env
from nopeek_env.envs.golf_batch import GolfBatchEnv
from nopeek_env.games.golf.rules import GolfAction, GolfRules
from nopeek_env.games.golf.table import GolfTable, GolfTables

__all__ = [
    "GolfAction",
    "GolfBatchEnv",
    "GolfBot",
    "GolfRules",
    "GolfTable",
    "GolfTables",
    "golf_env",
]
