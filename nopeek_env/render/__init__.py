"""Draw a table. Environments call `render` and hold no drawing code."""

from typing import Any

from nopeek_env.errors import one_of
from nopeek_env.table import Table

RENDER_MODES = ["ansi", "human", "rgb_array"]


def check_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render(table: Table, last_move: tuple[int, int] | None, mode: str | None) -> Any:
    """`last_move` is the seat that acted last, and its action."""
    if mode == "human":
        print(table)
    return repr(table) if mode == "ansi" else None
