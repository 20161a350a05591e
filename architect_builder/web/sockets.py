"""Each open page has a WebSocket. It sends actions, and is sent its whole page after every change."""

import asyncio
import json
import re
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from architect_builder.errors import InputError, check_int, check_name
from architect_builder.web.lab import Lab, Link
from architect_builder.web.roster import RECRUITERS
from architect_builder.web.table import MOVES

MOST_BYTES = 65_536  # of a message
MOST_TABS, MOST_FROM_AN_ADDRESS = 5, 500
REFUSED, FINAL = 1008, 4000  # codes for closing. After the second, a page shows the reason and does not try again.
_HELLO_SECONDS, _FLOOD_COST = 10, 100
_IN_A_LINK = *RECRUITERS, "seat", "with", "invitation"
_UNREADABLE = KeyError, TypeError, ValueError, AttributeError, RecursionError


class Allowance:
    """So many at once, and then so many a second."""

    def __init__(self, most: float, rate: float) -> None:
        self._most, self._rate, self._left, self._time = most, rate, most, time.monotonic()

    def _refill(self) -> float:
        before, self._time = self._time, time.monotonic()
        self._left = min(self._most, self._left + self._rate * (self._time - before))
        return self._left

    @property
    def full(self) -> bool:
        return self._refill() == self._most

    def take(self) -> bool:
        if allowed := self._refill() >= 1:
            self._left -= 1
        return allowed

    def charge(self, amount: float) -> None:
        self._left -= amount


@dataclass(eq=False)
class _Tab:
    """`ack` is the number of its last action that has been dealt with, and `notice` is why one was refused."""

    socket: WebSocket
    key: str
    link: Link
    ack: int = 0
    notice: str = ""
    replaced: bool = False
    allowance: Allowance = field(default_factory=lambda: Allowance(60, 20))
    stale: asyncio.Event = field(default_factory=asyncio.Event)


class Sockets:
    """A page that reads slowly only misses pages that are out of date, and holds up no other."""

    def __init__(self, lab: Lab, report: Callable[[str], None]) -> None:
        self._lab, self._report = lab, report
        self._tabs: dict[str, list[_Tab]] = {}
        self._open = Counter[str]()
        self._arrivals: dict[str, Allowance] = {}

    def changed(self, key: str) -> None:
        for tab in self._tabs.get(key, ()):
            tab.stale.set()

    def forget(self) -> None:
        """Drop what is known of those who have been quiet."""
        self._open = +self._open
        self._arrivals = {who: left for who, left in self._arrivals.items() if not left.full}

    def _arrivals_of(self, tab: _Tab, address: str) -> Allowance:
        """A participant has their own, so that nobody at the same address can keep them from their seat."""
        who, most = (tab.key, 3 * _FLOOD_COST) if tab.key in self._lab.roster.keyed else (address, 10 * _FLOOD_COST)
        return self._arrivals.setdefault(who, Allowance(most, 10))

    async def serve(self, socket: WebSocket) -> None:
        address, origin = socket.client.host if socket.client else "", socket.headers.get("origin")
        if origin and origin.partition("://")[2] != socket.headers.get("host"):
            self._report("a page of another site was refused; behind a proxy, pass on the Host header")
            return await socket.close(REFUSED)
        if self._open[address] >= MOST_FROM_AN_ADDRESS:
            return await socket.close(REFUSED)
        self._open[address] += 1
        try:
            with suppress(WebSocketDisconnect):
                await socket.accept()
                await self._attend(socket, address)
        finally:
            self._open[address] -= 1
        return None

    async def _attend(self, socket: WebSocket, address: str) -> None:
        try:
            tab = self._greet(socket, await asyncio.wait_for(socket.receive_json(), _HELLO_SECONDS))
        except TimeoutError:
            return await socket.close(REFUSED)
        except _UNREADABLE:
            return await socket.close(FINAL, "This link cannot be read.")
        if not self._arrivals_of(tab, address).take():
            return await socket.close(REFUSED)
        tabs = self._tabs.setdefault(tab.key, [])
        tabs.append(tab)
        for old in tabs[:-MOST_TABS]:
            old.replaced = True
        self._lab.room.presence(tab.key, True)
        self._attempt(tab, lambda: self._lab.arrive(tab.key, tab.link))
        self.changed(tab.key)
        sides = [asyncio.create_task(side) for side in (self._listen(tab, address), self._tell(tab))]
        try:
            done, _ = await asyncio.wait(sides, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for side in sides:
                side.cancel()
                side.add_done_callback(lambda side: side.cancelled() or side.exception())  # both may see it close
            tabs.remove(tab)
            if not tabs:
                del self._tabs[tab.key]
                self._lab.room.presence(tab.key, False)
        return await socket.close(*done.pop().result())

    def _greet(self, socket: WebSocket, hello: Any) -> _Tab:
        if not re.fullmatch("[0-9a-f]{32,64}", hello["token"]):
            raise ValueError("a token is 32 random hexadecimal digits")
        link = {name: hello["link"][name] for name in _IN_A_LINK if name in hello["link"]}
        for name, value in link.items():
            check_name(name, value)
        return _Tab(socket, self._lab.roster.digest(f"token {hello['token']}"), link)

    async def _listen(self, tab: _Tab, address: str) -> tuple[int, str]:
        while (message := await tab.socket.receive())["type"] == "websocket.receive":
            if not tab.allowance.take():
                self._arrivals_of(tab, address).charge(_FLOOD_COST)
                return REFUSED, "Too many messages."
            self._attempt(tab, lambda: self._act(tab, message))
            tab.stale.set()
            await asyncio.sleep(0)  # others go first, even if more has come
        raise WebSocketDisconnect

    def _act(self, tab: _Tab, message: Any) -> None:
        action = json.loads(message["text"])
        tab.ack = check_int("an action's number", action["number"], 0, 2**53)
        if action["do"] != "ping":
            self._lab.act(tab.key, tab.link, action)
        if action["do"] in MOVES:  # the game limits those that it accepts
            tab.allowance.charge(-1)

    def _attempt(self, tab: _Tab, step: Callable[[], None]) -> None:
        try:
            step()
        except InputError as error:
            tab.notice = str(error)[:200]
        except _UNREADABLE:
            tab.notice = "that cannot be read"
        except OSError as error:
            self._report(f"cannot save: {error}")
            tab.notice = "the server could not save that; please try again in a moment"

    async def _tell(self, tab: _Tab) -> tuple[int, str]:
        while await tab.stale.wait() and not tab.replaced:
            tab.stale.clear()
            try:
                page = {**self._lab.page(tab.key, tab.link), "ack": tab.ack, "notice": tab.notice}
            except (OSError, InputError) as error:
                self._report(f"cannot open a pair's game: {error}")
                return REFUSED, "The server has a fault."
            tab.notice = ""
            await tab.socket.send_text(json.dumps(page, separators=(",", ":")))
        return FINAL, "This is open in other tabs. Go on there, or reload this one."
