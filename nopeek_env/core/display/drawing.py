"""Cards and lettering with Pillow, for any card game. It needs no system font.

Pillow draws shapes without anti-aliasing, so they are drawn large, shrunk and cached.
Cached images are shared: paste them, or copy them before drawing on them.
"""

import functools
import math
import unicodedata

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]

BACKDROP: Colour = (14, 19, 24)
PANEL: Colour = (22, 30, 37)
FELT: Colour = (22, 101, 76)
TEXT: Colour = (240, 238, 230)
MUTED: Colour = (156, 170, 172)
GOLD: Colour = (240, 198, 100)
_PAPER: Colour = (252, 250, 244)
_BACK: Colour = (38, 66, 122)
_INKS = {"c": (26, 30, 38), "d": (200, 36, 48), "h": (200, 36, 48), "s": (26, 30, 38)}
_OVERSAMPLE = 4


@functools.lru_cache(maxsize=64)
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The font inside Pillow. It has ASCII and little else: see `plain`."""
    return ImageFont.load_default(size)


def plain(text: str) -> str:
    """Text within the font's reach: accents dropped, and `?` for what is left over."""
    letters = unicodedata.normalize("NFKD", text.replace("−", "-"))
    kept = (letter for letter in letters if not unicodedata.combining(letter))
    return "".join(letter if " " <= letter <= "~" else "?" for letter in kept)


def write(
    image: Image.Image,
    at: tuple[float, float],
    text: str,
    size: int,
    colour: Colour = TEXT,
    anchor: str = "mm",
    max_width: int | None = None,
) -> None:
    """One line of text at a Pillow `anchor`, made smaller and then cut to fit `max_width`."""
    mask, left, top = _lettering(text, size, anchor, max_width)
    image.paste(colour, (round(at[0]) + left, round(at[1]) + top), mask)


@functools.lru_cache(maxsize=2048)
def _lettering(
    text: str, size: int, anchor: str, max_width: int | None
) -> tuple[Image.Image, int, int]:
    text, smallest = plain(text[:300]), round(size * 0.8)
    while max_width and len(text) > 4 and font(size).getlength(text) > max_width:
        if size > smallest:
            size -= 1
        else:
            text = text[:-4].rstrip() + "..."
    left, top, right, bottom = map(int, font(size).getbbox(text, anchor=anchor))
    mask = Image.new("L", (right - left + 1, bottom - top + 1))
    ImageDraw.Draw(mask).text((-left, -top), text, 255, font(size), anchor)
    return mask, left, top


def paste(image: Image.Image, sprite: Image.Image, at: tuple[float, float]) -> None:
    """Lay a sprite on an RGB image, its top left corner at `at`."""
    image.paste(sprite, (round(at[0]), round(at[1])), sprite)


@functools.lru_cache(maxsize=128)
def panel(
    size: tuple[int, int], radius: int, fill: Colour, outline: Colour | None = None, width: int = 2
) -> Image.Image:
    """A rounded rectangle with smooth edges."""
    large = Image.new("RGBA", (size[0] * _OVERSAMPLE, size[1] * _OVERSAMPLE))
    box = (0, 0, large.width - 1, large.height - 1)
    ImageDraw.Draw(large).rounded_rectangle(
        box, radius * _OVERSAMPLE, fill, outline, width * _OVERSAMPLE
    )
    return large.reduce(_OVERSAMPLE)


def card_height(width: int) -> int:
    return round(width * 1.4)


@functools.lru_cache(maxsize=512)
def card_face(card: str, width: int, marked: bool = False, dimmed: bool = False) -> Image.Image:
    """A card such as `Kh`, readable from its left half alone. `marked` tints it gold."""
    large = _blank_card(width, (255, 232, 160) if marked else _PAPER)
    unit, ink = large.width, _INKS[card[1]]
    rank = card[0].replace("T", "10")
    lettering = Image.new("L", (unit, unit))
    ImageDraw.Draw(lettering).text(
        (unit / 2, unit * 0.26), rank, 255, font(round(unit * 0.46)), "mm", stroke_width=unit // 80
    )
    if rank == "10":
        lettering = lettering.resize((round(unit * 0.74), unit))
    large.paste(ink, (round(unit * 0.26 - lettering.width / 2), round(unit * 0.03)), lettering)
    draw = ImageDraw.Draw(large)
    _draw_suit(draw, card[1], unit * 0.26, unit * 0.68, unit * 0.15)
    _draw_suit(draw, card[1], unit * 0.74, unit * 1.1, unit * 0.19)
    return _finished(large, dimmed)


