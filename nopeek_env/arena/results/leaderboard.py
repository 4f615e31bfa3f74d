"""The ranked bots of a tournament, a ladder or freeze-outs, for a terminal, CSV or a page."""

import csv
import dataclasses
import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import nopeek_env
from nopeek_env.arena.job import scoring_of
from nopeek_env.arena.results.scores import BotScore, Estimate
from nopeek_env.bots.conduct import Fault, LeftOut
from nopeek_env.core.display import figures
from nopeek_env.core.display.page import page_mark, render_page
from nopeek_env.core.rules import BaseRules
from nopeek_env.games import game_of

PAGE_MARK = page_mark(rb"[\w -]+ (tournament|ladder)")
# How our files begin, in every release. A ladder with no bots has no columns.
CSV_MARK = (
    rb"\A(\xef\xbb\xbf)?"
    rb'("place","bot","(mean|nash_weight)",[\w",]+,"vs_\d+_ci95_high"(,"verdict")?\r*\n|\r\n\Z'
    rb'|"place","bot","left_out"\r*\n)'
)
TIME = "CPU a decision"
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # With their full-width forms.
_MOST_BOTS_IN_FIGURES = 12

Cells = Mapping[str, Estimate | str]  # By heading.
Figures = Mapping[str, Estimate | float]  # An estimate's key starts the names of three columns.


class Row(NamedTuple):
    place: str
    name: str
    cells: Cells
    faults: int
    seconds_per_decision: float | None
    in_csv: Figures

    @property
    def estimates(self) -> list[Estimate]:
        """They share one scale. A page plots two, and the first is the one that ranks."""
        return [cell for cell in self.cells.values() if isinstance(cell, Estimate)]


@dataclasses.dataclass(frozen=True)
class Leaderboard:
    kind: str  # Such as "tournament".
    rules: BaseRules
    title: str
    setting: str
    rows: Sequence[Row]
    notes: str
    verdict: str = ""
    head_to_head: Mapping[str, Mapping[str, Estimate]] = dataclasses.field(default_factory=dict)
    cell_meaning: str = ""  # Of a head-to-head result.
    styled: Sequence[BotScore] = ()
    evidence: Sequence[Fault] = ()
    left_out: Sequence[LeftOut] = ()

    @property
    def decimals(self) -> int:
        """Enough for the first column of estimates that is not certain."""
        for column in zip(*(row.estimates for row in self.rows), strict=True):
            if uncertain := [each.ci95 for each in column if each.ci95[0] < each.ci95[1]]:
                return figures.decimals(uncertain)
        return 2

    @property
    def is_crowded(self) -> bool:
        """Whether the head-to-head results are a heat map, without figures."""
        return len(self.rows) > _MOST_BOTS_IN_FIGURES

    def cells(self, row: Row) -> Cells:
        """With its time, and its faults if any bot has some."""
        faults = {"faults": f"{row.faults:,}"} if any(each.faults for each in self.rows) else {}
        return {**row.cells, TIME: time_taken(row.seconds_per_decision), **faults}

    def as_csv(self) -> str:
        lines: list[dict[str, object]] = []
        for place, row in enumerate(self.rows, 1):
            line: dict[str, object] = {"place": place, "bot": _as_text(row.name)}
            for key, value in row.in_csv.items():
                line |= _columns(key, value) if isinstance(value, Estimate) else {key: value}
            line |= {"faults": row.faults, "seconds_per_decision": row.seconds_per_decision}
            line |= {"left_out": ""} if self.left_out else {}
            for number, other in enumerate(self.rows, 1):
                line |= _columns(f"vs_{number}_", self.head_to_head[row.name].get(other.name))
            lines.append(line | {"verdict": "" if lines else _as_text(self.verdict)})
        for each in self.left_out:
            lines.append(
                {"place": "", "bot": _as_text(each.name), "left_out": _as_text(each.reason)}
            )
        text = io.StringIO()
        # Quoted names stay whole where a spreadsheet splits at semicolons too.
        writer = csv.DictWriter(text, lines[0] if lines else (), quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        writer.writerows(lines)
        return text.getvalue()

    def as_page(self, reviews: Mapping[str, str]) -> str:
        """Its plots are inline, so they fit any screen. `reviews` are HTML, by bot."""
        decimals = self.decimals
        ends = [0, *(end for row in self.rows for each in row.estimates for end in each.ci95)]
        low, high = min(ends), max(ends)
        sizes = sorted(
            abs(cell.mean) for row in self.head_to_head.values() for cell in row.values()
        )
        return render_page(
            "arena/results/leaderboard.html.jinja",
            f"{game_of(self.rules).title} {self.kind}",
            board=self,
            reviews=reviews,
            time=TIME,
            time_taken=time_taken,
            styles=scoring_of(self.rules).styles,
            version=nopeek_env.__version__,
            signed=lambda number: figures.signed(number, decimals),
            doubt=lambda estimate: figures.doubt(estimate.mean, estimate.ci95, decimals),
            sign=figures.sign,
            axis=(low, high),
            across=lambda number: f"{1 + 98 * (number - low) / (high - low or 1):.2f}%",
            # One hopeless bot would otherwise leave every other cell pale.
            deepest=sizes[len(sizes) * 9 // 10] or 1 if sizes else 1,
        )


def time_taken(seconds: float | None) -> str:
    """An earlier release did not count it."""
    return "" if seconds is None else figures.duration(seconds)


def _columns(prefix: str, estimate: Estimate | None) -> dict[str, object]:
    mean, low, high = (estimate.mean, *estimate.ci95) if estimate else ("", "", "")
    return {f"{prefix}mean": mean, f"{prefix}ci95_low": low, f"{prefix}ci95_high": high}


def _as_text(name: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the name as a formula."""
    return f"'{name}" if name.lstrip().startswith(_FORMULA_STARTS) else name
