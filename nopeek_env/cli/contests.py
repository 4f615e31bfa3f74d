"""`nopeek match`, `tournament`, `ladder` and `freezeout`."""

import contextlib
import dataclasses
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from nopeek_env.cli.options import BOT_HELP, Game, Json, NoPeekFlags, RulesFlags, Seed, game_name
from nopeek_env.cli.running import hosting_bots, show
from nopeek_env.core.display.page import require_pages
from nopeek_env.core.files.rules_file import read_rules_file
from nopeek_env.core.files.writing import write_texts
from nopeek_env.games import DEFAULT_GAME

if TYPE_CHECKING:
    from nopeek_env.arena.results.base import Ranking

Bots = Annotated[list[str], Argument(metavar="BOT...", help=BOT_HELP)]


@dataclasses.dataclass
class LengthFlags:
    hands: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Hands to play in all: by default 10,000 in a match, and 5,000 for "
            "each bot in a tournament. It is rounded up to whole rotations, and at least two.",
        ),
    ] = None
    precision: Annotated[
        float | None,
        Option(
            metavar="X",
            help="Play until each 95% interval is within ± X, and at least 1,000 deals and 50 "
            "rotations. --hands is then a cap.",
        ),
    ] = None


@dataclasses.dataclass
class PlayFlags:
    """The arena takes each under the same name."""

    workers: Annotated[
        int,
        Option(
            metavar="N", help="Processes to play in, up to 256. 0 plays in this one, for debugging."
        ),
    ] = 1
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers.")
    ] = None
    on_fault: Annotated[
        str,
        Option(
            metavar="stop|fold",
            help="If a bot raises, plays illegally or hangs: stop, or check or fold for it and "
            "count the fault.",
        ),
    ] = "stop"
    timeout: Annotated[
        float,
        Option(metavar="SECONDS", help="The longest that one call to a bot may take, or inf."),
    ] = 20


@dataclasses.dataclass
class RunFlags(PlayFlags):
    seed: Seed = 0
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="A new or empty folder for the results. Run again to resume."),
    ] = None
    save_hands: Annotated[
        Path | None, Option(metavar="FILE", help="Write every hand to a new JSON Lines file.")
    ] = None


@dataclasses.dataclass
class ReportFlags:
    csv: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Write the results as CSV, in a new file or over earlier results."
        ),
    ] = None
    html: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Write a report with plots, in a new file or over an earlier one."
        ),
    ] = None

    def check(self, out: Path | None = None, save_hands: Path | None = None) -> None:
        from nopeek_env.arena.contests import check_destinations

        if self.html:
            require_pages()
        check_destinations(out, save_hands, self.csv, self.html)

    def show_and_write(self, result: "Ranking", json: bool) -> None:
        """The result is printed even if a file cannot be written."""
        try:
            self.check()  # Again, as play takes a while.
            texts = {self.csv: result.to_csv()} if self.csv else {}
            write_texts(texts | ({self.html: result.to_html()} if self.html else {}))
        finally:
            show(json, result.as_dict(), result)


@dataclasses.dataclass
class FreezeoutFlags(NoPeekFlags):
    preset: Annotated[
        str | None, Option(metavar="NAME", help="table_stakes, or another with --rule stack=N.")
    ] = None
    players: Annotated[
        int | None, Option(metavar="N", help="Seats at the table: by default, one for each bot.")
    ] = None


def match(
    a: Annotated[str, Argument(metavar="A", help=BOT_HELP)],
    b: Annotated[str, Argument(metavar="B", help="The bot in the other seats.")],
    *,
    length: LengthFlags,
    game: Game = DEFAULT_GAME,
    rules: RulesFlags,
    run: RunFlags,
    json: Json = False,
) -> None:
    """Play bot A in each seat in turn, with bot B in the rest."""
    from nopeek_env import arena

    played = rules.for_contest(game)
    with _playing(run.out):
        result = arena.match(a, b, played, progress=True, **vars(length), **vars(run))
    show(json, result.as_dict(), result)


