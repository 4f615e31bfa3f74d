"""`nopeek match`, `tournament`, `ladder`, `freezeout` and `check`."""

import contextlib
import dataclasses
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
_FIELD_HELP = f"{BOT_HELP} A folder of entries stands for every bot in it."
Field = Annotated[list[str], Argument(metavar="BOT...", help=_FIELD_HELP)]
SOME_FAILED = 1  # An exit status. A command that could not do its work gives 2.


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
class HostFlags:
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
    timeout: Annotated[
        float | None,
        Option(metavar="SECONDS", help="The longest that one call to a bot may take: 20, or inf."),
    ] = None
    budget: Annotated[
        float | None,
        Option(metavar="SECONDS", help="The most CPU time that a bot's mean decision may take."),
    ] = None

    @property
    def given(self) -> dict[str, Any]:
        """The rest have their defaults, or a ladder's own values."""
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclasses.dataclass
class PlayFlags(HostFlags):
    on_fault: Annotated[
        str | None,
        Option(
            metavar="stop|fold",
            help="If a bot raises, plays illegally, hangs or goes over budget: stop, or check or "
            "fold for it and count the fault. By default stop, or fold with a folder of entries.",
        ),
    ] = None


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

    def show_and_write(
        self, result: "Ranking", json: bool, reviews: Callable[[], dict[str, str]] = dict
    ) -> None:
        """The result is printed even if a file cannot be written."""
        try:
            sections = reviews()
            self.check()  # Again, as play takes a while.
            texts = {self.csv: result.to_csv()} if self.csv else {}
            write_texts(texts | ({self.html: result.to_html(sections)} if self.html else {}))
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
        result = arena.match(a, b, played, progress=True, **vars(length), **run.given)
    show(json, result.as_dict(), result)


def tournament(
    bots: Field,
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
        result = arena.tournament(bots, played, progress=True, **vars(length), **run.given)
    reports.show_and_write(result, json)
    if result.left_out:
        raise Exit(SOME_FAILED)


def ladder(
    folder: Annotated[Path, Argument(metavar="DIR", help="A ladder, or a new or empty folder.")],
    bots: Annotated[list[str] | None, Argument(metavar="[BOT]...", help=_FIELD_HELP)] = None,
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
    save_hands: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write the hands of --pairing, or of the bots given, to a new file.",
        ),
    ] = None,
    pairing: Annotated[
        tuple[str, str] | None,
        Option(metavar="A B", help="For --save-hands. If they have played, they play again."),
    ] = None,
    reports: ReportFlags,
    review: Annotated[
        int | None,
        Option(
            metavar="HANDS", help="Play each bot for so many hands, and add its review to --html."
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Add bots to a stored table of pairings, and rate them all.

    The first command sets the game, the rules and the seed. The ladder also keeps --timeout,
    --budget and --on-fault. With no bots, it prints the ratings and runs none.
    """
    from nopeek_env.arena import ladders
    from nopeek_env.bots.specs import holds_entries

    played = ladders.rules_of(folder)
    usual_game = played.game if played else DEFAULT_GAME
    game = usual_game if game is None else game_name(game)
    if not played or game != usual_game or rules.are_given:
        played = rules.for_contest(game)
    reports.check(folder, save_hands)
    if review is not None:
        from nopeek_env.solver.reviewing import ladder_reviews

        ladder_reviews.check_request(played, review, reports.html)

    def reviews() -> dict[str, str]:
        if review is None:
            return {}
        with _playing(folder):
            return ladder_reviews.sections(folder, review, play.workers, play.scheduler)

    with _playing(folder):
        result = ladders.ladder(
            folder,
            bots or (),
            played,
            drop=drop or (),
            replay=replay,
            hands=hands,
            seed=seed,
            save_hands=save_hands,
            pairing=pairing,
            progress=True,
            **play.given,
        )
    reports.show_and_write(result, json, reviews)
    if result.left_out and any(map(holds_entries, bots or ())):
        raise Exit(SOME_FAILED)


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
            **run.given,
        )
    show(json, result.as_dict(), result)


def check(
    bots: Field,
    *,
    hands: Annotated[int, Option(metavar="N", help="Hands for each bot.")] = 300,
    game: Game = DEFAULT_GAME,
    rules: RulesFlags,
    seed: Seed = 0,
    host: HostFlags,
    json: Json = False,
) -> None:
    """Load each bot and play a few hands, to say what is wrong with it and how fast it is."""
    from nopeek_env import arena

    played = rules.for_contest(game)
    with hosting_bots():
        result = arena.check(bots, played, hands=hands, seed=seed, progress=True, **host.given)
    show(json, result.as_dict(), str(result))
    if not result.passed:
        raise Exit(SOME_FAILED)


@contextlib.contextmanager
def _playing(out: Path | None) -> Iterator[None]:
    try:
        with hosting_bots():
            yield
    except KeyboardInterrupt:
        advice = "run the same command to resume" if out else "with --out DIR a run can resume"
        print(f"interrupted: {advice}", file=sys.stderr)
        raise Exit(130) from None
