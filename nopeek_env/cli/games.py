"""`--game`: the option for commands that play both games, and a refusal for the rest."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from nopeek_env.core.errors import not_for, one_of
from nopeek_env.core.files.rules_file import rules_from_options
from nopeek_env.games import DEFAULT_GAME, GAMES, find_game


def game_name(typed: str) -> str:
    name = typed.strip().lower().replace("-", "_").replace(" ", "_")
    return one_of("game", "no_peek" if name == "nopeek" else name, GAMES)


Game = Annotated[
    str, Option("--game", metavar="NAME", callback=game_name, help=f"{' or '.join(GAMES)}.")
]


def contest_rules(
    game: str,
    preset: str | None,
    file: Path | None,
    players: int | None,
    rule: Iterable[str] | None,
) -> Any:
    """The rules under which bots are compared."""
    chosen = find_game(game)
    return rules_from_options(chosen.rules, preset, file, players, rule, **chosen.contest_defaults)


def _refuse_other_games(context: Context, typed: str) -> str:
    if (name := game_name(typed)) != DEFAULT_GAME:
        raise not_for(name, f"nopeek {context.info_name}", "match, tournament, ladder and play do")
    return name


# Answers `--game golf` with more than "no such option".
NoPeekOnly = Annotated[
    str, Option("--game", hidden=True, is_eager=True, callback=_refuse_other_games)
]
