"""The web server: its addresses, its clock, and the agents' turns."""

import asyncio
import hmac
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing
from functools import cache
from pathlib import Path

import anyio.to_thread
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocketClose

from architect_builder.agents import ChatModel, ModelError
from architect_builder.errors import InputError
from architect_builder.experiments.directory import claimed
from architect_builder.files import csv_text
from architect_builder.runs.run import SERVE
from architect_builder.web import exports
from architect_builder.web.lab import Lab
from architect_builder.web.room import Room
from architect_builder.web.roster import Roster
from architect_builder.web.settings import Study
from architect_builder.web.sockets import MOST_BYTES, Sockets
from architect_builder.web.table import Table

FORMAT = 1
_TICK = 0.25  # seconds
_HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-store"),
]


class _Server:
    def __init__(self, lab: Lab, report: Callable[[str], None]) -> None:
        self._lab, self._room, self._report = lab, lab.room, report
        self._sockets, self._tasks = Sockets(lab, report), set[asyncio.Task[None]]()
        lab.room.changed, lab.room.ask = self._sockets.changed, self._ask
        routes = [
            WebSocketRoute("/socket", self._sockets.serve),
            Route("/researcher/overview", self._overview),
            Route("/researcher/tables/{name}.csv", self._table),
            Route("/researcher/participants/{name}", self._withdraw, methods=["DELETE"]),
            Mount("/", _Pages(directory=Path(__file__).with_name("pages"), html=True)),
        ]
        self.app = Starlette(routes=routes, lifespan=self._running)

    @asynccontextmanager
    async def _running(self, app: Starlette) -> AsyncIterator[None]:
        clock = asyncio.create_task(self._keep_time())
        yield
        for task in (clock, *self._tasks):
            task.cancel()

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(_TICK)
            self._sockets.forget()
            try:
                self._room.tick()
            except (OSError, InputError) as error:
                self._report(f"cannot save: {error}")

    def _ask(self, table: Table) -> None:
        self._tasks.add(task := asyncio.create_task(self._take_turn(table)))
        task.add_done_callback(self._tasks.discard)

    async def _take_turn(self, table: Table) -> None:
        """A table that was given up in the meantime gets no move, which would write its transcript again."""
        pair, room = table.pair, self._room
        try:
            move = await anyio.to_thread.run_sync(pair.think, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
            if room.tables.get(pair.number) is table:
                table.thinking = False
                with room.moving(table):
                    table.move(move)
                    pair.note_usage()
        except (ModelError, InputError) as error:
            self._report(f"pair {pair.number} lost its {pair.state.turn}: {error}")
            if room.tables.get(pair.number) is table:
                room.give_up(table)
        except OSError as error:
            self._report(f"cannot save: {error}")

    def _admit(self, request: Request) -> None:
        given, secret = request.headers.get("authorization", ""), f"Bearer {self._lab.roster.secret}"
        if not hmac.compare_digest(given.encode(), secret.encode()):
            raise HTTPException(403, "This needs the researcher's link, which the server printed when it started.")

    async def _overview(self, request: Request) -> Response:
        self._admit(request)
        return JSONResponse(exports.overview(self._lab))

    async def _table(self, request: Request) -> Response:
        self._admit(request)
        if (name := request.path_params["name"]) not in exports.TABLES:
            raise HTTPException(404)
        parts: list[str] = []
        for rows in filter(None, exports.table(self._lab, name)):
            parts.append(csv_text(rows, header=not parts))
            await asyncio.sleep(0.002)
        return Response("".join(parts), media_type="text/csv")

    async def _withdraw(self, request: Request) -> Response:
        self._admit(request)
        if (person := self._lab.roster.named.get(request.path_params["name"])) is None:
            raise HTTPException(404)
        self._room.withdraw(person)
        return Response(status_code=204)


class _Pages(StaticFiles):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (super().__call__ if scope["type"] == "http" else WebSocketClose())(scope, receive, send)


def _listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}; use another --port") from None
    # Connections inherit these. A small buffer keeps what is read at once from a flood small too.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    return listener


def serve(
    study: Study, out: Path, host: str, port: int, ready: Callable[[int, str], None], report: Callable[[str], None]
) -> None:
    """Serve until interrupted. `ready` is given the port and the researcher's secret, and `report` each fault once."""
    with ExitStack() as held:
        listener = held.enter_context(_listener(host, port))
        if model := study.model():
            held.enter_context(closing(model))
            if not (out / SERVE).exists():
                _try_out(model)
        held.enter_context(claimed(out / SERVE, FORMAT, study.fixed()))
        roster = held.enter_context(closing(Roster(out)))
        config = uvicorn.Config(
            _Server(Lab(Room(study, roster, model)), cache(report)).app,
            ws="websockets-sansio",
            ws_max_size=MOST_BYTES,
            ws_per_message_deflate=False,
            headers=_HEADERS,
            server_header=False,
            access_log=False,  # a link holds a recruiter's id
            log_level="error",
            timeout_graceful_shutdown=2,
        )
        ready(listener.getsockname()[1], roster.secret)
        uvicorn.Server(config).run([listener])


def _try_out(model: ChatModel) -> None:
    """So that no participant is the one to find a wrong address or key."""
    try:
        model([{"role": "user", "content": "Answer with one word."}])
    except ModelError as error:
        raise InputError(f"the partner does not answer: {error}") from None
