"""`nopeek solve` and `nopeek exploit`."""

from collections.abc import Iterable
from typing import Annotated

from typer import Argument, Option

from nopeek_env.cli import games, options
from nopeek_env.cli.running import hosting_bots, print_json
from nopeek_env.core.errors import InputError


def solve(
    preset: options.Preset = None,
    rules_file: options.RulesFile = None,
    players: options.Players = None,
    rule: options.RuleAssignments = None,
    stacks: Annotated[
        str | None,
        Option(metavar="CHIPS,CHIPS", help="With a stack: what each seat starts with."),
    ] = None,
    seed: Annotated[int, Option(hidden=True)] = 0,  # Nothing is sampled, but scripts pass it.
    json: options.Json = False,
    game: games.NoPeekOnly = "no_peek",
) -> None:
    """Solve a small two-player game exactly. Try --preset mini."""
    from nopeek_env.core.files.rules_file import rules_from_options
    from nopeek_env.games.no_peek.rules import Rules
    from nopeek_env.solver import reports
    from nopeek_env.solver.described_table import read_chips
    from nopeek_env.solver.exact.solving import solve_openings

    rules = rules_from_options(Rules, preset, rules_file, players, rule)
    openings = solve_openings(rules, read_chips("--stacks", stacks), progress=True)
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
        int, Option(metavar="N", help="If exact: the costliest mistakes to list, up to 1,000.")
    ] = 5,
    deals: Annotated[
        int | None,
        Option(metavar="N", help="If sampled: deals to fit on, by default 60,000; up to 400,000."),
    ] = None,
    hands: Annotated[
        int | None,
        Option(metavar="N", help="If sampled: fresh hands to score it on, by default 100,000."),
    ] = None,
    upper: Annotated[
        bool,
        Option("--upper", help="Give an upper bound. Add --exact or --sample for the other end."),
    ] = False,
    paths: Annotated[
        int | None,
        Option(
            metavar="N",
            help="With --upper: deals to bound it on: 3,000, or fewer if they are slow.",
        ),
    ] = None,
    workers: Annotated[int, Option(metavar="N", help="With --upper: threads to use.")] = 1,
    seed: options.Seed = 0,
    json: options.Json = False,
    game: games.NoPeekOnly = "no_peek",
) -> None:
    """Measure what a best response wins from a bot, at two seats."""
    from nopeek_env.core.files.rules_file import rules_from_options
    from nopeek_env.games.no_peek.rules import Rules
    from nopeek_env.solver import reports
    from nopeek_env.solver.exploitability import exploiting
    from nopeek_env.solver.exploitability.upper_bound import upper_bound

    rules = rules_from_options(Rules, preset, rules_file, players, rule)
    if not upper and (paths, workers) != (None, 1):
        raise InputError("--paths and --workers are for an upper bound: add --upper")
    facts, lines = dict[str, object](), list[object]()
    with hosting_bots():
        if not upper or (exact, deals, hands) != (None, None, None):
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
            facts |= reports.exploit_json(found, bot, rules)
            lines += reports.exploit_text(found, bot, rules)
        if upper:
            bound = upper_bound(bot, rules, paths=paths, workers=workers, seed=seed, progress=True)
            facts |= reports.upper_bound_json(bound, bot, rules)
            lines += reports.upper_bound_text(bound, bot, rules)
    if json:
        print_json(facts)
    else:
        print_lines(lines)


def print_lines(lines: Iterable[object]) -> None:
    from nopeek_env.core.display.terminal import new_console

    console = new_console()
    for line in lines:
        console.print(line)
