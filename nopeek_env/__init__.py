"""Seven Card No Peek and Six-Card Golf for reinforcement learning.

Importing this registers the environment ids. The names below load on first use, so that
commands start without waiting for the compiler.
"""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

if TYPE_CHECKING:
    from nopeek_env.bots.base import BatchBot as BatchBot
    from nopeek_env.bots.loading import load_bot as load_bot
    from nopeek_env.envs.aec import env as env
    from nopeek_env.envs.batch import BatchEnv as BatchEnv
    from nopeek_env.envs.golf_aec import golf_env as golf_env
    from nopeek_env.games.no_peek.actions import Action as Action
    from nopeek_env.games.no_peek.hand_strength import hand_strength as hand_strength
    from nopeek_env.games.no_peek.rules import Rules as Rules
    from nopeek_env.games.no_peek.table import Table as Table
    from nopeek_env.games.no_peek.tables import Tables as Tables

__version__ = "0.1.0"

_HOMES = {
    "Action": "games.no_peek.actions",
    "BatchBot": "bots.base",
    "BatchEnv": "envs.batch",
    "Rules": "games.no_peek.rules",
    "Table": "games.no_peek.table",
    "Tables": "games.no_peek.tables",
    "env": "envs.aec",
    "golf_env": "envs.golf_aec",
    "hand_strength": "games.no_peek.hand_strength",
    "load_bot": "bots.loading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nopeek_env' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"nopeek_env.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})


gymnasium.register(
    "NoPeek-v0",
    entry_point="nopeek_env.envs.single:NoPeekEnv",
    vector_entry_point="nopeek_env.envs.vector:NoPeekVectorEnv",
)
gymnasium.register(
    "Golf-v0",
    entry_point="nopeek_env.envs.golf_versus:GolfEnv",
    vector_entry_point="nopeek_env.envs.golf_versus:GolfVectorEnv",
)
if hasattr(pettingzoo, "register"):  # From PettingZoo 1.27.
    pettingzoo.register("aec", "nopeek/no_peek-v0", entry_point="nopeek_env.envs.aec:env")
    pettingzoo.register("aec", "nopeek/golf-v0", entry_point="nopeek_env.envs.golf_aec:golf_env")
