"""A ranking as CSV."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any

from nopeek_env.arena.results.scores import Estimate

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # With their full-width forms.


def as_csv(
    rows: Sequence[dict[str, Any]], versus: Mapping[str, Mapping[str, Estimate]], verdict: str
) -> str:
    """Each row has a `place` and a `bot`, and gains that bot's result against each place."""
    for row in rows:
        for other in rows:
            cell = versus[row["bot"]].get(other["bot"])
            figures = (cell.mean, *cell.ci95) if cell else ("", "", "")
            row.update(columns(f"vs_{other['place']}_", *figures))
        row["verdict"] = _as_text(verdict) if row is rows[0] else ""
    text = io.StringIO()
    # Quoted names stay whole where a spreadsheet splits at semicolons too.
    writer = csv.DictWriter(text, rows[0] if rows else (), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(row | {"bot": _as_text(row["bot"])} for row in rows)
    return text.getvalue()


def columns(prefix: str, mean: object, low: object, high: object) -> dict[str, Any]:
    return {f"{prefix}mean": mean, f"{prefix}ci95_low": low, f"{prefix}ci95_high": high}


def _as_text(name: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the name as a formula."""
    return f"'{name}" if name.lstrip().startswith(_FORMULA_STARTS) else name
