"""`nopeek solve`, `exploit`, `odds` and `review`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nopeek_env.cli.options import BOT_HELP, Json, NoPeekFlags, Seed
from nopeek_env.cli.running import hosting_bots, show
from nopeek_env.core.display.page import require_pages
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.writing import check_output, write_texts


def solve(
    *,
    rules: NoPeekFlags,
    stacks: Annotated[
        str | None,
        Option(metavar="CHIPS,...", help="With a stack: what each seat starts with."),
    ] = None,
    seed: Annotated[int, Option(hidden=True)] = 0,  # Nothing is sampled, but scripts pass it.
    json: Json = False,
) -> None:
    """Solve a small game exactly, at any table size. Try --preset mini or mini_three."""
    from nopeek_env.solver import reports
    from nopeek_env.solver.described_table import read_chips
    from nopeek_env.solver.exact.solving import solve_openings

    openings = solve_openings(rules.no_peek(), read_chips("--stacks", stacks), progress=True)
    show(json, reports.solution_json(openings), *reports.solution_text(openings))


def exploit(
    bot: Annotated[str, Argument(metavar="BOT", help=BOT_HELP)],
    *,
    rules: NoPeekFlags,
    exact: Annotated[
        bool | None,
        Option(
            "--exact/--sample",
            help="Refuse to sample, or always sample. By default it is exact where it can be.",
            show_default=False,
        ),
    ] = None,
    mistakes: Annotated[
        int, Option(metavar="N", help="The costliest mistakes or habits to list, up to 1,000.")
    ] = 5,
    deals: Annotated[
        int | None,
        Option(metavar="N", help="If sampled: deals to fit on, by default 80,000. More find more."),
    ] = None,
    real_deals: Annotated[
        int | None,
        Option(
            metavar="N",
            help="How many of those the bot plays itself; a model of it plays the rest. "
            "By default all, or a twentieth for a bot with a value network.",
        ),
    ] = None,
    hands: Annotated[
        int | None,
        Option(
            metavar="N",
            help="If sampled: fresh hands to score it on. "
            "By default up to 100,000, and fewer where a value network plays.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Sample, and keep the response as a bot in this new folder."),
    ] = None,
    upper: Annotated[
        bool,
        Option("--upper", help="Give an upper bound. Add --exact or --sample for a lower one."),
    ] = False,
    paths: Annotated[
        int | None,
        Option(
            metavar="N",
            help="With --upper: deals to sample; by default 3,000, or fewer if they are slow.",
        ),
    ] = None,
    network: Annotated[
        Path | None,
        Option(metavar="FILE", help="A value network for the bounds, in place of the shipped one."),
    ] = None,
    workers: Annotated[
        int,
        Option(
            metavar="N", help="Processes to play in, up to 256. 0 plays in this one, for debugging."
        ),
    ] = 1,
    timeout: Annotated[
        float,
        Option(metavar="SECONDS", help="The longest that one call to a bot may take, or inf."),
    ] = 20,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Measure what a best response wins from a table of one bot."""
    from nopeek_env.solver import reports
    from nopeek_env.solver.exploitability import exploiting
    from nopeek_env.solver.exploitability.upper_bound import upper_bound

    played = rules.no_peek()
    if not upper and paths is not None:
        raise InputError("--paths is for an upper bound: add --upper")
    heading = {"bot": bot, **reports.heading(played)}
    facts, lines = dict[str, object](), list[object]()
    with hosting_bots():
        if not upper or any(each is not None for each in (exact, deals, real_deals, hands, out)):
            found = exploiting.exploit(
                bot,
                played,
                exact=exact,
                mistakes=mistakes,
                deals=deals,
                real_deals=real_deals,
                hands=hands,
                out=out,
                network=network,
                workers=workers,
                timeout=timeout,
                seed=seed,
                progress=True,
            )
            facts |= reports.exploit_json(found, played) | heading
            lines += reports.exploit_text(found, bot, played)
        if upper:
            bound = upper_bound(
                bot,
                played,
                paths=paths,
                network=network,
                workers=workers,
                timeout=timeout,
                seed=seed,
                progress=True,
            )
            facts |= vars(bound) | heading
            lines += reports.upper_bound_text(bound, bot, played)
    show(json, facts, *lines)


