"""A tournament as one self-contained HTML page."""

import base64
import io
import warnings
from importlib import resources
from typing import TYPE_CHECKING, Any

import nopeek_env
from nopeek_env.arena import wording
from nopeek_env.arena.results import TournamentResult
from nopeek_env.core import figures
from nopeek_env.core.errors import require_extra
from nopeek_env.core.words import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_INK, _FAINT, _ACCENT = "#1f2933", "#a9b3bd", "#14694c"
_WIDE, _NARROW = 9.0, 4.5  # Inches: for a desktop and a phone.
_LETTERS_AN_INCH = 2.7  # How much of a plot's width names may take.


def as_html(result: TournamentResult) -> str:
    require_extra("report", "jinja2", "matplotlib")
    import jinja2

    source = resources.files(__package__).joinpath("report.html.jinja").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    cells = [cell for row in result.head_to_head.values() for cell in row.values()]
    return environment.from_string(source).render(
        result=result,
        board=result.leaderboard,
        game=result._game,
        wording=wording,
        figures=figures,
        places=figures.decimals(each.ci95 for each in result.leaderboard),
        largest=max(abs(cell.mean) for cell in cells) or 1,
        plots=_plots(result),
        version=nopeek_env.__version__,
    )


def _plots(result: TournamentResult) -> dict[str, str]:
    import matplotlib.style

    style: Any = {
        "svg.fonttype": "none",  # The browser draws the text, so names in any script show.
        "svg.hashsalt": "nopeek",
        "font.family": "sans-serif",
        "text.parse_math": False,
        "text.color": _INK,
        "axes.edgecolor": _FAINT,
        "axes.axisbelow": True,
        "grid.color": "#e6eaee",
        "ytick.left": False,
    } | {f"axes.spines.{side}": False for side in ("top", "right", "left")}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        return {
            "leaderboard": _embedded(_leaderboard(result, _WIDE)),
            "narrow_leaderboard": _embedded(_leaderboard(result, _NARROW)),
            "style": _embedded(_styles(result)),
        }


def _leaderboard(result: TournamentResult, width: float) -> "Figure":
    figure, (axes,) = _rows_of_bots(result, 1, width)
    for row, each in enumerate(result.leaderboard):
        raw = axes.hlines(row, *each.raw_ci95, color="#d3dae0", linewidth=15)
        adjusted = axes.hlines(row, *each.ci95, color=_ACCENT, linewidth=8)
        axes.plot([each.mean] * 2, [row - 0.3, row + 0.3], color=_INK, linewidth=1.2)
    low, high = axes.get_xlim()
    if low < 0 < high:
        axes.axvline(0, color=_FAINT, linewidth=1, zorder=1)
    axes.grid(axis="x")
    axes.set_xlabel(result._game.unit)
    labels = ["95% interval, luck removed", "raw"]
    legend = figure.legend(
        [adjusted, raw], labels, loc="outside upper right", ncols=2, frameon=False
    )
    for line in legend.get_lines():
        line.set_linewidth(8)
    return figure


def _styles(result: TournamentResult) -> "Figure":
    styles = result._game.styles
    figure, panels = _rows_of_bots(result, len(styles), _WIDE)
    for axes, style in zip(panels, styles, strict=True):
        shares = [each.style[style.name] for each in result.leaderboard]
        full = max(1, *shares)
        axes.barh(range(len(shares)), full, height=0.55, color="#eef1f4")
        axes.barh(range(len(shares)), shares, height=0.55, color=_ACCENT)
        for row, share in enumerate(shares):
            inside = share > 0.55 * full
            axes.annotate(
                style.figure(share, 0),
                (share, row),
                xytext=(-3 if inside else 3, 0),
                textcoords="offset points",
                ha="right" if inside else "left",
                va="center_baseline",
                color="white" if inside else _INK,
                fontsize=9,
            )
        axes.set(xlim=(0, full), xticks=[])
        axes.set_title(style.name, loc="left", fontsize=10)
        axes.spines["bottom"].set_visible(False)
    return figure


def _rows_of_bots(result: TournamentResult, columns: int, width: float) -> tuple["Figure", Any]:
    from matplotlib.figure import Figure

    names = [printable(each.name) for each in result.leaderboard]
    room = int(width * _LETTERS_AN_INCH)
    labels = [name if len(name) <= room else "…" + name[-room:] for name in names]
    height = 0.36 * len(names) + (1.0 if columns == 1 else 0.4)
    figure = Figure((width, height), layout="constrained")
    panels = figure.subplots(1, columns, sharey=True, squeeze=False)[0]
    panels[0].set_yticks(range(len(names)), labels)
    panels[0].set_ylim(len(names) - 0.5, -0.5)
    return figure, panels


def _embedded(figure: "Figure") -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
