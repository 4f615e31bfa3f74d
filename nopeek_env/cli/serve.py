"""`nopeek serve`: a card table in the browser."""

from typing import Annotated

from typer import Argument, Option

from nopeek_env.cli import games, options
from nopeek_env.cli.play import Adviser, FreshSeed
from nopeek_env.cli.running import hosting_bots
from nopeek_env.core.errors import require_extra
from nopeek_env.core.files.rules_file import rules_from_options


def serve(
    bots: Annotated[
        list[str] | None,
        Argument(metavar="BOT", help="Bots to seat first, and to offer beside the installed."),
    ] = None,
    preset: options.Preset = None,
    rules_file: options.RulesFile = None,
    players: options.Players = None,
    rule: options.RuleAssignments = None,
    adviser: Adviser = "expert",
    host: Annotated[
        str, Option("--host", metavar="ADDRESS", help="Where to listen. There is no login.")
    ] = "127.0.0.1",
    port: Annotated[int, Option("--port", metavar="N", help="0 picks a free port.")] = 8000,
    allow_host: Annotated[
        list[str] | None,
        Option("--allow-host", metavar="NAME", help="Another name to answer to. Repeatable."),
    ] = None,
    seed: FreshSeed = None,
    game: games.NoPeekOnly = "no_peek",
) -> None:
    """Serve a card table for the browser: play, watch bots, or step through saved hands."""
    require_extra("web", "fastapi", "uvicorn")
    from nopeek_env.games.no_peek.rules import Rules
    from nopeek_env.web.lobby import Lobby
    from nopeek_env.web.serving import serve_lobby

    rules = rules_from_options(Rules, preset, rules_file, players, rule)
    with hosting_bots():
        lobby = Lobby(rules, bots or [], adviser, seed)
    serve_lobby(lobby, host, port, allow_host or ())
