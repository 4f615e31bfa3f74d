"""`nopeek bots`, `convert` and `pipe`."""

import contextlib
import sys
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Annotated

from typer import Argument

from nopeek_env.cli.options import BOT_HELP, Game, Json, RulesFlags
from nopeek_env.cli.running import hosting_bots, print_json_pieces, show
from nopeek_env.core.display.words import printable
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.writing import check_output
from nopeek_env.core.rules import resolve_rules
from nopeek_env.games import DEFAULT_GAME, find_game

_OTHER_BOTS = "A bot can also be file.py, module:Class, a .npz, a .onnx, a folder or exec:COMMAND."


def bots(game: Game = DEFAULT_GAME, json: Json = False) -> None:
    """List the installed bots, plug-ins included."""
    from nopeek_env.bots.loading import installed_bots

    with contextlib.redirect_stdout(sys.stderr):  # A plug-in may print as it is imported.
        listed = [_described(entry) for entry in installed_bots(game).values()]
    width, lines = max(map(len, installed_bots(game)), default=0), []
    for bot in listed:
        summary = f"Cannot be loaded: {bot['error']}" if bot["error"] else bot["summary"]
        source = "" if bot["package"] == "nopeek-env" else f" (from {bot['package']})"
        lines.append(printable(f"{bot['name']:{width}}  {summary}{source}"))
    show(json, {"game": game, "bots": listed}, *lines, "", _OTHER_BOTS)


def _described(entry: EntryPoint) -> dict[str, str | None]:
    summary, problem = "", None
    try:
        summary = (entry.load().__doc__ or "").strip().partition("\n")[0]
    except (Exception, SystemExit) as error:  # One broken plug-in must not hide the rest.
        problem = f"{type(error).__name__}: {error}"
    origin = {"target": entry.value, "package": entry.dist.name if entry.dist else None}
    return {"name": entry.name, "summary": summary, **origin, "error": problem}


def convert(
    archive: Annotated[Path, Argument(metavar="MODEL.zip", help="What `model.save` wrote.")],
    policy: Annotated[Path, Argument(metavar="POLICY.npz", help="The new file to write.")],
    *,
    game: Game = DEFAULT_GAME,
    rules: RulesFlags,
    json: Json = False,
) -> None:
    """Make a bot of a Stable-Baselines3 model. Give its rules, unless train/ppo.py made it."""
    from nopeek_env.bots.sb3_archive import read_network, weights_of

    if policy.suffix.lower() != ".npz":
        raise InputError(f"a policy's file has to end in .npz, and {policy} does not")
    check_output(policy)
    played = [rules.for_contest(game)]
    try:
        network = read_network(archive)
        if network.notes and not rules.are_given:
            kind = find_game(network.notes["game"]).rules
            played = [resolve_rules(kind, each, {}) for each in network.notes["rules"]] or played
        weights = weights_of(network, played, archive.name)
    except InputError as error:
        raise InputError(f"{archive}: {error}") from None
    weights.save(policy)
    sizes = [weights.num_inputs, *(len(bias) for _, bias in weights.layers)]
    facts = {key: getattr(weights, key) for key in ("game", "observation", "activation", "masked")}
    shape = f"{'-'.join(map(str, sizes))} {weights.activation} network"
    said = f"Wrote {policy}: a {shape} on the {weights.observation!r} observation."
    show(json, {"policy": str(policy), **facts, "sizes": sizes, "rules": weights.rules[0]}, said)


def pipe(bot: Annotated[str, Argument(metavar="BOT", help=BOT_HELP)]) -> None:
    """Serve a bot on standard input and output, for exec:COMMAND. It is told the game there."""
    from nopeek_env.bots.entrants import Entrant
    from nopeek_env.bots.piping import answers

    each_answer = answers(Entrant.of(bot), sys.stdin.buffer)
    while True:
        with hosting_bots():
            actions = next(each_answer, None)
        if actions is None:
            return
        print_json_pieces([f"{actions}\n"])
