"""`nopeek play`, `replay` and `serve`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from nopeek_env.cli.options import Game, Json, NoPeekFlags, NoPeekOnly, RulesFlags
from nopeek_env.cli.running import hosting_bots, print_json, print_json_pieces, show
from nopeek_env.core.display.terminal import coloured, new_console
from nopeek_env.core.display.words import counted
from nopeek_env.core.errors import InputError, require_extra
from nopeek_env.games import DEFAULT_GAME, find_game

FreshSeed = Annotated[
    int | None,
    Option("--seed", metavar="N", help="The same seed deals the same cards. Default: a new one."),
]
Network = Annotated[
    Path | None,
    Option(
        "--network",
        metavar="FILE",
        help="A value network of your own, such as an expert.npz, for reviews and for hints.",
    ),
]


def play(
    bots: Annotated[
        list[str] | None,
        Argument(metavar="BOT", help="Your opponents, repeated to fill the table."),
    ] = None,
    *,
    game: Game = DEFAULT_GAME,
    rules: RulesFlags,
    hands: Annotated[
        int | None, Option(metavar="N", help="Stop after this many hands, or holes.")
    ] = None,
    adviser: Annotated[
        str | None,
        Option(metavar="BOT", help="The bot that gives hints: expert, or lookahead in Golf."),
    ] = None,
    save_hands: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write each finished hand to a new file."),
    ] = None,
    review: Annotated[
        bool, Option("--review", help="After each hand, show your mistakes and their cost.")
    ] = False,
    network: Network = None,
    freezeout: Annotated[
        bool, Option("--freezeout", help="Keep stacks from hand to hand, to the last chip.")
    ] = False,
    ante_doubles_every: Annotated[
        int | None,
        Option(metavar="N", help="Hands between rises in a freeze-out: 10, or 0 for none."),
    ] = None,
    seed: FreshSeed = None,
    json: Json = False,
) -> None:
    """Take a seat against bots, in the terminal. The default BOT is equity (Golf: heuristic)."""
    from nopeek_env.play.console_game import play_at_console

    played = rules.read(find_game(game).rules)
    console = new_console(stderr=json)
    console.file = console.file  # Or it would follow the bots' output to standard error.
    adviser = adviser or (str(network) if network else None)
    chosen = hands, adviser, save_hands, seed, review, freezeout, ante_doubles_every, network
    with hosting_bots():
        report = play_at_console(played, bots or [], console, *chosen)
    if json:
        print_json(report)


def replay(
    file: Annotated[Path, Argument(help="A file from --save-hands, or - for standard input.")],
    hand: Annotated[
        int | None, Option(metavar="N", help="Only this hand, counting from 1.")
    ] = None,
    gif: Annotated[
        Path | None,
        Option(metavar="FILE", help="Animate the first hand, or --hand, in a new file."),
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Only replay the hands through the engine, and list faults.")
    ] = False,
    json: Json = False,
    game: NoPeekOnly = DEFAULT_GAME,
) -> None:
    """Describe saved hands, animate one, or check them all.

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
            said = f"Saved hand {number} to {gif}, in {frames} frames."
            show(json, {"hand": number, "gif": str(gif), "frames": frames}, said)
    elif check:
        facts = hands.check()
        faults = f"{hands.faulty:,} faulty" if hands.faulty else "no faults"
        show(json, facts, f"Checked {counted(hands.checked, 'hand')}: {faults}.")
    elif json:
        print_json_pieces(hands.json_array())
    else:
        console = new_console()
        for story in hands.stories():
            console.print(coloured(story + "\n"))
    if hands.faulty:
        raise Exit(1)


def serve(
    bots: Annotated[
        list[str] | None,
        Argument(metavar="BOT", help="Bots to seat first, and to offer beside the installed."),
    ] = None,
    *,
    rules: NoPeekFlags,
    adviser: Annotated[
        str | None, Option(metavar="BOT", help="The bot that gives hints: by default, expert.")
    ] = None,
    network: Network = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. There is no login.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 picks a free port.")] = 8000,
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Another name to answer to. Repeatable."),
    ] = None,
    seed: FreshSeed = None,
) -> None:
    """Serve a card table for the browser: play, watch bots, or step through saved hands."""
    require_extra("web", "fastapi", "uvicorn")
    from nopeek_env.web.lobby import Lobby
    from nopeek_env.web.serving import serve_lobby

    played = rules.no_peek()
    with hosting_bots():
        lobby = Lobby(played, bots or [], adviser or str(network or "expert"), seed, network)
    serve_lobby(lobby, host, port, allow_host or ())
