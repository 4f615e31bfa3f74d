"""Options that several commands share, alone or in groups."""

import dataclasses
import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from nopeek_env.core.errors import not_for, one_of
from nopeek_env.core.files.rules_file import rules_from_options
from nopeek_env.core.rules import BaseRules, RulesT
from nopeek_env.games import DEFAULT_GAME, GAMES, find_game

if TYPE_CHECKING:
    from nopeek_env.games.no_peek.rules import Rules

BOT_HELP = (
    "A name from `nopeek bots`, a run's folder, policy.npz, policy.onnx, file.py, file.py:Class, "
    "module:Class(x=1) or exec:COMMAND. NAME=BOT names it."
)


def game_name(typed: str) -> str:
    name = typed.strip().lower().replace("-", "_").replace(" ", "_")
    return one_of("game", "no_peek" if name == "nopeek" else name, GAMES)


def _refuse_other_games(context: Context, typed: str) -> str:
    if (name := game_name(typed)) != DEFAULT_GAME:
        raise not_for(name, f"nopeek {context.info_name}", "match, tournament, ladder and play do")
    return name


Game = Annotated[
    str, Option("--game", metavar="NAME", callback=game_name, help=f"{' or '.join(GAMES)}.")
]
# Answers `--game golf` with more than "no such option".
NoPeekOnly = Annotated[
    str, Option("--game", hidden=True, is_eager=True, callback=_refuse_other_games)
]
Seed = Annotated[int, Option("--seed", metavar="N", help="The same seed gives the same numbers.")]
Json = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]


@dataclasses.dataclass
class RulesFlags:
    preset: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="classic (the default), heads_up, five_card, baseball, mini, mini_three or "
            "table_stakes.",
        ),
    ] = None
    rules_file: Annotated[
        Path | None,
        Option("--rules", metavar="FILE", help="A TOML file of rules. It overrides the preset."),
    ] = None
    players: Annotated[int | None, Option(metavar="N", help="Seats at the table.")] = None
    rule: Annotated[
        list[str] | None,
        Option(metavar="FIELD=VALUE", help="Set one rule, overriding the rest. Repeatable."),
    ] = None

    @property
    def are_given(self) -> bool:
        return (self.preset, self.rules_file, self.players, self.rule or None) != (None,) * 4

    def read(self, kind: type[RulesT], **defaults: object) -> RulesT:
        return rules_from_options(
            kind, self.preset, self.rules_file, self.players, self.rule, **defaults
        )

    def for_contest(self, game: str) -> BaseRules:
        """The rules under which bots are compared."""
        found = find_game(game)
        return self.read(found.rules, **found.contest_defaults)


@dataclasses.dataclass
class NoPeekFlags(RulesFlags):
    game: NoPeekOnly = DEFAULT_GAME

    def no_peek(self, **defaults: object) -> "Rules":
        from nopeek_env.games.no_peek.rules import Rules

        return self.read(Rules, **defaults)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no groups of options. Here a dataclass is one, and each field is an option."""
    groups: dict[str, type] = {}
    flat: list[inspect.Parameter] = []
    for each in inspect.signature(command).parameters.values():
        if isinstance(each.annotation, type) and dataclasses.is_dataclass(each.annotation):
            groups[each.name] = each.annotation
            flat += inspect.signature(each.annotation).parameters.values()
        else:
            flat.append(each)

    @functools.wraps(command)
    def grouping(**given: object) -> None:
        for name, value in given.items():
            if isinstance(value, Path):  # No shell expands the ~ of --csv=~/board.csv.
                given[name] = Path(os.path.expanduser(value))
        for name, group in groups.items():
            given[name] = group(*(given.pop(field.name) for field in dataclasses.fields(group)))
        command(**given)

    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    vars(grouping)["__signature__"] = signature
    grouping.__annotations__ = {each.name: each.annotation for each in flat}
    return grouping