@functools.lru_cache(maxsize=32)
def card_back(width: int, dimmed: bool = False) -> Image.Image:
    large = _blank_card(width, _PAPER)
    unit = large.width
    pattern = Image.new("RGB", large.size, _BACK)
    draw = ImageDraw.Draw(pattern)
    for start in range(-large.height, unit, max(1, unit // 6)):
        end = start + large.height
        for line in ((start, 0, end, large.height), (end, 0, start, large.height)):
            draw.line(line, (84, 116, 178), max(1, unit // 50))
    inset = Image.new("L", large.size)
    margin = unit * 0.07
    box = (margin, margin, unit - margin, large.height - margin)
    ImageDraw.Draw(inset).rounded_rectangle(box, unit * 0.06, 255)
    large.paste(pattern, mask=inset)
    return _finished(large, dimmed)


@functools.lru_cache(maxsize=8)
def felt(size: tuple[int, int], radius: int) -> Image.Image:
    """A table top with a wooden rail. Its colours are flat, so a GIF shows no bands."""
    table = panel(size, radius, (92, 60, 38), (48, 30, 18)).copy()
    for inset, fill, line in ((13, FELT, (201, 162, 90)), (40, (25, 110, 83), (52, 134, 104))):
        inner = (size[0] - 2 * inset, size[1] - 2 * inset)
        table.alpha_composite(panel(inner, max(radius - inset, 0), fill, line), (inset, inset))
    return table


@functools.lru_cache(maxsize=4)
def chip(width: int) -> Image.Image:
    large = Image.new("RGBA", (width * _OVERSAMPLE,) * 2)
    draw, edge, red = ImageDraw.Draw(large), large.width - 1, _INKS["h"]
    draw.ellipse((0, 0, edge, edge), red)
    for angle in range(0, 360, 60):
        draw.arc((0, 0, edge, edge), angle - 12, angle + 12, _PAPER, edge // 7)
    draw.ellipse((edge * 0.22, edge * 0.22, edge * 0.78, edge * 0.78), red, _PAPER, edge // 24)
    return large.reduce(_OVERSAMPLE)


def _blank_card(width: int, paper: Colour) -> Image.Image:
    large = Image.new("RGBA", (width * _OVERSAMPLE, card_height(width) * _OVERSAMPLE))
    box = (0, 0, large.width - 1, large.height - 1)
    ImageDraw.Draw(large).rounded_rectangle(
        box, large.width * 0.11, paper, (120, 124, 126), _OVERSAMPLE
    )
    return large


def _finished(large: Image.Image, dimmed: bool) -> Image.Image:
    card = large.reduce(_OVERSAMPLE)
    if not dimmed:
        return card
    faded = Image.blend(card, Image.new("RGBA", card.size, PANEL), 0.45)
    faded.putalpha(card.getchannel("A"))
    return faded


def _draw_suit(draw: ImageDraw.ImageDraw, suit: str, x: float, y: float, radius: float) -> None:
    def polygon(points: list[tuple[float, float]]) -> None:
        draw.polygon([(x + dx * radius, y + dy * radius) for dx, dy in points], _INKS[suit])

    angles = [math.tau * step / 60 for step in range(60)]
    heart = [
        (
            0.95 * math.sin(t) ** 3,
            (-13 * math.cos(t) + 5 * math.cos(2 * t) + 2 * math.cos(3 * t) + math.cos(4 * t)) / 15
            - 0.15,
        )
        for t in angles
    ]
    if suit == "d":
        polygon([(0, -1.05), (0.8, 0), (0, 1.05), (-0.8, 0)])
    elif suit == "h":
        polygon(heart)
    elif suit == "s":
        polygon([(dx * 0.95, -dy * 0.85 - 0.22) for dx, dy in heart])
    else:
        for cx, cy in ((0, -0.55), (-0.52, 0.18), (0.52, 0.18)):
            polygon([(cx + 0.45 * math.cos(t), cy + 0.45 * math.sin(t)) for t in angles])
        polygon([(0, -0.4), (0.4, 0.2), (-0.4, 0.2)])
    if suit in "cs":
        polygon([(0, 0), (0.12, 0.65), (0.36, 1), (-0.36, 1), (-0.12, 0.65)])
