"""A ranking as CSV."""

import csv
import io
from collections.abc import Mapping

from nopeek_env.arena.results.scores import Estimate

# How our files begin, in every release. A ladder with no bots has no columns.
CSV_MARK = (
    rb"\A(\xef\xbb\xbf)?"
    rb'("place","bot","(mean|nash_weight)",[\w",]+,"vs_\d+_ci95_high"(,"verdict")?\r*\n|\r\n\Z)'
)
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # With their full-width forms.


def as_csv(
    bots: Mapping[str, Mapping[str, object]],
    versus: Mapping[str, Mapping[str, Estimate]],
    verdict: str,
) -> str:
    """`bots` has each one's figures, best first. A row adds its result against each place."""
    rows: list[dict[str, object]] = []
    for place, (name, figures) in enumerate(bots.items(), 1):
        row = {"place": place, "bot": _as_text(name), **figures}
        for other_place, other in enumerate(bots, 1):
            cell = versus[name].get(other)
            found = (cell.mean, *cell.ci95) if cell else ("", "", "")
            row |= columns(f"vs_{other_place}_", *found)
        rows.append(row | {"verdict": "" if rows else _as_text(verdict)})
    text = io.StringIO()
    # Quoted names stay whole where a spreadsheet splits at semicolons too.
    writer = csv.DictWriter(text, rows[0] if rows else (), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def columns(prefix: str, mean: object, low: object, high: object) -> dict[str, object]:
    return {f"{prefix}mean": mean, f"{prefix}ci95_low": low, f"{prefix}ci95_high": high}


def _as_text(name: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the name as a formula."""
    return f"'{name}" if name.lstrip().startswith(_FORMULA_STARTS) else name
