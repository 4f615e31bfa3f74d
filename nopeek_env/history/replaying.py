"""What `nopeek replay` does with a history: check it, tell its hands, or animate one."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image

from nopeek_env.core.display.words import display_names
from nopeek_env.core.errors import InputError, whole_number
from nopeek_env.core.files.writing import check_output, replacing
from nopeek_env.games.no_peek.render.narration import GLUE, caption, ending, paragraphs, wrapped
from nopeek_env.games.no_peek.render.picture import HEIGHT, WIDTH, draw_scene
from nopeek_env.games.no_peek.render.scene import scene_of
from nopeek_env.games.no_peek.render.words import chips_words, rules_words
from nopeek_env.history.hand import Hand
from nopeek_env.history.reading import Line, read_lines
from nopeek_env.history.steps import steps_of

MAX_FAULTS_LISTED = 20
MAX_GIF_STEPS = 1000  # Pillow holds every frame in memory.
_STEP_MS, _CHALLENGE_END_MS, _LAST_MS = 600, 1200, 4000


class Replay:
    """Iterates over the sound hands with their numbers, and gives the first faults to `warn`."""

    def __init__(self, file: Path, only: int | None, warn: Callable[[str], None]) -> None:
        self._file, self._warn = file, warn
        self._only = None if only is None else whole_number("--hand", only, 1, 10**15)
        self.checked = self.faulty = 0
        self._faults: list[dict[str, object]] = []

    def __iter__(self) -> Iterator[tuple[int, Hand]]:
        for number, line in self._lines():
            try:
                yield number, line.hand()
            except InputError as error:
                self.faulty += 1
                if self.faulty <= MAX_FAULTS_LISTED:
                    self._faults.append({"line": line.number, "message": str(error)})
                    self._warn(f"error: {error}")
        if self.faulty > MAX_FAULTS_LISTED:
            self._warn(f"and {self.faulty - MAX_FAULTS_LISTED:,} more faults")

    def check(self) -> dict[str, object]:
        self.checked = sum(1 for _ in self) + self.faulty
        return {"hands": self.checked, "faulty": self.faulty, "faults": self._faults}

    def stories(self) -> Iterator[str]:
        return (story(hand, f"Hand {number}") for number, hand in self)

    def json_array(self) -> Iterator[str]:
        """In pieces, so that a long file is never held whole."""
        opening = "["
        for number, hand in self:
            told = {"hand": number, "story": story(hand, f"Hand {number}").splitlines()}
            yield f"{opening}\n{json.dumps(json.loads(hand.to_line()) | told)}"
            opening = ","
        yield "[]\n" if opening == "[" else "\n]\n"

    def _lines(self) -> Iterator[tuple[int, Line]]:
        number = 0
        for number, line in enumerate(read_lines(self._file), 1):
            if self._only in (None, number):
                yield number, line
            if self._only == number:
                return
        if number == 0:
            raise InputError(f"{self._file} holds no hands")
        if self._only:
            raise InputError(f"there is no hand {self._only:,}: {self._file} holds {number:,}")


def story(hand: Hand, title: str = "Hand") -> str:
    names, steps = display_names(hand.players), steps_of(hand)
    results = ", ".join(
        f"{name}{GLUE}{chips_words(chips, signed=True)}"
        for name, chips in zip(names, hand.results, strict=True)
    )
    seating = f"{', '.join(names)}. Each antes {hand.rules.ante:,}."
    if hand.stacks:
        seating += f" Stacks: {'; '.join(f'{chips:,}' for chips in hand.stacks)}."
    return "\n".join(
        [
            f"{title}: {rules_words(hand.rules)}",
            wrapped("From seat 0: ", seating, names),
            *paragraphs(steps, names),
            ending(steps[-1].after, names),
            wrapped("Results: ", f"{results}.", names),
        ]
    )


def save_gif(hand: Hand, path: Path) -> int:
    """Write a frame for the deal and one for each step, and return how many that makes."""
    check_output(path)
    steps, names = steps_of(hand), display_names(hand.players)
    if len(steps) > MAX_GIF_STEPS:
        raise InputError(
            f"this hand has {len(steps):,} steps, and a GIF may have {MAX_GIF_STEPS:,}"
        )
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
