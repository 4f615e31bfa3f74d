"""`nopeek replay`: tell, animate or check saved hands."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from nopeek_env.cli import games, options
from nopeek_env.cli.running import print_json, print_json_pieces
from nopeek_env.core.display.terminal import coloured, new_console
from nopeek_env.core.display.words import counted
from nopeek_env.core.errors import InputError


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
    game: games.NoPeekOnly = "no_peek",
) -> None:
    """Tell saved hands as stories, animate one, or check them all.

    The exit status is 1 if a hand is torn or impossible.
    """
    from nopeek_env.history.replaying import Replay, save_gif

    if gif and check:
        raise InputError("give --gif or --check, not both")
    only = 1 if gif and hand is None else hand
    hands = Replay(file, only, lambda fault: print(fault, file=sys.stderr))
    if gif:
        for number, each in hands:
            frames = save_gif(each, gif)
            if as_json:
                print_json({"hand": number, "gif": str(gif), "frames": frames})
            else:
                print(f"Saved hand {number} to {gif}, in {frames} frames.")
    elif check and as_json:
        print_json(hands.check())
    elif check:
        checked = counted(hands.check()["hands"], "hand")
        print(f"Checked {checked}: {f'{hands.faulty:,} faulty' if hands.faulty else 'no faults'}.")
    elif as_json:
        print_json_pieces(hands.json_array())
    else:
        console = new_console()
        for story in hands.stories():
            console.print(coloured(story + "\n"))
    if hands.faulty:
        raise Exit(1)
