"""A ranking as one self-contained HTML page. Its plots are inline, so they fit any screen."""

from importlib import resources

import nopeek_env
from nopeek_env.arena.results.board import Board, sign_of, spread_of
from nopeek_env.core.display import figures
from nopeek_env.core.errors import require_extra
from nopeek_env.games import game_of


def as_html(board: Board) -> str:
    require_extra("report", "jinja2")
    import jinja2

    source = resources.files(__package__).joinpath("report.html.jinja").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    decimals = board.decimals
    ends = [0, *(end for row in board.rows for each in row.estimates for end in each.ci95)]
    low, high = min(ends), max(ends)
    sizes = sorted(abs(cell.mean) for row in board.head_to_head.values() for cell in row.values())
    return environment.from_string(source).render(
        board=board,
        title=f"{game_of(board.rules).title} {board.kind}",
        version=nopeek_env.__version__,
        signed=lambda number: figures.signed(number, decimals),
        spread=lambda estimate: spread_of(estimate, decimals),
        sign_of=sign_of,
        axis=(low, high),
        across=lambda number: f"{1 + 98 * (number - low) / (high - low or 1):.2f}%",
        # One hopeless bot would otherwise leave every other cell pale.
        deepest=sizes[len(sizes) * 9 // 10] or 1 if sizes else 1,
    )
