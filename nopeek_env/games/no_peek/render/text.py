"""A scene as lines of text. Its colours add nothing that the words do not say."""

from rich.text import Text

from nopeek_env.core.display.terminal import FACE_DOWN, coloured, columns
from nopeek_env.core.display.words import card_symbol
from nopeek_env.games.no_peek.render.scene import Scene, Seat
from nopeek_env.games.no_peek.render.words import wild_words


def scene_text(scene: Scene) -> Text:
    facts = [f"Pot {scene.pot:,}"]
    if scene.is_over:
        facts.append(f"{scene.headline} {scene.holder}")
    else:
        holder = f"{scene.holder}, {card_symbol(scene.up_card)}" if scene.up_card else scene.holder
        facts.append(f"{scene.headline} ({holder})" if holder else scene.headline)
    if scene.wild_ranks:
        facts.append(wild_words(scene.wild_ranks))
    lines = [coloured("  |  ".join(facts), "bold"), columns(map(_row, scene.seats))]
    below = (*(pot.sentence for pot in scene.pots), scene.caption, scene.prompt)
    lines += [coloured(each) for each in below if each]
    return Text("\n").join(lines) + "\n"


def _row(seat: Seat) -> list[Text]:
    cells = (
        f"{'>' if seat.active else ' '} {seat.name}",
        " ".join([*map(card_symbol, seat.cards), *[FACE_DOWN] * seat.face_down]),
        seat.hand,
        seat.result or f"in {seat.committed:,}",
        *([seat.stack] if seat.stack else []),
        seat.status,
    )
    row = [coloured(cell, "" if seat.live else "dim") for cell in cells]
    if seat.leads:
        row[0].stylize("bold yellow", 2)
    return row
