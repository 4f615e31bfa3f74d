"""`nopeek match` and `nopeek tournament`."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from nopeek_env.cli import options
from nopeek_env.cli.games import Game, contest_rules
from nopeek_env.cli.running import hosting_bots, print_json
from nopeek_env.core.errors import require_extra

Hands = Annotated[
    int | None,
    Option(
        metavar="N",
        help="Hands to play in all: by default 10,000 in a match, and 5,000 for "
        "each bot in a tournament. It is rounded up to whole rotations, and at least two.",
    ),
]
Precision = Annotated[
    float | None,
    Option(
        metavar="X",
        help="Play until each 95% interval is within ± X, and at least 1,000 deals and 50 "
        "rotations. --hands is then a cap.",
    ),
]
Workers = Annotated[
    int,
    Option(
        metavar="N", help="Processes to play in, up to 256. 0 plays in this one, for debugging."
    ),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers.")
]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="A new or empty folder for the results. Run again to resume."),
]
SaveHands = Annotated[
    Path | None, Option(metavar="FILE", help="Write every hand to a new JSON Lines file.")
]
OnFault = Annotated[
    str,
    Option(
        metavar="stop|fold",
        help="If a bot raises, plays illegally or hangs: stop, or check or fold for it and "
        "count the fault.",
    ),
]
Timeout = Annotated[
    float, Option(metavar="SECONDS", help="The longest that one call to a bot may take, or inf.")
]
Csv = Annotated[
    Path | None,
    Option(metavar="FILE", help="Write the results as CSV, in a new file or over earlier results."),
]
Html = Annotated[
    Path | None,
    Option(metavar="FILE", help="Write a report with plots, in a new file or over an earlier one."),
]


def match(
    a: Annotated[str, Argument(metavar="A", help=options.BOT_HELP)],
    b: Annotated[str, Argument(metavar="B", help="The bot in the other seats.")],
    hands: Hands = None,
    precision: Precision = None,
    game: Game = "no_peek",
    preset: options.Preset = None,
    rules_file: options.RulesFile = None,
    players: options.Players = None,
    rule: options.RuleAssignments = None,
    seed: options.Seed = 0,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    out: Out = None,
    save_hands: SaveHands = None,
    on_fault: OnFault = "stop",
    timeout: Timeout = 20,
    json: options.Json = False,
) -> None:
    """Play bot A in each seat in turn, with bot B in the rest."""
    chosen = locals().copy()
    from nopeek_env import arena

    rules = contest_rules(game, preset, rules_file, players, rule)
    with playing(out):
        result = arena.match(a, b, rules, **settings_among(chosen))
    report(result, json)


def tournament(
    bots: Annotated[list[str], Argument(metavar="BOT...", help=options.BOT_HELP)],
    hands: Hands = None,
    precision: Precision = None,
    game: Game = "no_peek",
    preset: options.Preset = None,
    rules_file: options.RulesFile = None,
    players: options.Players = None,
    rule: options.RuleAssignments = None,
    seed: options.Seed = 0,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    out: Out = None,
    save_hands: SaveHands = None,
    on_fault: OnFault = "stop",
    timeout: Timeout = 20,
    csv: Csv = None,
    html: Html = None,
    json: options.Json = False,
) -> None:
    """Rank bots: a round robin at two seats, or mixed tables at more."""
    chosen = locals().copy()
    from nopeek_env import arena

    rules = contest_rules(game, preset, rules_file, players, rule)
    check_outputs(out, save_hands, csv, html)
    with playing(out):
        result = arena.tournament(bots, rules, **settings_among(chosen))
    report(result, json, csv, html)


def settings_among(arguments: dict[str, Any]) -> dict[str, Any]:
    """Those of a command's arguments that the arena takes under the same name."""
    from nopeek_env.arena.settings import MatchOptions

    shared = arguments.keys() & MatchOptions.__annotations__.keys()
    return {name: arguments[name] for name in shared} | {"progress": True}


def check_outputs(
    out: Path | None, hands: Path | None, csv: Path | None, html: Path | None
) -> None:
    from nopeek_env.arena.contests import check_destinations

    if html:
        require_extra("report", "jinja2")
    check_destinations(out, hands, csv, html)


@contextlib.contextmanager
def playing(out: Path | None) -> Iterator[None]:
    try:
        with hosting_bots():
            yield
    except KeyboardInterrupt:
        advice = "run the same command to resume" if out else "with --out DIR a run can resume"
        print(f"interrupted: {advice}", file=sys.stderr)
        raise Exit(130) from None


def report(result: Any, as_json: bool, csv: Path | None = None, html: Path | None = None) -> None:
    """The result is printed even if a file cannot be written."""
    from nopeek_env.core.display.terminal import new_console
    from nopeek_env.core.files.writing import write_texts

    try:
        check_outputs(None, None, csv, html)  # Again, as play takes a while.
        texts = {csv: result.to_csv()} if csv else {}
        write_texts(texts | ({html: result.to_html()} if html else {}))
    finally:
        if as_json:
            print_json(result.as_dict())
        else:
            new_console().print(result)
