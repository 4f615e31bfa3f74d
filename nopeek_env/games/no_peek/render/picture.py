"""A scene as a picture, always of the same size."""

import functools

import numpy as np
from PIL import Image

from nopeek_env.core.display import drawing
from nopeek_env.core.display.drawing import GOLD, MUTED, PANEL, TEXT, Colour, panel, paste, write
from nopeek_env.games.no_peek.render.scene import SEAT_SPOTS, Scene, Seat
from nopeek_env.games.no_peek.render.words import wild_words

WIDTH, HEIGHT = 960, 608  # Video encoders want multiples of 16.

_SEAT_WIDTH, _SEAT_HEIGHT = 244, 144
_MARGIN = 12
_CARD_WIDTH = 48
_MIDDLE_WIDTH = 400
_EDGE: Colour = (52, 64, 74)
_ACTIVE: Colour = (110, 200, 255)
_OUT: Colour = (232, 130, 120)
_PALE: Colour = (200, 228, 214)


def draw_scene(scene: Scene) -> Image.Image:
    image = _empty_table().copy()
    for seat, (across, down) in zip(scene.seats, SEAT_SPOTS[len(scene.seats)], strict=True):
        left = WIDTH * across // 100 - _SEAT_WIDTH // 2
        top = HEIGHT * down // 100 - _SEAT_HEIGHT // 2
        _draw_seat(image, seat, left, top, scene.wild_ranks)
    _draw_middle(image, scene)
    return image


@functools.cache
def _empty_table() -> Image.Image:
    image = Image.new("RGB", (WIDTH, HEIGHT), drawing.BACKDROP)
    paste(image, drawing.felt((WIDTH - 100, HEIGHT - 110), 230), (50, 55))
    return image


def _draw_middle(image: Image.Image, scene: Scene) -> None:
    x, y = WIDTH // 2, HEIGHT // 2
    paste(image, panel((170, 40), 20, (13, 58, 45)), (x - 85, y - 98))
    paste(image, drawing.chip(30), (x - 79, y - 93))
    write(image, (x + 14, y - 78), f"Pot {scene.pot:,}", 24, GOLD, max_width=116)
    _draw_pots(image, scene)
    if scene.up_card:
        card = drawing.card_face(scene.up_card, _CARD_WIDTH, scene.up_card[0] in scene.wild_ranks)
        paste(image, card, (x + 100, y - 118))
    for down, line, size, colour in (
        (-26, scene.headline, 25, TEXT),
        (4, scene.holder, 17, GOLD),
        (32 if scene.pots else 46, scene.caption, 17, _PALE),
        (54 if scene.pots else 72, scene.prompt, 17, TEXT),
        (124 if scene.pots else 102, scene.wild_ranks and wild_words(scene.wild_ranks), 15, GOLD),
    ):
        if line:
            write(image, (x, y + down), line, size, colour, max_width=_MIDDLE_WIDTH)


def _draw_pots(image: Image.Image, scene: Scene) -> None:
    """Once the hand is over, there is room to say who took each."""
    if not scene.pots:
        return
    told = [pot.sentence if scene.is_over else f"{pot.name} {pot.chips:,}" for pot in scene.pots]
    lines, top = (4, 56) if scene.is_over else (2, 80)
    for line, part in enumerate(np.array_split(told, min(lines, len(told)))):
        at = WIDTH // 2, HEIGHT // 2 + top + 17 * line
        write(image, at, "  |  ".join(part), 14, GOLD, max_width=_MIDDLE_WIDTH)


def _draw_seat(image: Image.Image, seat: Seat, left: int, top: int, wild_ranks: str) -> None:
    edge = _ACTIVE if seat.active else GOLD if seat.leads else _EDGE
    paste(image, panel((_SEAT_WIDTH, _SEAT_HEIGHT), 14, PANEL, edge), (left, top))
    if seat.stack:
        middle, bottom = left + _SEAT_WIDTH // 2, top + _SEAT_HEIGHT
        paste(image, panel((116, 20), 10, PANEL, edge, 1), (middle - 58, bottom - 9))
        colour = _OUT if seat.stack == "all-in" else TEXT
        write(image, (middle, bottom + 1), seat.stack, 14, colour, max_width=108)
    left, right = left + _MARGIN, left + _SEAT_WIDTH - _MARGIN
    ink = TEXT if seat.live else MUTED
    write(image, (left, top + 19), seat.name, 17, GOLD if seat.leads else ink, "lm", 130)
    if seat.status:
        colour = edge if seat.active or seat.leads else _OUT
        write(image, (right, top + 19), seat.status, 14, colour, "rm")

    if not seat.cards:
        slot = (_CARD_WIDTH, drawing.card_height(_CARD_WIDTH))
        paste(image, panel(slot, 5, PANEL, _EDGE, 1), (left, top + 38))
    offsets = _card_offsets(len(seat.cards), seat.face_down)
    for offset in reversed(offsets[len(seat.cards) :]):
        paste(image, drawing.card_back(_CARD_WIDTH, not seat.live), (left + offset, top + 38))
    for card, offset in zip(seat.cards, offsets, strict=False):
        face = drawing.card_face(card, _CARD_WIDTH, card[0] in wild_ranks, not seat.live)
        paste(image, face, (left + offset, top + 38))
        if seat.live and card in seat.making:
            paste(image, panel((18, 3), 1, GOLD), (left + offset + 3, top + 108))
    if seat.face_down:
        paste(image, panel((22, 22), 11, PANEL, MUTED, 1), (right - 16, top + 88))
        write(image, (right - 5, top + 99), str(seat.face_down), 14, ink)

    chips = seat.result or f"in {seat.committed:,}"
    room = right - left - round(drawing.font(15).getlength(chips)) - 8
    if seat.hand:
        write(image, (left, top + 124), seat.hand, 15, GOLD if seat.leads else ink, "lm", room)
    write(image, (right, top + 124), chips, 15, GOLD if chips[0] == "+" else MUTED, "rm")


def _card_offsets(face_up: int, face_down: int) -> list[float]:
    """Turned cards fan out from the left, and the pile is squared up on the right."""
    room = _SEAT_WIDTH - 2 * _MARGIN - _CARD_WIDTH
    pile = [room - 7.0 * depth for depth in reversed(range(face_down))]
    if pile:
        room -= 7 * face_down + 7
    step = min(_CARD_WIDTH * 0.54, room / max(face_up - 1, 1))
    return [step * place for place in range(face_up)] + pile
