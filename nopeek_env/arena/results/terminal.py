"""A match or a leaderboard, as lines for a terminal."""

import math
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from nopeek_env.arena.job import scoring_of
from nopeek_env.arena.results.leaderboard import TIME, Leaderboard, time_taken
from nopeek_env.arena.results.scores import BotScore, Estimate, SeatScore
from nopeek_env.bots.conduct import Fault
from nopeek_env.core.display import figures
from nopeek_env.core.display.terminal import table
from nopeek_env.core.display.words import printable
from nopeek_env.core.rules import BaseRules

_PAGE_WIDTH = 100  # Where there is no terminal.
_NAME_WIDTH = 32  # A longer name goes on in the next line.
_GAP = 3
_BLANK = Text()
_MARKS = {1: ("+", "blue"), 0: (".", "dim"), -1: ("-", "dark_orange")}


def match(
    setting: str,
    rules: BaseRules,
    bots: tuple[BotScore, BotScore],
    by_seat: Sequence[SeatScore],
    evidence: Sequence[Fault],
) -> Iterator[Text]:
    a, b = bots
    yield from (_paragraph(f"{a.name} against {b.name}", "bold"), _paragraph(setting), _BLANK)
    decimals = figures.decimals([a.ci95])
    rows = [
        (label, figures.figure(mean, ci95, decimals), figures.ends(ci95, decimals))
        for label, mean, ci95 in (("luck removed", a.mean, a.ci95), ("raw", a.raw_mean, a.raw_ci95))
    ]
    yield _table(("", scoring_of(rules).unit, "95% interval"), rows)
    if by_seat:
        rows = [
            (
                str(each.seat),
                figures.figure(each.mean, each.ci95, decimals),
                figures.figure(each.raw_mean, each.raw_ci95, decimals),
            )
            for each in by_seat
        ]
        yield _table(("seat", "luck removed", "raw"), rows)
    yield _styles(rules, bots, with_time=True)
    yield from _faults(evidence)
    verb = {1: "beats", 0: None, -1: "loses to"}[figures.sign(a.ci95)]
    yield _paragraph(f"{a.name} {verb} {b.name}." if verb else "Too close to call.", "bold")


def leaderboard(board: Leaderboard) -> Iterator[Text]:
    yield from (_paragraph(board.title, "bold"), _paragraph(board.setting), _BLANK)
    if len(board.rows) > 1:
        decimals = board.decimals
        rows = [
            (row.place, row.name, *(_written(cell, decimals) for cell in board.cells(row).values()))
            for row in board.rows
        ]
        yield _table(("place", "bot", *board.cells(board.rows[0])), rows, left=2)
        yield from (_paragraph(board.notes), _BLANK)
    if len(board.head_to_head) > 1:
        yield _paragraph("Head to head", "bold")
        yield from _heat_map(board) if board.is_crowded else _matrix(board)
    if board.styled:
        yield from (_paragraph("Style", "bold"), _BLANK, _styles(board.rules, board.styled))
    yield from _faults(board.evidence)
    yield from _listing("Left out", [f"{each.name}: {each.reason}" for each in board.left_out])
    yield _paragraph(board.verdict, "bold")


def _faults(evidence: Sequence[Fault]) -> Iterator[Text]:
    firsts: dict[tuple[str, str], Fault] = {}
    for fault in evidence:
        firsts.setdefault((fault.bot, fault.kind), fault)
    lines = [f"{each.bot} {each.reason}" for each in firsts.values()]
    return _listing("The first fault of each kind (--json has positions and recipes)", lines)


def _listing(heading: str, lines: Sequence[str]) -> Iterator[Text]:
    if lines:
        yield _paragraph(heading, "bold")
        yield from (_paragraph(line, indent="    ") for line in lines)
        yield _BLANK


def _matrix(board: Leaderboard) -> Iterator[Text]:
    yield from (_paragraph(board.cell_meaning), _BLANK)
    names, decimals = [row.name for row in board.rows], board.decimals
    cells = [
        [_written(board.head_to_head[name].get(other, ""), decimals) for other in names]
        for name in names
    ]
    width = max(len(cell) for row in cells for cell in row)
    labels = headings = names
    if max(map(cell_len, names)) > width:  # Names can be long paths.
        headings = [f"#{place}" for place in range(1, len(names) + 1)]
        labels = [f"{heading} {name}" for heading, name in zip(headings, names, strict=True)]
    for part in _parts(len(names), width + _GAP, min(max(map(cell_len, labels)), _NAME_WIDTH)):
        rows = [(label, *row[part]) for label, row in zip(labels, cells, strict=True)]
        yield _table(("", *headings[part]), rows)


def _heat_map(board: Leaderboard) -> Iterator[Text]:
    key = "+ is ahead, - is behind, and . is too close to call. Read a column's number downwards."
    yield from (_paragraph(f"{board.cell_meaning} {key}"), _BLANK)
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
            marks = (_MARKS[figures.sign(cell.ci95)] if cell else " " for cell in cells)
            *above, last = wrapper.wrap(label)
            yield from map(Text, above)
            yield Text.assemble(last, " " * (indent - cell_len(last)), *marks)
        yield _BLANK


def _parts(count: int, width: int, indent: int) -> list[slice]:
    """Split columns evenly, into as many parts as it takes to fit the terminal."""
    size = math.ceil(count / math.ceil(count / max(1, (_page_width() - indent) // width)))
    return [slice(start, start + size) for start in range(0, count, size)]


def _styles(rules: BaseRules, scores: Sequence[BotScore], with_time: bool = False) -> Text:
    styles, any_faults = scoring_of(rules).styles, any(score.faults for score in scores)
    rows = [
        (
            score.name,
            *(style.figure(score.style[style.name]) for style in styles),
            *[time_taken(score.seconds_per_decision)] * with_time,
            *[f"{score.faults:,}"] * any_faults,
        )
        for score in scores
    ]
    conduct = *[TIME] * with_time, *["faults"] * any_faults
    return _table(("bot", *(style.name for style in styles), *conduct), rows)


def _written(cell: Estimate | str, decimals: int) -> str:
    return cell if isinstance(cell, str) else figures.figure(cell.mean, cell.ci95, decimals)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> Text:
    return table(headings, rows, left, ruled=True, max_width=_NAME_WIDTH) + "\n"


def _paragraph(text: str, style: str = "", indent: str = "") -> Text:
    wrapper = textwrap.TextWrapper(_page_width(), subsequent_indent=indent, break_on_hyphens=False)
    return Text(wrapper.fill(printable(text)), style)


def _page_width() -> int:
    return max(40, shutil.get_terminal_size((_PAGE_WIDTH, 0)).columns)
