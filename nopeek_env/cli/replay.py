"""`nopeek replay`: tell, animate or check saved hands."""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from nopeek_env.cli import options
from nopeek_env.cli.running import print_json
from nopeek_env.core.errors import InputError, whole_number

if TYPE_CHECKING:
    from nopeek_env.history.hand import Hand
    from nopeek_env.history.reading import Line

MAX_FAULTS_LISTED = 20


def replay(
    file: Annotated[Path, Argument(help="A file from --save-hands, or - for standard input.")],
    hand: Annotated[
        int | None, Option("--hand", metavar="N", help="Only this hand, counting from 1.")
    ] = None,
    gif: Annotated[
        Path | None,
        Option("--gif", metavar="FILE", help="Animate the first hand, or --hand, in a new file."),
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Only replay the hands through the engine, and list faults.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Tell saved hands as stories, animate one, or check them all.

    The exit status is 1 if a hand is torn or impossible.
    """
    from nopeek_env.core.terminal import coloured, new_console
    from nopeek_env.history.story import story

    if gif and check:
        raise InputError("give --gif or --check, not both")
    if hand is not None:
        whole_number("--hand", hand, 1, 10**15)
    faults = _Faults()
    hands = faults.sifted(_chosen_lines(file, hand or (1 if gif else None)))

    if gif:
        _animate(hands, gif, as_json)
    elif check:
        _report(sum(1 for _ in hands), faults, as_json)
    elif as_json:
        _print_json_array(hands)
    else:
        console = new_console()
        for number, each in hands:
            console.print(coloured(story(each, f"Hand {number}") + "\n"))
    if faults.count > MAX_FAULTS_LISTED:
        print(f"and {faults.count - MAX_FAULTS_LISTED:,} more faults", file=sys.stderr)
    if faults.count:
        raise Exit(1)


class _Faults:
    def __init__(self) -> None:
        self.count = 0
        self.listed: list[dict[str, object]] = []

    def sifted(self, lines: Iterable[tuple[int, "Line"]]) -> Iterator[tuple[int, "Hand"]]:
        """The sound hands. The rest are reported as they go by."""
        for number, line in lines:
            try:
                yield number, line.hand()
            except InputError as error:
                self.count += 1
                if self.count <= MAX_FAULTS_LISTED:
                    self.listed.append({"line": line.number, "message": str(error)})
                    print(f"error: {error}", file=sys.stderr)


def _chosen_lines(file: Path, wanted: int | None) -> Iterator[tuple[int, "Line"]]:
    from nopeek_env.history.reading import read_lines

    number = 0
    for number, line in enumerate(read_lines(file), 1):
        if wanted in (None, number):
            yield number, line
        if wanted == number:
            return
    if number == 0:
        raise InputError(f"{file} holds no hands")
    if wanted:
        raise InputError(f"there is no hand {wanted:,}: {file} holds {number:,}")


def _animate(hands: Iterable[tuple[int, "Hand"]], gif: Path, as_json: bool) -> None:
    from nopeek_env.history.animation import save_gif

    for number, hand in hands:
        frames = save_gif(hand, gif)
        if as_json:
            print_json({"hand": number, "gif": str(gif), "frames": frames})
        else:
            print(f"Saved hand {number} to {gif}, in {frames} frames.")


def _report(sound: int, faults: _Faults, as_json: bool) -> None:
    total = sound + faults.count
    if as_json:
        print_json({"hands": total, "faulty": faults.count, "faults": faults.listed})
    else:
        verdict = f"{faults.count:,} faulty" if faults.count else "no faults"
        print(f"Checked {total:,} hand{'s' * (total != 1)}: {verdict}.")


def _print_json_array(hands: Iterable[tuple[int, "Hand"]]) -> None:
    """An item at a time, so that a long file is never held whole."""
    from nopeek_env.history.story import story

    opening = "["
    for number, hand in hands:
        told = {"hand": number, "story": story(hand, f"Hand {number}").splitlines()}
        print(opening, json.dumps(json.loads(hand.to_line()) | told), sep="\n", end="")
        opening = ","
    print("[]" if opening == "[" else "\n]")
