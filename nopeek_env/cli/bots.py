"""`nopeek bots`."""

import contextlib
import sys
from importlib.metadata import EntryPoint
from typing import Any

from nopeek_env.cli import games, options
from nopeek_env.cli.running import print_json

_OTHER_BOTS = "A bot can also be file.py:Class, module:Class, policy.npz or a run's folder."


def bots(game: games.Game = "no_peek", json: options.Json = False) -> None:
    """List the installed bots, plug-ins included."""
    from nopeek_env.bots.loading import installed_bots
    from nopeek_env.core.display.words import printable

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