def odds(
    hands: Annotated[
        list[str],
        Argument(
            metavar="CARDS...",
            help="What each seat shows, clockwise from seat 0: Kh9d or 'Kh 9d', or - for nothing.",
        ),
    ],
    *,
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
        Option(metavar="CARD", help="A bonus card that found the stock empty."),
    ] = None,
    rules: NoPeekFlags,
    adviser: Annotated[
        str, Option(metavar="BOT", help="The bot to ask where the solver cannot reach.")
    ] = "expert",
    run_outs: Annotated[
        int, Option(metavar="N", help="Deals to sample, unless so many cover every case.")
    ] = 10_000_000,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Give each seat's equity, and advice, for the cards at a real table.

    There is a seat for each hand typed, unless --players adds more.

    Example: nopeek odds Kh 4cAs - --pot 11 --to-call 2
    """
    from nopeek_env.bots.loading import check_adviser
    from nopeek_env.solver.described_table import Description, described_table
    from nopeek_env.solver.odds import advise, equities, odds_json, odds_text

    given = Description(
        hands, folded or (), up_card, no_bonus or (), seat, pot, to_call, bets, behind, stacks
    )
    table = described_table(rules.no_peek(**given.implied_rules()), given)
    with hosting_bots():
        check_adviser(adviser)
        found = equities(table, run_outs, seed)
        advice = None if pot is None else advise(table, adviser, seed)
    show(json, odds_json(table, found, advice), *odds_text(table, found, advice))


def review(
    source: Annotated[
        str,
        Argument(metavar="HANDS|BOT", help=f"A hand history, or a bot. {BOT_HELP}"),
    ],
    *,
    rules: NoPeekFlags,
    hands: Annotated[
        int | None,
        Option(metavar="N", help="How many: by default a whole history, or 2,000 for a bot."),
    ] = None,
    opponent: Annotated[
        str | None,
        Option(metavar="BOT", help="Who fills a bot's other seats, by default equilibrium."),
    ] = None,
    player: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Whose mistakes to list: by default the bot's, or everybody's in a history.",
        ),
    ] = None,
    mistakes: Annotated[
        int, Option(metavar="N", help="The costliest decisions to play out and show, up to 1,000.")
    ] = 5,
    network: Annotated[
        Path | None,
        Option(metavar="FILE", help="A value network of your own, such as an expert.npz."),
    ] = None,
    html: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a page too, in a new file or over an earlier review."),
    ] = None,
    workers: Annotated[
        int,
        Option(metavar="N", help="Processes for a bot to play in. 0 plays in this one."),
    ] = 1,
    timeout: Annotated[
        float,
        Option(metavar="SECONDS", help="The longest that one call to a bot may take, or inf."),
    ] = 20,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Give the cost of every decision in a hand history, or in hands that a bot plays."""
    from nopeek_env import solver
    from nopeek_env.solver.reviewing import reports

    played = rules.no_peek() if rules.are_given else None
    if html:
        require_pages()
        check_output(html, reports.PAGE_MARK)
    with hosting_bots():
        found = solver.review(
            source,
            played,
            hands=hands,
            opponent=opponent,
            player=player,
            mistakes=mistakes,
            network=network,
            seed=seed,
            workers=workers,
            timeout=timeout,
            progress=True,
        )
    show(json, reports.review_json(found), *reports.review_text(found))
    if html:
        check_output(html, reports.PAGE_MARK)  # Again, as a review takes a while.
        write_texts({html: reports.review_page(found)})
