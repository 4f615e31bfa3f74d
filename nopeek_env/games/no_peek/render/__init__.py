"""Draw a table. Environments call `render` and hold no drawing code."""

import warnings
from collections.abc import Sequence

import numpy as np

from nopeek_env.core.display.terminal import render_text
from nopeek_env.core.display.words import does, seat_names
from nopeek_env.core.game import Frame
from nopeek_env.games.no_peek.dealer import Dealer
from nopeek_env.games.no_peek.render.picture import draw_scene
from nopeek_env.games.no_peek.render.scene import scene_of
from nopeek_env.games.no_peek.render.text import scene_text
from nopeek_env.games.no_peek.render.words import move_words
from nopeek_env.games.no_peek.table import Table


def render(dealer: Dealer, table: int, mode: str | None, names: Sequence[str] | None) -> Frame:
    if mode is None:
        warnings.warn("render() draws nothing unless a render_mode is set", stacklevel=3)
        return None
    return render_table(dealer.table(table), dealer.last_move(table), mode, names)


def render_table(
    table: Table, last_move: tuple[int, int] | None, mode: str, names: Sequence[str] | None = None
) -> Frame:
    """`last_move` is the seat that acted last, and its action."""
    names, caption = names or seat_names(table.rules.num_players), ""
    if last_move is not None:
        seat, action = last_move
        verb, ending = move_words(action, table.rules)
        caption = f"Last action: {does(names[seat], verb)}{ending}"
    scene = scene_of(table, names, caption)
    if mode == "rgb_array":
        return np.array(draw_scene(scene))
    return render_text(scene_text(scene), mode)
