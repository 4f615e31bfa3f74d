"""The routes. They are the page's own, and no public interface."""

import json
import mimetypes
import threading
from collections.abc import Iterable
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict

from nopeek_env.core.errors import InputError
from nopeek_env.web.frames import Json
from nopeek_env.web.guard import UPLOAD_PATH, Guard
from nopeek_env.web.open_table import OutOfStepError
from nopeek_env.web.room import NotOpenError, Room

_STATUS = {NotOpenError: 404, OutOfStepError: 409}


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class _NewTable(_Strict):
    game: str
    players: int
    bots: list[str]
    seated: bool = True


class _AtPosition(_Strict):
    position: str


class _Move(_AtPosition):
    action: int


class _AsciiJson(JSONResponse):
    """Names and messages may hold half a character, which UTF-8 cannot carry but JSON can."""

    def render(self, content: object) -> bytes:
        return json.dumps(content, separators=(",", ":"), allow_nan=False).encode()


def create_app(room: Room, hosts: Iterable[str] = (), any_address: bool = False) -> FastAPI:
    # No generated documentation: its pages load scripts from elsewhere.
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, hosts=hosts, any_address=any_address)
    turn = threading.Lock()  # Bots and dealers serve one request at a time.

    @app.exception_handler(InputError)
    def refuse(_: Request, error: InputError) -> Response:
        return _AsciiJson({"error": str(error)}, _STATUS.get(type(error), 400))

    @app.exception_handler(RequestValidationError)
    def refuse_shape(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return _AsciiJson({"error": f"{first['loc'][-1]}: {first['msg']}"}, 400)

    @app.get("/api/options")
    def options() -> Response:
        return _AsciiJson(room.options())

    @app.post("/api/tables")
    def open_table(wanted: _NewTable) -> Response:
        with turn:
            key = room.open_table(wanted.game, wanted.players, wanted.bots, wanted.seated)
        return _AsciiJson({"id": key})

    @app.get("/api/tables/{key}")
    def table_state(key: str) -> Response:
        with turn:
            return _AsciiJson(room.tables[key].state())

    @app.post("/api/tables/{key}/act")
    def act(key: str, move: _Move) -> Response:
        """The answer holds only the frames that are new."""
        with turn:
            table = room.tables[key]
            table.check_position(move.position)
            first_new = len(table.sitting.steps) + 1
            table.act(move.action)
            return _AsciiJson(table.state(first_new))

    @app.post("/api/tables/{key}/deal")
    def deal(key: str, at: _AtPosition) -> Response:
        with turn:
            table = room.tables[key]
            table.check_position(at.position)
            table.deal()
            return _AsciiJson(table.state())

    @app.post("/api/tables/{key}/advice")
    def advice(key: str, at: _AtPosition) -> Response:
        with turn:
            table = room.tables[key]
            table.check_position(at.position)
            return _AsciiJson(table.sitting.advice()._asdict() | {"notes": table.sitting.notes})

    @app.get("/api/tables/{key}/hands.jsonl")
    def download(key: str) -> Response:
        with turn:
            return Response("".join(room.tables[key].history), media_type="application/jsonl")

    def open_history(data: bytes) -> Json:
        with turn:
            return room.open_history(data)

    @app.post(UPLOAD_PATH)
    async def upload(request: Request) -> Response:
        return _AsciiJson(await run_in_threadpool(open_history, await request.body()))

    @app.get(UPLOAD_PATH + "/{key}/{number}")
    def saved_hand(key: str, number: int) -> Response:
        with turn:
            return _AsciiJson(room.saved_hand(key, number))

    # Windows can have scripts registered as plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app
