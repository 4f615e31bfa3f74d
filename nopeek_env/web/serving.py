"""Listen on an address, and serve the table until interrupted."""

import contextlib
import ipaddress
import os
import socket
import sys
from collections.abc import Iterable

import uvicorn

from nopeek_env.core.errors import InputError, quoted, whole_number
from nopeek_env.web.app import create_app
from nopeek_env.web.guard import host_name
from nopeek_env.web.lobby import Lobby


def serve_lobby(lobby: Lobby, host: str, port: int, allowed_hosts: Iterable[str]) -> None:
    other_names = [host_name(typed) for typed in allowed_hosts]
    with _listen(host, whole_number("--port", port, 0, 65535)) as listener:
        bound, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        if not address.is_loopback:
            print("warning: anyone who can reach this address can use the table", file=sys.stderr)
        app = create_app(lobby, [host, bound, *other_names], address.is_unspecified)
        lobby.warm_up()
        name = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
        print(f"The table is at http://{name}:{port}/ (Ctrl+C stops it)", flush=True)
        # uvicorn's own logging set-up would close every handler in the process, a bot's included.
        config = uvicorn.Config(
            app, log_config=None, log_level="warning", ws="none", timeout_graceful_shutdown=2
        )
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
