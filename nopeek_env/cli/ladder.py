"""`nopeek ladder`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nopeek_env.cli import compare, options
from nopeek_env.cli.games import contest_rules, game_name
from nopeek_env.games import DEFAULT_GAME


def ladder(
    folder: Annotated[Path, Argument(metavar="DIR", help="A ladder, or a new or empty folder.")],
    bots: Annotated[list[str] | None, Argument(metavar="[BOT]...", help=options.BOT_HELP)] = None,
    hands: Annotated[
        int | None,
        Option(metavar="N", help="Hands for each pairing: at first 10,000. More extends them all."),
    ] = None,
    drop: Annotated[
        list[str] | None, Option(metavar="NAME", help="Remove a bot and its results. Repeatable.")
    ] = None,
    game: Annotated[str | None, Option(metavar="NAME", help="no_peek or golf.")] = None,
    preset: options.Preset = None,
    rules_file: options.RulesFile = None,
    players: options.Players = None,
    rule: options.RuleAssignments = None,
    seed: Annotated[int | None, Option(metavar="N", help="Fixes the deals: at first 0.")] = None,
    workers: compare.Workers = 1,
    scheduler: compare.Scheduler = None,
    on_fault: compare.OnFault = "stop",
    timeout: compare.Timeout = 20,
    csv: compare.Csv = None,
    html: compare.Html = None,
    json: options.Json = False,
) -> None:
    """Add bots to a lasting table of pairings, and rate them all.

    The first command sets the game, the rules and the seed. With no bots, it prints the ratings.
    """
    chosen = locals().copy()
    from nopeek_env.arena import ladders

    rules = ladders.rules_of(folder)
    usual_game = rules.game if rules else DEFAULT_GAME
    game = usual_game if game is None else game_name(game)
    if not rules or game != usual_game or preset or rules_file or rule or players is not None:
        rules = contest_rules(game, preset, rules_file, players, rule)
    compare.check_outputs(folder, None, csv, html)
    with compare.playing(folder):
        settings = compare.settings_among(chosen)
        result = ladders.ladder(folder, bots or (), rules, drop=drop or (), **settings)
    compare.report(result, json, csv, html)
