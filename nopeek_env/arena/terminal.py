"""Results as tables for a terminal."""

import io
import math
import shutil
from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from nopeek_env.arena import wording
from nopeek_env.arena.game import Game
from nopeek_env.arena.results import MatchResult, Result, Score, TournamentResult
from nopeek_env.core import figures
from nopeek_env.core.words import printable

_UNLIMITED = 1000  # A table keeps its own width: a cropped figure would be a wrong one.
_PAGE_WIDTH = 100  # Where there is no terminal.
_GAP = 3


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
    places = figures.decimals([result.ci95])
    table = _table("", game.unit, "95% interval")
    for label, mean, interval in (
        ("luck removed", result.mean, result.ci95),
        ("raw", result.raw_mean, result.raw_ci95),
    ):
        ends = " to ".join(figures.signed(end, places) for end in interval)
        table.add_row(label, figures.figure(mean, interval, places), ends)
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
    places = figures.decimals(standing.ci95 for standing in board)
    table = _table("place", "bot", result._game.unit, "raw", left=2)
    for each in board:
        table.add_row(
            wording.place_range(each),
            _line(each.name),
            figures.figure(each.mean, each.ci95, places),
            figures.figure(each.raw_mean, each.raw_ci95, places),
        )
    yield table
    ties = wording.ties(result)
    verdict = f"Statistical ties: {'; '.join(ties)}." if ties else "There are no statistical ties."
    yield ""
    yield _line(f"± is a 95% interval. {verdict}")

    yield _line("\nHead to head", "bold")
    yield _line(wording.head_to_head_meaning(result) + "\n")
    for part in _head_to_head(result, places):
        yield part
        yield ""
    yield _line("Style\n", "bold")
    yield _styles(result._game, board)


def _head_to_head(result: TournamentResult, places: int) -> Iterator[Table]:
    """The matrix, in as many parts as it takes to fit the terminal."""
    names = [each.name for each in result.leaderboard]
    cell_texts = {
        (name, other): figures.figure(cell.mean, cell.ci95, places)
        for name, row in result.head_to_head.items()
        for other, cell in row.items()
    }
    cell_width = max(map(len, cell_texts.values()))
    labels = headings = [printable(name) for name in names]
    if max(map(cell_len, labels)) > cell_width:  # Names can be long paths.
        headings = [f"#{place}" for place in range(1, len(names) + 1)]
        labels = [f"{heading} {label}" for heading, label in zip(headings, labels, strict=True)]
    room = shutil.get_terminal_size((_PAGE_WIDTH, 0)).columns - max(map(cell_len, labels))
    parts = math.ceil(len(names) / max(1, room // (cell_width + _GAP)))
    size = math.ceil(len(names) / parts)
    for start in range(0, len(names), size):
        table = _table("", *headings[start : start + size])
        for name, label in zip(names, labels, strict=True):
            cells = (cell_texts.get((name, other), "") for other in names[start : start + size])
            table.add_row(_line(label), *cells)
        yield table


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
        table.add_column(_line(heading), justify="left" if index < left else "right")
    return table


def _line(text: str, style: str = "") -> Text:
    """Never markup or escape codes, whatever a bot is called. Blank lines at the ends stay."""
    body = text.strip("\n")
    before, _, after = text.partition(body) if body else ("", "", "")
    return Text(before + printable(body) + after, style)
