"""`nopeek play`: a seat against bots, in the terminal."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nopeek_env.cli import options
from nopeek_env.cli.games import Game
from nopeek_env.cli.running import hosting_bots, print_json
from nopeek_env.core.display.terminal import new_console
from nopeek_env.core.files.rules_file import rules_from_options
from nopeek_env.games import DEFAULT_GAME, find_game

Adviser = Annotated[str, Option("--adviser", metavar="BOT", help="The bot that gives hints.")]
FreshSeed = Annotated[
    int | None,
    Option("--seed", metavar="N", help="The same seed deals the same cards. Default: a new one."),
]


def play(
    bots: Annotated[
        list[str] | None,
        Argument(metavar="BOT", help="Your opponents, repeated to fill the table."),
    ] = None,
    game: Game = DEFAULT_GAME,
    preset: options.Preset = None,
    rules_file: options.RulesFile = None,
    players: options.Players = None,
    rule: options.RuleAssignments = None,
    hands: Annotated[
        int | None, Option("--hands", metavar="N", help="Stop after this many hands, or holes.")
    ] = None,
    adviser: Annotated[
        str | None,
        Option(metavar="BOT", help="The bot that gives hints: expert, or lookahead in Golf."),
    ] = None,
    save_hands: Annotated[
        Path | None,
        Option("--save-hands", metavar="FILE", help="Write each finished hand to a new file."),
    ] = None,
    review: Annotated[
        bool, Option("--review", help="After each hand, show your mistakes and their cost.")
    ] = False,
    freezeout: Annotated[
        bool, Option("--freezeout", help="Keep stacks from hand to hand, to the last chip.")
    ] = False,
    ante_doubles_every: Annotated[
        int | None,
        Option(metavar="N", help="Hands between rises in a freeze-out: 10, or 0 for none."),
    ] = None,
    seed: FreshSeed = None,
    as_json: options.Json = False,
) -> None:
    """Take a seat against bots, in the terminal. The default BOT is equity (Golf: heuristic)."""
    from nopeek_env.play.console_game import play_at_console

    rules = rules_from_options(find_game(game).rules, preset, rules_file, players, rule)
    console = new_console(stderr=as_json)
    console.file = console.file  # Or it would follow the bots' output to standard error.
    chosen = hands, adviser, save_hands, seed, review, freezeout, ante_doubles_every
    with hosting_bots():
        report = play_at_console(rules, bots or [], console, *chosen)
    if as_json:
        print_json(report)
