"""`--game`: the option for commands that play both games, and a refusal for the rest."""

import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nopeek_env.core.errors import not_for, one_of
from nopeek_env.core.rules_file import rules_from_options
from nopeek_env.games import GAMES, find_game


def game_name(typed: str) -> str:
    name = typed.strip().lower().replace("-", "_").replace(" ", "_")
    return one_of("game", "no_peek" if name == "nopeek" else name, GAMES)


Game = Annotated[str, Option("--game", metavar="NAME", callback=game_name, help="no_peek or golf.")]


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


def no_peek_only(command: Callable[..., None]) -> Callable[..., None]:
    """The command, answering `--game golf` with more than "no such option"."""

    def refuse_golf(typed: str) -> str:
        if game_name(typed) == "golf":
            raise not_for("golf", f"nopeek {command.__name__}", "match, tournament and play do")
        return typed

    @functools.wraps(command)
    def guarded(game: str, **arguments: Any) -> None:
        command(**arguments)

    option = Option("no_peek", "--game", hidden=True, is_eager=True, callback=refuse_golf)
    game = inspect.Parameter("game", inspect.Parameter.KEYWORD_ONLY, default=option, annotation=str)
    signature = inspect.signature(command)
    parameters = [*signature.parameters.values(), game]
    guarded.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return guarded
