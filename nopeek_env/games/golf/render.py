"""Draw a Golf table, as text or as an image."""

import textwrap
import warnings
from collections.abc import Sequence

import numpy as np
from PIL import Image

from nopeek_env.core.cards import SUIT_SYMBOLS, SUITS
from nopeek_env.core.display import drawing
from nopeek_env.core.display.terminal import FACE_DOWN, coloured, columns, render_text
from nopeek_env.core.display.words import card_symbol, listed, seat_names
from nopeek_env.core.game import Frame
from nopeek_env.games.golf.dealer import GolfDealer
from nopeek_env.games.golf.engine.position import COLUMNS
from nopeek_env.games.golf.rules import ACTION_NAMES, GolfAction
from nopeek_env.games.golf.table import GolfTable

_SIZE = (960, 544)
_CARD_WIDTH, _GAP = 58, 8
_SEAT_SIZE = (214, 250)
_COLUMN_WIDTH = 15
_LETTERED = str.maketrans(SUIT_SYMBOLS, SUITS)  # The pictures' font has no suit symbols.


def render(dealer: GolfDealer, table: int, mode: str | None, names: Sequence[str] | None) -> Frame:
    if mode is None:
        warnings.warn("render() draws nothing unless a render_mode is set", stacklevel=3)
        return None
    now = dealer.table(table)
    names = names or seat_names(now.rules.num_players)
    moved_at = table_after_move(dealer, table)
    move = dealer.last_move(table)
    caption = describe_move(moved_at, names, *move) if move else ""
    if mode == "rgb_array":
        return np.array(picture(now, names, caption))
    shown = text(moved_at, names, caption)
    if moved_at != now:
        shown += f"\n\n{text(now, names)}"
    return render_text(coloured(f"{shown}\n" if mode == "human" else shown), mode)


def table_after_move(dealer: GolfDealer, table: int) -> GolfTable:
    """The present table, unless the last move ended a hole: then that hole, with its cards up."""
    now = dealer.table(table)
    just_dealt = not any(card for grid in now.grids for card in grid)
    return (dealer.last_hole(table) if just_dealt else None) or now


def describe_move(after: GolfTable, names: Sequence[str], seat: int, action: int) -> str:
    """What a seat just did, read from the table that it left."""
    name, held, top = names[seat], _symbol(after.held), _symbol(_top_discard(after))
    if action == GolfAction.DRAW_STOCK:
        return f"{name} drew {held} from the stock"
    if action == GolfAction.TAKE_DISCARD:
        return f"{name} took {held} from the discards"
    if action == GolfAction.DISCARD:
        return f"{name} discarded {top}"
    if after.turns == 0:
        return f"{name} turned up the {ACTION_NAMES[action]} card"
    card = _symbol(after.grids[seat][action])
    return f"{name} put {card} at {ACTION_NAMES[action]} and discarded {top}"


def text(table: GolfTable, names: Sequence[str], caption: str = "") -> str:
    cards = [[_symbol(card).ljust(3) for card in grid] for grid in table.grids]
    rows = [
        [("> " if seat == table.to_act else "") + name for seat, name in enumerate(names)],
        [" ".join(grid[:COLUMNS]) for grid in cards],
        [" ".join(grid[COLUMNS:]) for grid in cards],
        _hole_scores(table),
        [f"total {total}" for total in table.totals],
    ]
    grids = textwrap.indent(columns(rows, width=_COLUMN_WIDTH).plain, "  ")
    top = _symbol(_top_discard(table)) if table.discards else "none"
    piles = f"stock {table.stock_left}, discard {top}"
    lines = [f"{_title(table)}: {piles}", grids, caption, _status(table, names)]
    return "\n".join(filter(None, lines))


def picture(table: GolfTable, names: Sequence[str], caption: str = "") -> Image.Image:
    width, height = _SIZE
    status, caption = _status(table, names).translate(_LETTERED), caption.translate(_LETTERED)
    image = Image.new("RGB", _SIZE, drawing.BACKDROP)
    drawing.paste(image, drawing.felt((width - 16, height - 88), 48), (8, 44))
    drawing.write(image, (24, 23), _title(table), 22, anchor="lm")
    drawing.write(image, (width - 24, 23), status, 20, drawing.GOLD, "rm", 720)
    drawing.write(image, (width / 2, height - 22), caption, 20, max_width=width - 48)

    piles: list[tuple[str, Sequence[str | None]]] = [
        (f"stock {table.stock_left}", [None] * table.stock_left),
        (f"discards {len(table.discards)}", table.discards),
    ]
    if table.held:
        piles.append(("held", [table.held]))
    for place, (label, pile) in enumerate(piles):
        middle = width / 2 + (place - 0.5) * 130
        drawing.write(image, (middle, 198), label, 17)
        if pile:
            drawing.paste(image, _card(pile[-1], 72, label == "held"), (middle - 36, 80))

    step = _SEAT_SIZE[0] + 12
    for seat, name in enumerate(names):
        left = (width - step * len(names) + 12) // 2 + seat * step
        _draw_seat(image, table, seat, name, (left, 222))
    return image


def _draw_seat(
    image: Image.Image, table: GolfTable, seat: int, name: str, at: tuple[int, int]
) -> None:
    (left, top), (width, height) = at, _SEAT_SIZE
    lit = seat == table.to_act or (table.is_over and seat in table.winners)
    outline = drawing.GOLD if lit else drawing.PANEL
    drawing.paste(image, drawing.panel(_SEAT_SIZE, 14, drawing.PANEL, outline), at)
    colour = drawing.GOLD if lit else drawing.TEXT
    drawing.write(image, (left + width / 2, top + 20), name, 19, colour, max_width=width - 20)
    for slot, card in enumerate(table.grids[seat]):
        row, column = divmod(slot, COLUMNS)
        x = left + 12 + column * (_CARD_WIDTH + _GAP)
        y = top + 40 + row * (drawing.card_height(_CARD_WIDTH) + _GAP)
        drawing.paste(image, _card(card, _CARD_WIDTH), (x, y))
    baseline = top + height - 20
    drawing.write(image, (left + 12, baseline), _hole_scores(table)[seat], 16, drawing.MUTED, "lm")
    drawing.write(
        image, (left + width - 12, baseline), f"total {table.totals[seat]}", 16, anchor="rm"
    )


def _symbol(card: str | None) -> str:
    return card_symbol(card) if card else FACE_DOWN


def _top_discard(table: GolfTable) -> str | None:
    return table.discards[-1] if table.discards else None


def _card(card: str | None, width: int, marked: bool = False) -> Image.Image:
    return drawing.card_face(card, width, marked) if card else drawing.card_back(width)


def _title(table: GolfTable) -> str:
    hole = table.holes_played if table.to_act is None else table.holes_played + 1
    return f"Hole {hole} of {table.rules.holes}"


def _hole_scores(table: GolfTable) -> list[str]:
    if table.to_act is None:
        return [f"scored {score}" for score in table.scores]
    return [f"expects {score:.1f}" for score in table.expected_scores]


def _status(table: GolfTable, names: Sequence[str]) -> str:
    if table.is_over:
        winners = listed([names[seat] for seat in table.winners])
        return f"Won by {winners}, with {min(table.totals)}"
    if table.to_act is None:
        out = table.went_out
        return "The turn limit ended the hole" if out is None else f"{names[out]} went out"
    task = f"play {_symbol(table.held)}" if table.held else "draw"
    if table.is_opening:
        task = "turn up a card"
    return f"{names[table.to_act]} to {task}{'' if table.went_out is None else ' (last turn)'}"
