"""`nopeek freezeout`."""

from typing import Annotated

from typer import Argument, Option

from nopeek_env.cli import compare, games, options
from nopeek_env.core.files.rules_file import read_rules_file, rules_from_options


def freezeout(
    bots: Annotated[list[str], Argument(metavar="BOT...", help=options.BOT_HELP)],
    games: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Freeze-outs: 1,000 by default, rounded up to two or more whole turns of the "
            "seats. With --precision, the most.",
        ),
    ] = None,
    precision: Annotated[
        float | None, Option(metavar="X", help="Play until each share of wins is within ± X.")
    ] = None,
    ante_doubles_every: Annotated[
        int, Option(metavar="N", help="Hands between rises of the ante. With 0 it never rises.")
    ] = 10,
    hands: Annotated[
        int, Option("--hands", metavar="N", help="A game this long ends, and is placed by chips.")
    ] = 1000,
    preset: Annotated[
        str | None, Option(metavar="NAME", help="table_stakes, or another with --rule stack=N.")
    ] = None,
    rules_file: options.RulesFile = None,
    players: Annotated[
        int | None, Option(metavar="N", help="Seats at the table: by default, one for each bot.")
    ] = None,
    rule: options.RuleAssignments = None,
    seed: options.Seed = 0,
    workers: compare.Workers = 1,
    scheduler: compare.Scheduler = None,
    out: compare.Out = None,
    save_hands: compare.SaveHands = None,
    on_fault: compare.OnFault = "stop",
    timeout: compare.Timeout = 20,
    json: options.Json = False,
    game: games.NoPeekOnly = "no_peek",
) -> None:
    """Play freeze-outs to the last chip, and give each bot's share of wins."""
    chosen = locals().copy()
    from nopeek_env.arena import contests
    from nopeek_env.games.no_peek.rules import Rules

    given = {} if rules_file is None else read_rules_file(rules_file, Rules)
    preset = preset or given.get("preset", contests.FREEZEOUT_PRESET)
    seats = contests.freezeout_rules(preset, len(bots)).num_players
    rules = rules_from_options(Rules, preset, rules_file, players, rule, num_players=seats)
    with compare.playing(out):
        result = contests.freezeout(
            bots,
            rules,
            games=games,
            ante_doubles_every=ante_doubles_every,
            **compare.settings_among(chosen),
        )
    compare.report(result, json)
