"""`nopeek review`: what each decision cost."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nopeek_env.cli import games, options
from nopeek_env.cli.running import hosting_bots, print_json
from nopeek_env.cli.solving import print_lines
from nopeek_env.core.display.page import require_pages
from nopeek_env.core.files.writing import check_output, write_texts


def review(
    source: Annotated[
        str,
        Argument(metavar="HANDS|BOT", help=f"A hand history, or a bot. {options.BOT_HELP}"),
    ],
    preset: options.Preset = None,
    rules_file: options.RulesFile = None,
    players: options.Players = None,
    rule: options.RuleAssignments = None,
    hands: Annotated[
        int | None,
        Option(metavar="N", help="How many: by default a whole history, or 2,000 for a bot."),
    ] = None,
    opponent: Annotated[
        str | None,
        Option(metavar="BOT", help="Who fills a bot's other seats, by default equilibrium."),
    ] = None,
    mistakes: Annotated[
        int, Option(metavar="N", help="The costliest decisions to show, up to 1,000.")
    ] = 5,
    html: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a page too, in a new file or over an earlier review."),
    ] = None,
    seed: options.Seed = 0,
    json: options.Json = False,
    game: games.NoPeekOnly = "no_peek",
) -> None:
    """Price every decision in a hand history, or in hands that a bot plays."""
    from nopeek_env import solver
    from nopeek_env.core.files.rules_file import rules_from_options
    from nopeek_env.games.no_peek.rules import Rules
    from nopeek_env.solver.reviewing import reports

    chosen = preset, rules_file, players, rule or None
    rules = None if chosen == (None,) * len(chosen) else rules_from_options(Rules, *chosen)
    if html:
        require_pages()
        check_output(html, reports.PAGE_MARK)
    with hosting_bots():
        found = solver.review(
            source,
            rules,
            hands=hands,
            opponent=opponent,
            mistakes=mistakes,
            seed=seed,
            progress=True,
        )
    if json:
        print_json(reports.review_json(found))
    else:
        print_lines(reports.review_text(found))
    if html:
        check_output(html, reports.PAGE_MARK)  # Again, as a review takes a while.
        write_texts({html: reports.review_page(found)})
