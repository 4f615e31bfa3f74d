"""A ranking as the terminal and the HTML report show it, be it a tournament's or a ladder's."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nopeek_env.arena.results.scores import Estimate, Score
from nopeek_env.core.display import figures
from nopeek_env.core.display.words import listed
from nopeek_env.core.match_tables import Scoring
from nopeek_env.core.rules import BaseRules

MOST_BOTS_IN_FIGURES = 12  # With more, the head-to-head results are a heat map alone.
MOST_NAMED = 6  # In a sentence.


class Row(NamedTuple):
    place: str
    name: str
    estimates: tuple[Estimate, Estimate]  # The one that ranks, and another on the same scale.
    extras: dict[str, str]  # Further columns, by heading.


@dataclasses.dataclass(frozen=True)
class Board:
    kind: str  # "tournament" or "ladder".
    rules: BaseRules
    scoring: Scoring
    title: str
    setting: str
    verdict: str
    headings: tuple[str, str]  # Of each row's estimates.
    rows: Sequence[Row]
    notes: str
    cell_meaning: str
    head_to_head: Mapping[str, Mapping[str, Estimate]]
    styled: Sequence[Score] = ()

    @property
    def decimals(self) -> int:
        """Enough for the first estimate, unless that is certain."""
        ranking = [row.estimates[0].ci95 for row in self.rows]
        other = [row.estimates[1].ci95 for row in self.rows]
        uncertain = [(low, high) for low, high in ranking if low < high]
        return figures.decimals(
            uncertain or [each for each in other if each[0] < each[1]] or [(0, 1)]
        )

    @property
    def has_figures(self) -> bool:
        return len(self.rows) <= MOST_BOTS_IN_FIGURES


def some_of(names: Sequence[str]) -> str:
    """The first few, and a count of the rest."""
    rest = names[MOST_NAMED:]
    return listed([*names[:MOST_NAMED], f"{len(rest)} more"] if len(rest) > 1 else names)


def spread_of(estimate: Estimate, decimals: int) -> str:
    """Such as "± 0.12", or both ends where the interval is lopsided."""
    low, high = estimate.ci95
    if low < high and abs((low + high) / 2 - estimate.mean) < 1e-9:
        return figures.margin(estimate.ci95, decimals)
    return f"({figures.signed(low, decimals)} to {figures.signed(high, decimals)})"


def sign_of(estimate: Estimate) -> int:
    """1 for ahead, -1 for behind, and 0 for too close to call."""
    return (estimate.ci95[0] > 0) - (estimate.ci95[1] < 0)
