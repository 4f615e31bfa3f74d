"""The only list of the games. Each is a folder here, whose game.py holds its `Game` record.

A game loads on first use, so that commands start without waiting for the compiler.
"""

import functools
from typing import TYPE_CHECKING

from nopeek_env.core.errors import one_of

if TYPE_CHECKING:
    from nopeek_env.core.game import Game

GAMES = ("no_peek", "golf")
DEFAULT_GAME = GAMES[0]


def find_game(name: object) -> "Game":
    return _loaded(one_of("game", name, GAMES))


def game_of(rules: object) -> "Game":
    """The game that some rules are for. A preset's name, or None, means the default game."""
    return find_game(getattr(rules, "game", DEFAULT_GAME))


def bot_group(name: str) -> str:
    """The entry-point group in which a game's bots are registered."""
    return "nopeek.bots" if name == DEFAULT_GAME else f"nopeek.{name}_bots"


@functools.cache
def _loaded(name: str) -> "Game":
    from nopeek_env.core.game import load_game

    return load_game(name)
