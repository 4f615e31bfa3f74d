"""`nopeek play`: a seat against bots, in the terminal."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nopeek_env.cli import options
from nopeek_env.cli.games import Game
from nopeek_env.cli.running import print_json
from nopeek_env.core.errors import not_for_golf, whole_number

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
    game: Game = "no_peek",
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
    seed: FreshSeed = None,
    as_json: options.Json = False,
) -> None:
    """Take a seat against bots, in the terminal. The default BOT is equity (Golf: heuristic)."""
    from nopeek_env.bots.advisers import check_adviser
    from nopeek_env.core.rules_file import build_rules
    from nopeek_env.core.terminal import new_console
    from nopeek_env.games.golf.rules import build_golf_rules
    from nopeek_env.history.writing import HandWriter
    from nopeek_env.play.console_game import ConsoleGame
    from nopeek_env.play.golf_console import GolfConsoleGame
    from nopeek_env.play.live_game import Sitting

    if game == "golf":
        if save_hands:
            raise not_for_golf("saving hands", "it has no history format")
        rule = [*(rule or ()), *([] if hands is None else [f"holes={hands}"])]
        golf_rules = build_golf_rules(preset, rules_file, players, rule)
        console = new_console(stderr=as_json)
        golf = GolfConsoleGame(
            golf_rules, bots or ["heuristic"], adviser or "lookahead", seed, console
        )
        golf.run()
        if as_json:
            print_json(golf.summary())
        return

    adviser = adviser or "expert"
    if hands is not None:
        whole_number("--hands", hands, 1, 1_000_000)
    rules = build_rules(preset, rules_file, players, rule)
    check_adviser(adviser)
    sitting = Sitting(rules, bots or ["equity"], seed, adviser=adviser)
    with HandWriter(save_hands) if save_hands else contextlib.nullcontext() as writer:
        ConsoleGame(sitting, new_console(stderr=as_json), writer).run(hands)
    if as_json:
        scores = [score._asdict() for score in sitting.scores]
        print_json({"hands": sitting.hands_finished, "scores": scores})