def tournament(
    bots: Bots,
    *,
    length: LengthFlags,
    game: Game = DEFAULT_GAME,
    rules: RulesFlags,
    run: RunFlags,
    reports: ReportFlags,
    json: Json = False,
) -> None:
    """Rank bots: a round robin at two seats, or mixed tables at more."""
    from nopeek_env import arena

    played = rules.for_contest(game)
    reports.check(run.out, run.save_hands)
    with _playing(run.out):
        result = arena.tournament(bots, played, progress=True, **vars(length), **vars(run))
    reports.show_and_write(result, json)


def ladder(
    folder: Annotated[Path, Argument(metavar="DIR", help="A ladder, or a new or empty folder.")],
    bots: Annotated[list[str] | None, Argument(metavar="[BOT]...", help=BOT_HELP)] = None,
    *,
    hands: Annotated[
        int | None,
        Option(metavar="N", help="Hands for each pairing; by default 10,000. More extends them."),
    ] = None,
    drop: Annotated[
        list[str] | None, Option(metavar="NAME", help="Remove a bot and its results. Repeatable.")
    ] = None,
    replay: Annotated[
        bool, Option("--replay", help="Play afresh the pairings of every bot that has changed.")
    ] = False,
    game: Annotated[str | None, Option(metavar="NAME", help="no_peek or golf.")] = None,
    rules: RulesFlags,
    seed: Annotated[
        int | None, Option(metavar="N", help="Fixes a new ladder's deals; by default 0.")
    ] = None,
    play: PlayFlags,
    reports: ReportFlags,
    json: Json = False,
) -> None:
    """Add bots to a stored table of pairings, and rate them all.

    The first command sets the game, the rules and the seed. With no bots, it prints the ratings.
    """
    from nopeek_env.arena import ladders

    played = ladders.rules_of(folder)
    usual_game = played.game if played else DEFAULT_GAME
    game = usual_game if game is None else game_name(game)
    if not played or game != usual_game or rules.are_given:
        played = rules.for_contest(game)
    reports.check(folder)
    with _playing(folder):
        result = ladders.ladder(
            folder,
            bots or (),
            played,
            drop=drop or (),
            replay=replay,
            hands=hands,
            seed=seed,
            progress=True,
            **vars(play),
        )
    reports.show_and_write(result, json)


def freezeout(
    bots: Bots,
    *,
    games: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Freeze-outs: 1,000 by default, rounded up to two or more whole rotations. "
            "With --precision, the maximum.",
        ),
    ] = None,
    precision: Annotated[
        float | None, Option(metavar="X", help="Play until each share of wins is within ± X.")
    ] = None,
    ante_doubles_every: Annotated[
        int, Option(metavar="N", help="Hands between rises of the ante. With 0 it never rises.")
    ] = 10,
    hands: Annotated[
        int, Option(metavar="N", help="End a game after N hands, and rank by chips.")
    ] = 1000,
    rules: FreezeoutFlags,
    run: RunFlags,
    json: Json = False,
) -> None:
    """Play freeze-outs to the last chip, and give each bot's share of wins."""
    from nopeek_env.arena import contests
    from nopeek_env.games.no_peek.rules import Rules

    in_file = read_rules_file(rules.rules_file, Rules) if rules.rules_file else {}
    rules.preset = rules.preset or str(in_file.get("preset", contests.FREEZEOUT_PRESET))
    seats = contests.freezeout_rules(rules.preset, len(bots)).num_players
    played = rules.no_peek(num_players=seats)
    with _playing(run.out):
        result = contests.freezeout(
            bots,
            played,
            games=games,
            hands=hands,
            ante_doubles_every=ante_doubles_every,
            precision=precision,
            progress=True,
            **vars(run),
        )
    show(json, result.as_dict(), result)


@contextlib.contextmanager
def _playing(out: Path | None) -> Iterator[None]:
    try:
        with hosting_bots():
            yield
    except KeyboardInterrupt:
        advice = "run the same command to resume" if out else "with --out DIR a run can resume"
        print(f"interrupted: {advice}", file=sys.stderr)
        raise Exit(130) from None
