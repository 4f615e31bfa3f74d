"""The routes. They are a promised interface, which docs/reference/formats.md lists."""

import json
import logging
import mimetypes
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, NonNegativeInt
from pydantic_core import ErrorDetails
from starlette.exceptions import HTTPException

from nopeek_env.core.display.words import printable
from nopeek_env.core.errors import InputError
from nopeek_env.history.hand import Hand
from nopeek_env.play.seated_bot import BotFaultError
from nopeek_env.web.frames import Json
from nopeek_env.web.guard import Guard
from nopeek_env.web.lobby import Lobby, NotOpenError
from nopeek_env.web.open_table import OutOfStepError

_STATUS = {NotOpenError: 404, OutOfStepError: 409}


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class _NewTable(_Strict):
    game: str
    players: int
    bots: list[str]
    seated: bool = True
    freezeout: bool = False


class _AtPosition(_Strict):
    position: str


class _Move(_AtPosition):
    action: int


class _Seat(_Strict):
    seat: int | None = None


class _SeatAtPosition(_Seat, _AtPosition):
    pass


class _AsciiJson(JSONResponse):
    """Names and messages may hold half a character, which UTF-8 cannot carry but JSON can."""

    def render(self, content: object) -> bytes:
        return json.dumps(content, separators=(",", ":"), allow_nan=False).encode()


def create_app(lobby: Lobby, hosts: Iterable[str] = (), any_address: bool = False) -> FastAPI:
    # No generated documentation: its pages load scripts from elsewhere.
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, hosts=hosts, any_address=any_address)

    @app.exception_handler(InputError)
    def refuse(_: Request, error: InputError) -> Response:
        return _AsciiJson({"error": str(error)}, _STATUS.get(type(error), 400))

    @app.exception_handler(BotFaultError)
    def report_bot(_: Request, error: BotFaultError) -> Response:
        logging.getLogger(__name__).warning(printable(str(error)))
        return _AsciiJson({"error": str(error), "summary": error.summary}, 400)

    @app.exception_handler(RequestValidationError)
    def refuse_shape(_: Request, error: RequestValidationError) -> Response:
        return _AsciiJson({"error": "; ".join(map(_fault_words, error.errors()))}, 400)

    @app.exception_handler(HTTPException)
    def refuse_request(request: Request, error: HTTPException) -> Response:
        cause = f"{request.method} {request.url.path}: {error.detail.lower()}"
        return _AsciiJson({"error": cause}, error.status_code, error.headers)

    # A mount of its own, or a wrong route or method would be looked for among the page's files.
    app.mount("/api", _routes(lobby))
    # Windows can have scripts registered as plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _fault_words(fault: ErrorDetails) -> str:
    """Such as "bots[1]: Input should be a valid string"."""
    _, *path = fault["loc"]
    if not path or fault["type"] == "json_invalid":
        return "the body must be a JSON object, sent as application/json"
    field, *items = path
    return f"{field}{''.join(f'[{item}]' for item in items)}: {fault['msg']}"


def _routes(lobby: Lobby) -> APIRouter:
    api = APIRouter(redirect_slashes=False)
    turn = threading.Lock()  # Bots and dealers serve one request at a time.

    @api.get("/options")
    def options() -> Response:
        return _AsciiJson(lobby.options())

    @api.post("/tables")
    def open_table(wanted: _NewTable) -> Response:
        with turn:
            key = lobby.open_table(**wanted.model_dump())
        return _AsciiJson({"id": key})

    @api.get("/tables/{key}")
    def table_state(key: str) -> Response:
        with turn:
            return _AsciiJson(lobby.tables[key].state())

    @api.post("/tables/{key}/act")
    def act(key: str, move: _Move) -> Response:
        with turn:
            return _AsciiJson(lobby.tables[key].at(move.position).act(move.action))

    @api.post("/tables/{key}/deal")
    def deal(key: str, at: _AtPosition) -> Response:
        with turn:
            table = lobby.tables[key].at(at.position)
            table.deal()
            return _AsciiJson(table.state())

    @api.post("/tables/{key}/advice")
    def advice(key: str, at: _AtPosition) -> Response:
        with turn:
            return _AsciiJson(lobby.tables[key].at(at.position).advice())

    async def reviewed(find: Callable[[], tuple[Hand, int]]) -> Response:
        def found() -> tuple[Hand, int]:
            with turn:
                return find()

        return _AsciiJson(await lobby.reviews.of(*await run_in_threadpool(found)))

    @api.post("/tables/{key}/review")
    async def review(key: str, at: _SeatAtPosition) -> Response:
        return await reviewed(lambda: lobby.tables[key].at(at.position).to_review(at.seat))

    @api.get("/tables/{key}/hands.jsonl")
    def download(key: str, hands: NonNegativeInt | None = None) -> Response:
        with turn:
            return Response(lobby.tables[key].history(hands), media_type="application/jsonl")

    def open_history(data: bytes) -> Json:
        with turn:
            return lobby.open_history(data)

    @api.post("/histories")
    async def upload(request: Request) -> Response:
        return _AsciiJson(await run_in_threadpool(open_history, await request.body()))

    @api.get("/histories/{key}/{number}")
    def saved_hand(key: str, number: int) -> Response:
        with turn:
            return _AsciiJson(lobby.saved_hand(key, number))

    @api.post("/histories/{key}/{number}/review")
    async def review_saved(key: str, number: int, whose: _Seat) -> Response:
        return await reviewed(lambda: lobby.saved_to_review(key, number, whose.seat))

    return api
