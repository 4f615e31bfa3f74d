"""A tournament as CSV."""

import csv
import io

from nopeek_env.arena.results import TournamentResult

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # With their full-width forms.


def as_csv(result: TournamentResult) -> str:
    text = io.StringIO()
    rows = []
    for each in result.leaderboard:
        row: dict[str, object] = {"place": each.place, "bot": _as_text(each.name)}
        row |= _columns("", each.mean, *each.ci95) | _columns("raw_", each.raw_mean, *each.raw_ci95)
        row |= {"best_place": each.places[0], "worst_place": each.places[1]}
        row |= each.style | {"faults": each.faults}
        for other in result.leaderboard:
            cell = result.head_to_head[each.name].get(other.name)
            figures = (cell.mean, *cell.ci95) if cell else ("", "", "")
            row |= _columns(f"vs_{other.place}_", *figures)
        rows.append(row)
    # Quoted names stay whole where a spreadsheet splits at semicolons too.
    writer = csv.DictWriter(text, rows[0], quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _columns(prefix: str, mean: object, low: object, high: object) -> dict[str, object]:
    return {f"{prefix}mean": mean, f"{prefix}ci95_low": low, f"{prefix}ci95_high": high}


def _as_text(name: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the name as a formula."""
    return f"'{name}" if name.lstrip().startswith(_FORMULA_STARTS) else name
