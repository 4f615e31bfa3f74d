"""Six-Card Golf. docs/golf.md is its manual."""

from nopeek_env.golf.aec import golf_env
from nopeek_env.golf.batch import GolfBatchEnv
from nopeek_env.golf.bots import GolfBot
from nopeek_env.golf.rules import GolfAction, GolfRules
from nopeek_env.golf.table import GolfTable, GolfTables

__all__ = [
    "GolfAction",
    "GolfBatchEnv",
    "GolfBot",
    "GolfRules",
    "GolfTable",
    "GolfTables",
    "golf_env",
]
