"""Six-Card Golf's public names. docs/golf.md is its manual."""

from typing import Any

from nopeek_env.bots.base import BaseBot
from nopeek_env.envs.aec import AEC
from nopeek_env.envs.batch import BatchEnv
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


def golf_env(rules: GolfRules | None = None, render_mode: str | None = None, **options: Any) -> AEC:
    """The PettingZoo environment. Any `GolfRules` field may be given as an option."""
    return AEC(render_mode=render_mode, game="golf", rules=rules, **options)


class GolfBatchEnv(BatchEnv):
    """`BatchEnv` for Golf."""

    def __init__(self, num_tables: int, rules: GolfRules | None = None, **options: Any) -> None:
        super().__init__(num_tables, game="golf", rules=rules, **options)


class GolfBot(BaseBot[GolfTables]):
    """Write `act_batch`, and get `act` and a private random `generator` with it."""

    _made_for = "golf"
