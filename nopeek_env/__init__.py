"""Seven Card No Peek and Six-Card Golf for reinforcement learning.

Importing this registers the environment ids. The names below load on first use, so that
commands start without waiting for the compiler.
"""

import importlib
from typing import TYPE_CHECKING

import gymnasium
import pettingzoo

from nopeek_env.games import GAMES

if TYPE_CHECKING:
    from nopeek_env.bots.base import BatchBot as BatchBot
    from nopeek_env.bots.loading import load_bot as load_bot
    from nopeek_env.bots.onnx_files import save_policy as save_policy
    from nopeek_env.envs.aec import env as env
    from nopeek_env.envs.batch import BatchEnv as BatchEnv
    from nopeek_env.envs.options import split_observation as split_observation
    from nopeek_env.envs.parallel import parallel_env as parallel_env
    from nopeek_env.envs.session import session_env as session_env
    from nopeek_env.games.no_peek.evaluation import hand_strength as hand_strength
    from nopeek_env.games.no_peek.rules import Action as Action
    from nopeek_env.games.no_peek.rules import Rules as Rules
    from nopeek_env.games.no_peek.table import Table as Table
    from nopeek_env.games.no_peek.tables import Tables as Tables
    from nopeek_env.golf import golf_env as golf_env

__version__ = "0.3.0"

_HOMES = {
    "Action": "games.no_peek.rules",
    "BatchBot": "bots.base",
    "BatchEnv": "envs.batch",
    "Rules": "games.no_peek.rules",
    "Table": "games.no_peek.table",
    "Tables": "games.no_peek.tables",
    "env": "envs.aec",
    "golf_env": "golf",
    "hand_strength": "games.no_peek.evaluation",
    "load_bot": "bots.loading",
    "parallel_env": "envs.parallel",
    "save_policy": "bots.onnx_files",
    "session_env": "envs.session",
    "split_observation": "envs.options",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:  # A checker that saw this would accept any name.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'nopeek_env' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"nopeek_env.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})


for _game in GAMES:
    gymnasium.register(
        f"{_game.title().replace('_', '')}-v0",
        entry_point="nopeek_env.envs.single:SingleEnv",
        vector_entry_point="nopeek_env.envs.vector:TablesVectorEnv",
        kwargs={"game": _game},
    )
    if hasattr(pettingzoo, "register"):  # From PettingZoo 1.27.
        for _api, _maker in (("aec", "aec:env"), ("parallel", "parallel:parallel_env")):
            pettingzoo.register(
                _api,
                f"nopeek/{_game}-v0",
                entry_point=f"nopeek_env.envs.{_maker}",
                kwargs={"game": _game},
            )

gymnasium.register("NoPeekSession-v0", entry_point="nopeek_env.envs.session:SingleSessionEnv")
if hasattr(pettingzoo, "register"):
    pettingzoo.register("aec", "nopeek/no_peek_session-v0", "nopeek_env.envs.session:session_env")
