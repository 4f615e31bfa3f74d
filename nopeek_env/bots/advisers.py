"""The bot that a person asks for advice, and what to call a bot."""

from pathlib import PurePath

from nopeek_env.bots.loading import installed_bots, load_bot
from nopeek_env.core.words import YOU
from nopeek_env.games import DEFAULT_GAME

FALLBACK_ADVISER = "equity"


def bot_name(spec: str) -> str:
    """A bot's name without its path: the class of `bot.py:Class`, the stem of `policy.npz`."""
    spec = spec.strip()
    name = PurePath(spec).stem if spec.lower().endswith(".npz") else spec.rpartition(":")[2]
    return f"{name} (bot)" if name == YOU else name


def check_adviser(spec: str, game: str = DEFAULT_GAME) -> None:
    """Refuse a mistyped adviser at once. An installed one is not loaded until it is asked."""
    if spec not in installed_bots(game):
        load_bot(spec, game=game)
