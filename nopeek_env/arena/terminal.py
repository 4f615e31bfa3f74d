"""Results as tables for a terminal."""

import io
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from nopeek_env.arena import wording
from nopeek_env.arena.game import Game
from nopeek_env.arena.results import MatchResult, Result, Score, TournamentResult
from nopeek_env.render.words import printable

_UNLIMITED = 1000  # A table keeps its own width: a cropped figure would be a wrong one.


def show(result: Result, console: Console | None = None) -> None:
    console = console or Console(width=_UNLIMITED)
    if isinstance(result, MatchResult):
        parts = _match(result)
    else:
        assert isinstance(result, TournamentResult)
        parts = _tournament(result)
    for part in parts:
        console.print(part)


def as_text(result: Result) -> str:
    text = io.StringIO()
    show(result, Console(file=text, width=_UNLIMITED, color_system=None, force_jupyter=False))
    return text.getvalue().rstrip()


def _match(result: MatchResult) -> Iterator[RenderableType]:
    game, (a, b) = result._game, result.bots
    yield _line(f"{a.name} against {b.name}", "bold")
    yield _line(wording.setting(result) + "\n")
    places = wording.decimals([result.ci95])
    table = _table("", game.unit, "95% interval")
    for label, mean, interval in (
        ("luck removed", result.mean, result.ci95),
        ("raw", result.raw_mean, result.raw_ci95),
    ):
        ends = " to ".join(wording.signed(end, places) for end in interval)
        table.add_row(label, wording.figure(mean, interval, places), ends)
    yield table
    yield ""
    yield _styles(game, result.bots)
    yield ""
    if result.winner is None:
        yield _line("Too close to call.")
    else:
        verb = "beats" if result.winner == a.name else "loses to"
        yield _line(f"{a.name} {verb} {b.name}.", "bold")


def _tournament(result: TournamentResult) -> Iterator[RenderableType]:
    board = result.leaderboard
    yield _line(wording.seating_title(result), "bold")
    yield _line(wording.setting(result) + "\n")
    places = wording.decimals(standing.ci95 for standing in board)
    table = _table("place", "bot", result._game.unit, "raw", left=2)
    for each in board:
        table.add_row(
            wording.place_range(each),
            _line(each.name),
            wording.figure(each.mean, each.ci95, places),
            wording.figure(each.raw_mean, each.raw_ci95, places),
        )
    yield table
    ties = wording.ties(result)
    verdict = f"Statistical ties: {'; '.join(ties)}." if ties else "There are no statistical ties."
    yield ""
    yield _line(f"± is a 95% interval. {verdict}")

    yield _line("\nHead to head", "bold")
    yield _line(wording.head_to_head_meaning(result) + "\n")
    # Columns go by number, as names can be long paths.
    table = _table("", *(f"#{each.place}" for each in board))
    for each in board:
        row = (result.head_to_head[each.name].get(other.name) for other in board)
        cells = (wording.figure(cell.mean, cell.ci95, places) if cell else "" for cell in row)
        table.add_row(_line(f"#{each.place} {each.name}"), *cells)
    yield table
    yield _line("\nStyle\n", "bold")
    yield _styles(result._game, board)


def _styles(game: Game, scores: Sequence[Score]) -> Table:
    any_faults = any(score.faults for score in scores)
    table = _table("bot", *(style.name for style in game.styles), *["faults"] * any_faults)
    for score in scores:
        shares = (style.figure(score.style[style.name]) for style in game.styles)
        table.add_row(_line(score.name), *shares, *[f"{score.faults:,}"] * any_faults)
    return table


def _table(*headings: str, left: int = 1) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="left" if index < left else "right")
    return table


def _line(text: str, style: str = "") -> Text:
    """Never markup or escape codes, whatever a bot is called. Blank lines at the ends stay."""
    body = text.strip("\n")
    before, _, after = text.partition(body) if body else ("", "", "")
    return Text(before + printable(body) + after, style)
