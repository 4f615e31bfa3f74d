"""`nopeek serve`: a card table in the browser."""

import contextlib
import ipaddress
import os
import socket
import sys
from typing import Annotated

from typer import Argument, Option

from nopeek_env.cli import options
from nopeek_env.cli.play import Adviser, FreshSeed
from nopeek_env.core.errors import InputError, quoted, require_extra, whole_number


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
) -> None:
    """Serve a card table for the browser: play, watch bots, or step through saved hands."""
    require_extra("web", "fastapi", "uvicorn")
    import uvicorn

    from nopeek_env.core.rules_file import build_rules
    from nopeek_env.web.app import create_app
    from nopeek_env.web.guard import host_name
    from nopeek_env.web.room import Room

    other_names = [host_name(typed) for typed in allow_host or ()]
    room = Room(build_rules(preset, rules_file, players, rule), bots or [], adviser, seed)
    with _listen(host, whole_number("--port", port, 0, 65535)) as listener:
        bound, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        if not address.is_loopback:
            print("warning: anyone who can reach this address can use the table", file=sys.stderr)
        app = create_app(room, [host, bound, *other_names], address.is_unspecified)
        room.warm_up()
        name = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
        print(f"The table is at http://{name}:{port}/ (Ctrl+C stops it)", flush=True)
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    if not host.strip():
        raise InputError("--host is empty: give an address, such as 127.0.0.1")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # A name that cannot be encoded is a TypeError.
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "no such address"
    raise InputError(
        f"cannot listen on {quoted(host)}, port {port}: {cause}. See --host and --port"
    )
