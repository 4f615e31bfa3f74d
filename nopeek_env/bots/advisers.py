"""The bot that a person asks for advice, and what to call a bot."""

from nopeek_env.bots.loading import installed_bots, load_bot
from nopeek_env.bots.specs import parse_spec
from nopeek_env.core.display.words import YOU
from nopeek_env.games import DEFAULT_GAME

FALLBACK_ADVISER = "equity"


def bot_name(text: str) -> str:
    """The name that it was given, or else the class of `bot.py:Class` or stem of `policy.npz`."""
    spec = parse_spec(text)
    own = spec.file.stem if spec.file and spec.is_weights else spec.attribute or spec.source
    name = spec.given_name or own + spec.arguments
    return f"{name} (bot)" if name == YOU else name


def check_adviser(spec: str, game: str = DEFAULT_GAME) -> None:
    """Refuse a mistyped adviser at once. An installed one is not loaded until it is asked."""
    if spec not in installed_bots(game):
        load_bot(spec, game=game)
