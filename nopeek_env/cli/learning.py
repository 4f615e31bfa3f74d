"""`nopeek runs` and `nopeek dataset`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nopeek_env.cli.contests import PlayFlags
from nopeek_env.cli.options import BOT_HELP, Game, Json, RulesFlags, Seed
from nopeek_env.cli.running import hosting_bots, show
from nopeek_env.games import DEFAULT_GAME


def runs(
    folders: Annotated[
        list[str], Argument(metavar="DIR...", help="Training runs, each of one or more seeds.")
    ],
    *,
    opponent: Annotated[
        str | None,
        Option(metavar="BOT", help="In the other seats: by default equity, or Golf's heuristic."),
    ] = None,
    hands: Annotated[int, Option(metavar="N", help="Hands for each seed's policy.")] = 12_000,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the curves together, as .png, .svg or .pdf.")
    ] = None,
    seed: Seed = 0,
    play: PlayFlags,
    json: Json = False,
) -> None:
    """Compare the trainer's settings, with intervals that count both seeds and cards."""
    from nopeek_env import arena
    from nopeek_env.arena.results import curves

    if plot:
        curves.check_picture(plot)
    with hosting_bots():
        found = arena.compare_runs(
            folders, opponent=opponent, hands=hands, seed=seed, progress=True, **play.given
        )
    try:
        if plot:
            curves.plot(folders, plot)
    finally:
        show(json, found.as_dict(), str(found))


def dataset(
    source: Annotated[
        list[str],
        Argument(metavar="HANDS.jsonl | BOT...", help=f"A history, or bots to play. {BOT_HELP}"),
    ],
    *,
    out: Annotated[Path, Option(metavar="FILE", help="A new Parquet file.")],
    hands: Annotated[
        int | None,
        Option(metavar="N", help="Hands to play, by default 10,000; or the most of a history's."),
    ] = None,
    observation: Annotated[
        str, Option(metavar="NAME", help="cards, features or compact.")
    ] = "cards",
    teacher: Annotated[
        str | None, Option(metavar="BOT", help="Add this bot's action values, such as expert's.")
    ] = None,
    game: Game = DEFAULT_GAME,
    rules: RulesFlags,
    seed: Seed = 0,
    play: PlayFlags,
    json: Json = False,
) -> None:
    """Write decisions as Parquet, a row each, from a history or from bots at play."""
    from nopeek_env import arena

    played = rules.for_contest(game) if rules.are_given or game != DEFAULT_GAME else None
    with hosting_bots():
        written = arena.dataset(
            source,
            out,
            played,
            observation=observation,
            teacher=teacher,
            hands=hands,
            seed=seed,
            progress=True,
            **play.given,
        )
    words = f"Wrote {written.rows:,} decisions from {written.hands:,} hands to {out}"
    show(json, {"out": str(out)} | written._asdict(), words)
