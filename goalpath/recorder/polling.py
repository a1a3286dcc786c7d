"""Reading new runs from an Orchestrate server, whose own chat page cannot be pointed at a proxy."""

import asyncio
import os
import re
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any
from urllib.parse import quote

import aiohttp

from goalpath.formats.orchestrate_runs import from_thread
from goalpath.formats.wire import MALFORMED, Exchange
from goalpath.recorder.addresses import Upstream
from goalpath.recorder.bodies import Body, Unreadable
from goalpath.recorder.observer import Observer
from goalpath.recorder.stitching import Source
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import parse_json

_TOKEN_VARIABLE = "GOALPATH_AGENT_TOKEN"
_SECONDS_BETWEEN = 1
_SECONDS_TO_ANSWER = 30
_PAGE = 100


class _NotFound(InputError):
    pass


@asynccontextmanager
async def polling(upstream: Upstream, observer: Observer) -> AsyncIterator[None]:
    """Record the threads of the runs that start while the block does. Raises `InputError` if the first look fails."""
    token = os.environ.get(_TOKEN_VARIABLE, "").strip()
    async with aiohttp.ClientSession(
        headers={"Authorization": f"Bearer {token}"} if token else None,
        timeout=aiohttp.ClientTimeout(total=_SECONDS_TO_ANSWER),
    ) as client:
        poller, stop = _Poller(client, upstream, observer), asyncio.Event()
        await poller.skip_old_runs()
        task = asyncio.create_task(poller.follow(stop))
        try:
            yield
        finally:
            stop.set()
            await task


class _Poller:
    def __init__(self, client: aiohttp.ClientSession, upstream: Upstream, observer: Observer) -> None:
        self._client = client
        self._upstream = upstream
        self._observer = observer
        self._root = "" if re.search(r"/v\d+$", upstream.base) else "/v1"
        self._next = 0
        self._waiting: set[int] = set()
        """Places in the server's list, which has the newest run last, of runs that are not recorded yet."""

    async def skip_old_runs(self) -> None:
        page = await self._get("/orchestrate/runs?limit=1&offset=0")
        if not isinstance(page, dict) or not isinstance(page.get("total"), int):
            raise InputError(f"{self._upstream.base} lists no runs as Orchestrate does. Check --upstream.")
        self._next = page["total"]

    async def follow(self, stop: asyncio.Event) -> None:
        stopping = False
        while not stopping:
            with suppress(TimeoutError):
                stopping = await asyncio.wait_for(stop.wait(), _SECONDS_BETWEEN)
            with self._reported():
                await self._look()

    async def _look(self) -> None:
        runs: dict[int, Any] = {}
        for place in sorted(self._waiting):
            runs |= enumerate((await self._get(f"/orchestrate/runs?limit=1&offset={place}"))["data"][:1], place)
        self._waiting &= runs.keys()
        while True:
            page = await self._get(f"/orchestrate/runs?limit={_PAGE}&offset={self._next}")
            runs |= enumerate(page["data"], self._next)
            self._waiting |= runs.keys()
            self._next = min(self._next + len(page["data"]), page["total"])
            if not page["data"] or self._next == page["total"]:
                break
        for place, run in runs.items():
            with self._reported():
                if run.get("completed_at") or run.get("status") in ("completed", "failed", "cancelled"):
                    with suppress(_NotFound):  # The thread has been deleted.
                        await self._record(str(run["thread_id"]))
                    self._waiting.remove(place)

    async def _record(self, thread: str) -> None:
        stored = await self._of_thread(f"{quote(thread, safe='')}/messages")
        messages = from_thread(stored["data"] if isinstance(stored, dict) else stored)
        agent = None
        with suppress(InputError, *MALFORMED):  # The conversation is worth having without its agent's name.
            agent = (await self._of_thread(quote(thread, safe="")))["agent_id"]
            agent = {listed["id"]: listed["name"] for listed in await self._get("/orchestrate/agents")}[agent]
        exchange = Exchange(messages, [], continues=thread, known_as=(thread,), fetched=True, agent=agent)
        self._observer.keep(exchange, Source(time.time()))

    async def _of_thread(self, path: str) -> Any:
        try:
            return await self._get(f"/threads/{path}")
        except _NotFound:
            return await self._get(f"/orchestrate/threads/{path}")  # Where the hosted service has them.

    async def _get(self, path: str) -> Any:
        where, body = self._upstream.base + self._root + path.partition("?")[0], Body()
        try:
            async with self._client.get(self._upstream.url(self._root + path), allow_redirects=False) as response:
                async for chunk in response.content.iter_any():
                    body.add(chunk)
        except (aiohttp.ClientError, OSError):
            raise InputError(
                f"{self._upstream.base} cannot be reached. Start the server or check --upstream."
            ) from None
        if response.status in (401, 403):
            raise InputError(f"{where} answers {response.status}. Set {_TOKEN_VARIABLE} to a valid bearer token.")
        if response.status != 200:
            kind = _NotFound if response.status == 404 else InputError
            raise kind(f"{where} answers {response.status}. Check --upstream.")
        return parse_json(body.decoded(), where)

    @contextmanager
    def _reported(self) -> Iterator[None]:
        """What fails is tried again at the next look."""
        try:
            yield
        except InputError as error:
            self._observer.tally.count("failed", str(error))
        except (Unreadable, *MALFORMED) as error:
            self._observer.tally.count("unreadable", f"an answer could not be read ({type(error).__name__})")
