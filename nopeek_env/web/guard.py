"""Keep other sites, and oversized requests, away from the table."""

import ipaddress
import re
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nopeek_env.core.errors import InputError, quoted

MAX_UPLOAD_BYTES = 4 * 1024 * 1024
MAX_REQUEST_BYTES = 8 * 1024
UPLOAD_PATH = "/api/histories"

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]{1,5})?")
_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


def host_name(typed: str) -> str:
    """The name in what a person gives for a host, which may be a whole address with its port."""
    text = typed.strip().lower().split("://")[-1].rstrip("/")
    parts = _HOST.fullmatch(text) or _HOST.fullmatch(f"[{text}]")
    if parts is None:
        raise InputError(f"{quoted(typed)} is not a host's name, such as table.example.org")
    return parts[1] or parts[2]


class Guard:
    """Answers to loopback's names and to `hosts`, and with `any_address` to every IP address.

    A hostile page can point its own name at this machine, but it cannot make its requests
    carry our name as Host, or our page as Origin.
    """

    def __init__(self, app: ASGIApp, hosts: Iterable[str], any_address: bool) -> None:
        self._app, self._any_address = app, any_address
        self._hosts = {"localhost", "127.0.0.1", "::1", *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit = MAX_UPLOAD_BYTES if scope["path"] == UPLOAD_PATH else MAX_REQUEST_BYTES
        refusal = self._refusal(Headers(scope=scope), scope["method"], limit)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await answer(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers, method: str, limit: int) -> tuple[int, str] | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._answers_to(host):
            return 400, "this server does not answer to that Host: see --allow-host"
        foreign = origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")
        if foreign or (method != "GET" and headers.get("sec-fetch-site") == "cross-site"):
            return 403, "requests from other sites are refused"
        # The HTTP server holds a body to its stated length, so the length must be stated.
        if "transfer-encoding" in headers:
            return 411, "a request must state its Content-Length"
        if int(headers.get("content-length", 0)) > limit:
            return 413, f"too large: this request may hold at most {limit:,} bytes"
        return None

    def _answers_to(self, host: str) -> bool:
        parts = _HOST.fullmatch(host)
        name = (parts[1] or parts[2]) if parts else ""
        if name in self._hosts:
            return bool(name)
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return False
        return self._any_address
