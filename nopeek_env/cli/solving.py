"""`nopeek solve` and `nopeek exploit`."""

from collections.abc import Iterable
from typing import Annotated

from typer import Argument, Option

from nopeek_env.cli import options
from nopeek_env.cli.running import hosting_bots, print_json


def solve(
    preset: options.Preset = None,
    rules_file: options.RulesFile = None,
    players: options.Players = None,
    rule: options.RuleAssignments = None,
    seed: Annotated[int, Option(hidden=True)] = 0,  # Nothing is sampled, but scripts pass it.
    json: options.Json = False,
) -> None:
    """Solve a small two-player game exactly. Try --preset mini."""
    from nopeek_env.core.rules_file import build_rules
    from nopeek_env.solver import reports
    from nopeek_env.solver.exact.solving import solve_openings

    openings = solve_openings(build_rules(preset, rules_file, players, rule), progress=True)
    if json:
        print_json(reports.solution_json(openings))
    else:
        print_lines(reports.solution_text(openings))


def exploit(
    bot: Annotated[str, Argument(metavar="BOT", help=options.BOT_HELP)],
    preset: options.Preset = None,
    rules_file: options.RulesFile = None,
    players: options.Players = None,
    rule: options.RuleAssignments = None,
    exact: Annotated[
        bool | None,
        Option(
            "--exact/--sample",
            help="Refuse to sample, or always sample. By default it is exact where it can be.",
            show_default=False,
        ),
    ] = None,
    mistakes: Annotated[
        int, Option(metavar="N", help="If exact: the costliest mistakes to list.")
    ] = 5,
    deals: Annotated[
        int | None,
        Option(metavar="N", help="If sampled: deals to fit the response on, by default 60,000."),
    ] = None,
    hands: Annotated[
        int | None,
        Option(metavar="N", help="If sampled: fresh hands to score it on, by default 100,000."),
    ] = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Measure what a best response wins from a bot, at two seats."""
    from nopeek_env.core.rules_file import build_rules
    from nopeek_env.solver import reports
    from nopeek_env.solver.exploitability import exploiting

    rules = build_rules(preset, rules_file, players, rule)
    with hosting_bots():
        found = exploiting.exploit(
            bot,
            rules,
            exact=exact,
            mistakes=mistakes,
            deals=exploiting.DEALS if deals is None else deals,
            hands=exploiting.HANDS if hands is None else hands,
            seed=seed,
            progress=True,
        )
    if json:
        print_json(reports.exploit_json(found, bot, rules))
    else:
        print_lines(reports.exploit_text(found, bot, rules))


def print_lines(lines: Iterable[object]) -> None:
    from nopeek_env.core.terminal import new_console

    console = new_console()
    for line in lines:
        console.print(line)
