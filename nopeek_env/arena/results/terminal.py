"""Results as text for a terminal."""

import io
import math
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from nopeek_env.arena.results.board import Board, sign_of, spread_of
from nopeek_env.arena.results.scores import Estimate, Score, SeatScore
from nopeek_env.core.display import figures
from nopeek_env.core.display.terminal import for_stdout
from nopeek_env.core.display.words import printable
from nopeek_env.core.match_tables import Scoring

_UNLIMITED = 1000  # A table keeps its own width: a cropped figure would be a wrong one.
_PAGE_WIDTH = 100  # Where there is no terminal.
_NAME_WIDTH = 32  # A longer name goes on in the next line.
_GAP = 3
_MARKS = {1: ("+", "blue"), 0: (".", "dim"), -1: ("-", "dark_orange")}


def show(result: object) -> None:
    Console(width=_UNLIMITED).print(result)


def as_text(result: object) -> str:
    text = io.StringIO()
    Console(file=text, width=_UNLIMITED, color_system=None, force_jupyter=False).print(result)
    return for_stdout(text.getvalue().rstrip())


def match(
    setting: str, scoring: Scoring, bots: tuple[Score, Score], by_seat: Sequence[SeatScore]
) -> Iterator[RenderableType]:
    a, b = bots
    yield from (paragraph(f"{a.name} against {b.name}", "bold"), paragraph(setting), "")
    decimals = figures.decimals([a.ci95])
    rows = []
    for label, mean, ci95 in ("luck removed", a.mean, a.ci95), ("raw", a.raw_mean, a.raw_ci95):
        ends = " to ".join(figures.signed(end, decimals) for end in ci95)
        rows.append((label, figures.figure(mean, ci95, decimals), ends))
    yield from (table(("", scoring.unit, "95% interval"), rows), "")
    if by_seat:
        rows = [
            (
                str(each.seat),
                figures.figure(each.mean, each.ci95, decimals),
                figures.figure(each.raw_mean, each.raw_ci95, decimals),
            )
            for each in by_seat
        ]
        yield from (table(("seat", "luck removed", "raw"), rows), "")
    yield from (_styles(scoring, bots), "")
    verb = {1: "beats", 0: None, -1: "loses to"}[sign_of(Estimate(a.mean, a.ci95))]
    yield paragraph(f"{a.name} {verb} {b.name}." if verb else "Too close to call.", "bold")


def ranking(board: Board) -> Iterator[RenderableType]:
    yield from (paragraph(board.title, "bold"), paragraph(board.setting), "")
    if len(board.rows) > 1:
        decimals = board.decimals
        rows = [
            (
                row.place,
                row.name,
                *(_figure(each, decimals) for each in row.estimates),
                *row.extras.values(),
            )
            for row in board.rows
        ]
        yield table(("place", "bot", *board.headings, *board.rows[0].extras), rows, left=2)
        yield from ("", paragraph(board.notes), "", paragraph("Head to head", "bold"))
        yield from _matrix(board) if board.has_figures else _heat_map(board)
    if board.styled:
        yield from (paragraph("Style", "bold"), "", _styles(board.scoring, board.styled), "")
    yield paragraph(board.verdict, "bold")


def _matrix(board: Board) -> Iterator[RenderableType]:
    yield from (paragraph(board.cell_meaning), "")
    names, decimals = [row.name for row in board.rows], board.decimals
    cells = [
        [_figure(board.head_to_head[name].get(other), decimals) for other in names]
        for name in names
    ]
    width = max(len(cell) for row in cells for cell in row)
    labels = headings = names
    if max(map(cell_len, names)) > width:  # Names can be long paths.
        headings = [f"#{place}" for place in range(1, len(names) + 1)]
        labels = [f"{heading} {name}" for heading, name in zip(headings, names, strict=True)]
    for part in _parts(len(names), width + _GAP, min(max(map(cell_len, labels)), _NAME_WIDTH)):
        rows = [(label, *row[part]) for label, row in zip(labels, cells, strict=True)]
        yield from (table(("", *headings[part]), rows), "")


def _heat_map(board: Board) -> Iterator[RenderableType]:
    key = "+ is ahead, - is behind, and . is too close to call. Read a column's number downwards."
    yield from (paragraph(f"{board.cell_meaning} {key}"), "")
    names = [row.name for row in board.rows]
    numbers = [f"{place:{len(str(len(names)))}}" for place in range(1, len(names) + 1)]
    labels = [f"{number} {printable(name)}" for number, name in zip(numbers, names, strict=True)]
    indent = min(max(map(cell_len, labels)), _NAME_WIDTH) + 1
    # Names may differ anywhere, so none is cut.
    wrapper = textwrap.TextWrapper(indent - 1, subsequent_indent="    ", break_on_hyphens=False)
    for part in _parts(len(names), 1, indent):
        for digits in zip(*numbers[part], strict=True):
            yield Text(" " * indent + "".join(digits))
        for name, label in zip(names, labels, strict=True):
            cells = (board.head_to_head[name].get(other) for other in names[part])
            marks = (_MARKS[sign_of(cell)] if cell else " " for cell in cells)
            *above, last = wrapper.wrap(label)
            yield from map(Text, above)
            yield Text.assemble(last, " " * (indent - cell_len(last)), *marks)
        yield ""


def _parts(count: int, width: int, indent: int) -> list[slice]:
    """Split columns evenly, into as many parts as it takes to fit the terminal."""
    size = math.ceil(count / math.ceil(count / max(1, (_page_width() - indent) // width)))
    return [slice(start, start + size) for start in range(0, count, size)]


def _styles(scoring: Scoring, scores: Sequence[Score]) -> Table:
    any_faults = any(score.faults for score in scores)
    rows = [
        (
            score.name,
            *(style.figure(score.style[style.name]) for style in scoring.styles),
            *[f"{score.faults:,}"] * any_faults,
        )
        for score in scores
    ]
    return table(("bot", *(each.name for each in scoring.styles), *["faults"] * any_faults), rows)


def _figure(cell: Estimate | None, decimals: int) -> str:
    return f"{figures.signed(cell.mean, decimals)} {spread_of(cell, decimals)}" if cell else ""


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> Table:
    """Never markup or escape codes, whatever a bot is called."""
    lines = box.SIMPLE_HEAD if for_stdout("─") == "─" else box.MARKDOWN
    built = Table(box=lines, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        built.add_column(
            Text(printable(heading)),
            justify="left" if index < left else "right",
            max_width=_NAME_WIDTH if index < left else None,
            overflow="fold",
        )
    for row in rows:
        built.add_row(*(Text(for_stdout(printable(cell))) for cell in row))
    return built


def paragraph(text: str, style: str = "") -> Text:
    return Text(textwrap.fill(printable(text), _page_width(), break_on_hyphens=False), style)


def _page_width() -> int:
    return max(40, shutil.get_terminal_size((_PAGE_WIDTH, 0)).columns)
