"""A hand as an animated GIF."""

from pathlib import Path

from PIL import Image

from nopeek_env.core.display.words import display_names
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.writing import check_output, replacing
from nopeek_env.games.no_peek.render.narration import caption
from nopeek_env.games.no_peek.render.picture import HEIGHT, WIDTH, draw_scene
from nopeek_env.games.no_peek.render.scene import scene_of
from nopeek_env.history.hand import Hand
from nopeek_env.history.steps import steps_of

MAX_STEPS = 1000  # Pillow holds every frame in memory.
_STEP_MS, _CHALLENGE_END_MS, _LAST_MS = 600, 1200, 4000


def save_gif(hand: Hand, path: Path) -> int:
    """Write a frame for the deal and one for each step, and return how many that makes."""
    check_output(path)
    steps, names = steps_of(hand), display_names(hand.players)
    if len(steps) > MAX_STEPS:
        raise InputError(f"this hand has {len(steps):,} steps, and a GIF may have {MAX_STEPS:,}")
    scenes = [scene_of(steps[0].before, names, "The antes are in")]
    scenes += [scene_of(step.after, names, caption(step, names)) for step in steps]
    pauses = [
        _CHALLENGE_END_MS if each.card and not each.after.is_chance else _STEP_MS for each in steps
    ]

    # One palette for all frames: nothing flickers, and each frame stores only what changed.
    samples = [scenes[1], scenes[len(scenes) // 2], scenes[-1]]
    sheet = Image.new("RGB", (WIDTH, HEIGHT * len(samples)))
    for row, scene in enumerate(samples):
        sheet.paste(draw_scene(scene), (0, HEIGHT * row))
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE)
    frames = (
        draw_scene(scene).quantize(palette=palette, dither=Image.Dither.NONE) for scene in scenes
    )
    with replacing(path) as file:
        next(frames).save(
            file,
            "GIF",
            save_all=True,
            append_images=frames,
            duration=[_CHALLENGE_END_MS, *pauses[:-1], _LAST_MS],
            loop=0,
            optimize=False,
        )
    return len(scenes)
