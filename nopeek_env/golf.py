"""Six-Card Golf's public names. docs/golf.md is its manual."""

from typing import Unpack

from nopeek_env.bots.base import BaseBot
from nopeek_env.core.keywords import shows_options
from nopeek_env.envs.aec import AEC, GolfTurnOptions
from nopeek_env.envs.batch import BatchEnv, GolfBatchOptions
from nopeek_env.envs.options import GolfPreset, Options, RenderMode
from nopeek_env.games.golf.dealer import GolfStep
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


@shows_options(AEC, Options, GolfRules)
def golf_env(
    rules: GolfPreset | None = None,
    render_mode: RenderMode | None = None,
    **options: Unpack[GolfTurnOptions],
) -> AEC[GolfRules, GolfTable]:
    """The PettingZoo environment. Any `GolfRules` field may be given as an option."""
    return AEC(render_mode=render_mode, game="golf", rules=rules, **options)


class GolfBatchEnv(BatchEnv[GolfRules, GolfTables, GolfStep]):
    """`BatchEnv` for Golf."""

    @shows_options(GolfRules, BatchEnv)
    def __init__(
        self, num_tables: int, rules: GolfPreset | None = None, **options: Unpack[GolfBatchOptions]
    ) -> None:
        super().__init__(num_tables, game="golf", rules=rules, **options)


class GolfBot(BaseBot[GolfTable, GolfTables]):
    """Write `act_batch`, and get `act` and a private random `generator` with it."""

    _made_for = "golf"
