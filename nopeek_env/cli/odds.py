"""`nopeek odds`: equities and advice for the cards at a real table."""

from typing import Annotated

from typer import Argument, Option

from nopeek_env.cli import games, options
from nopeek_env.cli.running import hosting_bots, print_json
from nopeek_env.cli.solving import print_lines


def odds(
    hands: Annotated[
        list[str],
        Argument(
            metavar="CARDS...",
            help="What each seat shows, clockwise from seat 0: Kh9d or 'Kh 9d', or - for nothing.",
        ),
    ],
    pot: Annotated[
        int | None,
        Option(metavar="CHIPS", help="All that is in the pot, this round's bets too. For advice."),
    ] = None,
    to_call: Annotated[
        int, Option("--to-call", "--price", metavar="CHIPS", help="What it costs to stay in.")
    ] = 0,
    seat: Annotated[
        int | None,
        Option(
            metavar="N",
            help="The seat to advise: by default the leader, or facing a bet the next one.",
        ),
    ] = None,
    folded: Annotated[
        list[int] | None,
        Option(
            "--folded",
            metavar="N",
            help="A seat that has folded or gone bust; type its cards too. Repeatable. One that is "
            "behind with no cards left is out anyway.",
        ),
    ] = None,
    bets: Annotated[
        int | None,
        Option(
            metavar="N", help="Bets and raises so far this round: by default the fewest that fit."
        ),
    ] = None,
    behind: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Players to act after a check or call, who are taken to owe the same: "
            "by default those before the leader.",
        ),
    ] = None,
    stacks: Annotated[
        str | None,
        Option(
            metavar="CHIPS,...",
            help="Table stakes: what each seat started the hand with. Live seats are taken to have "
            "put in equal amounts, up to their stacks.",
        ),
    ] = None,
    up_card: Annotated[
        str | None, Option(metavar="CARD", help="The up-card, which turns that rule on.")
    ] = None,
    no_bonus: Annotated[
        list[str] | None,
        Option("--no-bonus", metavar="CARD", help="A bonus card that found the stock empty."),
    ] = None,
    preset: options.Preset = None,
    rules_file: options.RulesFile = None,
    players: options.Players = None,
    rule: options.RuleAssignments = None,
    adviser: Annotated[
        str, Option(metavar="BOT", help="The bot to ask where the solver cannot reach.")
    ] = "expert",
    run_outs: Annotated[
        int, Option(metavar="N", help="Deals to sample, unless so many cover every case.")
    ] = 10_000_000,
    seed: options.Seed = 0,
    json: options.Json = False,
    game: games.NoPeekOnly = "no_peek",
) -> None:
    """Give each seat's equity, and advice, for the cards at a real table.

    There is a seat for each hand typed, unless --players adds more.

    Example: nopeek odds Kh 4cAs - --pot 11 --to-call 2
    """
    from nopeek_env.bots.loading import check_adviser
    from nopeek_env.core.files.rules_file import rules_from_options
    from nopeek_env.games.no_peek.rules import Rules
    from nopeek_env.solver.described_table import Description, described_table
    from nopeek_env.solver.odds import advise, equities, odds_json, odds_text

    given = Description(
        hands, folded or (), up_card, no_bonus or (), seat, pot, to_call, bets, behind, stacks
    )
    rules = rules_from_options(Rules, preset, rules_file, players, rule, **given.implied_rules())
    table = described_table(rules, given)
    with hosting_bots():
        check_adviser(adviser)
        found = equities(table, run_outs, seed)
        advice = None if pot is None else advise(table, adviser, seed)
    if json:
        print_json(odds_json(table, found, advice))
    else:
        print_lines(odds_text(table, found, advice))
