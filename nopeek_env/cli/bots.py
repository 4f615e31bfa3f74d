"""`nopeek bots` and `nopeek convert`."""

import contextlib
import sys
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from nopeek_env.cli import games, options
from nopeek_env.cli.running import print_json
from nopeek_env.core.errors import InputError

_OTHER_BOTS = "A bot can also be file.py:Class, module:Class or policy.npz."


def bots(game: games.Game = "no_peek", json: options.Json = False) -> None:
    """List the installed bots, plug-ins included."""
    from nopeek_env.bots.loading import installed_bots
    from nopeek_env.core.words import printable

    with contextlib.redirect_stdout(sys.stderr):  # A plug-in may print as it is imported.
        listed = [_described(entry) for entry in installed_bots(game).values()]
    if json:
        print_json({"game": game, "bots": listed})
        return
    width = max((len(bot["name"]) for bot in listed), default=0)
    for bot in listed:
        summary = f"Cannot be loaded: {bot['error']}" if bot["error"] else bot["summary"]
        source = "" if bot["package"] == "nopeek-env" else f" (from {bot['package']})"
        print(printable(f"{bot['name']:{width}}  {summary}{source}"))
    print(f"\n{_OTHER_BOTS}")


def _described(entry: EntryPoint) -> dict[str, Any]:
    summary, problem = "", None
    try:
        summary = (entry.load().__doc__ or "").strip().partition("\n")[0]
    except (Exception, SystemExit) as error:  # One broken plug-in must not hide the rest.
        problem = f"{type(error).__name__}: {error}"
    origin = {"target": entry.value, "package": entry.dist and entry.dist.name}
    return {"name": entry.name, "summary": summary, **origin, "error": problem}


def convert(
    archive: Annotated[Path, Argument(metavar="MODEL.zip", help="What `model.save` wrote.")],
    policy: Annotated[Path, Argument(metavar="POLICY.npz", help="The new file to write.")],
    game: games.Game = "no_peek",
    preset: options.Preset = None,
    rules_file: options.RulesFile = None,
    players: options.Players = None,
    rule: options.RuleAssignments = None,
    json: options.Json = False,
) -> None:
    """Make a bot of a Stable-Baselines3 model. Give the rules that it was trained under."""
    from nopeek_env.bots import converting

    rules = games.contest_rules(game, preset, rules_file, players, rule)
    if policy.suffix.lower() != ".npz":
        raise InputError(f"a policy's file has to end in .npz, and {policy} does not")
    if policy.exists():
        raise InputError(f"{policy} already exists: give a new file")
    if not policy.parent.is_dir():
        raise InputError(f"cannot write {policy}: {policy.parent} is not a folder")
    weights = converting.convert(archive, game, rules)
    weights.save(policy)
    sizes = [weights.num_inputs, *(len(bias) for _, bias in weights.layers)]
    if json:
        facts = ("game", "observation", "activation", "masked")
        found = {fact: getattr(weights, fact) for fact in facts}
        print_json({"policy": str(policy), **found, "sizes": sizes, "rules": rules.as_dict()})
    else:
        network = f"{'-'.join(map(str, sizes))} {weights.activation} network"
        print(f"Wrote {policy}: a {network} on the {weights.observation!r} observation.")
