"""Reads new runs from an Orchestrate server, whose own chat page cannot be pointed at a proxy."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any
from urllib.parse import quote

import aiohttp

from goalpath.formats.messages import MALFORMED
from goalpath.formats.orchestrate_runs import from_thread, has_running_flow, stored_messages
from goalpath.formats.wire import Exchange
from goalpath.network import explain_connection_error
from goalpath.orchestrate.instance import Instance
from goalpath.recorder.addresses import Upstream
from goalpath.recorder.observer import Observer
from goalpath.recorder.stitching import RequestInfo
from goalpath.recorder.traffic import BodyCopy, UnreadableBody
from goalpath.schemas.errors import InputError
from goalpath.text.json_text import parse_json

_POLL_SECONDS = 1
_TIMEOUT_SECONDS = 30
_PAGE_SIZE = 100


class _NotFoundError(InputError):
    pass


@asynccontextmanager
async def poll_runs(instance: Instance, upstream: Upstream, observer: Observer) -> AsyncIterator[None]:
    """Record the threads of the runs that start while the block does. Raises `InputError` if the first poll fails."""
    async with instance.open_session(timeout=aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS)) as client:
        poller, stop = _Poller(client, upstream, observer), asyncio.Event()
        await poller.skip_old_runs()
        task = asyncio.create_task(poller.poll_until(stop))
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
        self._next_offset = 0
        self._unrecorded: set[int] = set()
        """Offsets in the server's list, which has the newest run last, of runs that are not recorded yet."""
        self._awaited_flows: set[str] = set()
        """The threads whose last run has ended, but started a flow that has not."""

    async def skip_old_runs(self) -> None:
        page = await self._get("/orchestrate/runs?limit=1&offset=0")
        if not isinstance(page, dict) or not isinstance(page.get("total"), int):
            raise InputError(f"{self._upstream.base} does not list runs as Orchestrate does. Check --upstream.")
        self._next_offset = page["total"]

    async def poll_until(self, stop: asyncio.Event) -> None:
        stopping = False
        while not stopping:
            with suppress(TimeoutError):
                stopping = await asyncio.wait_for(stop.wait(), _POLL_SECONDS)
            with self._report_errors():
                await self._poll()
        for _ in self._awaited_flows:
            self._observer.counts.add("failed", "a flow was still running when the recording ended")

    async def _poll(self) -> None:
        runs: dict[int, Any] = {}
        for offset in sorted(self._unrecorded):
            runs |= enumerate((await self._get(f"/orchestrate/runs?limit=1&offset={offset}"))["data"][:1], offset)
        self._unrecorded &= runs.keys()
        while True:
            page = await self._get(f"/orchestrate/runs?limit={_PAGE_SIZE}&offset={self._next_offset}")
            runs |= enumerate(page["data"], self._next_offset)
            self._unrecorded |= runs.keys()
            self._next_offset = min(self._next_offset + len(page["data"]), page["total"])
            if not page["data"] or self._next_offset == page["total"]:
                break
        for offset, run in runs.items():
            with self._report_errors():
                if run.get("completed_at") or run.get("status") in ("completed", "failed", "cancelled"):
                    self._awaited_flows.discard(thread := str(run["thread_id"]))
                    with suppress(_NotFoundError):  # The thread has been deleted.
                        await self._record(thread)
                    if thread not in self._awaited_flows:
                        self._unrecorded.remove(offset)

    async def _record(self, thread: str) -> None:
        stored = stored_messages(await self._get_thread(f"{quote(thread, safe='')}/messages"))
        if has_running_flow(stored):
            self._awaited_flows.add(thread)
            return
        agent = None
        with suppress(InputError, *MALFORMED):  # The conversation is worth having without its agent's name.
            agent = (await self._get_thread(quote(thread, safe="")))["agent_id"]
            agents = await self._get("/orchestrate/agents?include_hidden=true")
            agent = {listed["id"]: listed["name"] for listed in agents}[agent]
        exchange = Exchange(from_thread(stored), [], continues=thread, known_as=(thread,), fetched=True, agent=agent)
        self._observer.store(exchange, RequestInfo(time.time()))

    async def _get_thread(self, path: str) -> Any:
        try:
            return await self._get(f"/threads/{path}")
        except _NotFoundError:
            return await self._get(f"/orchestrate/threads/{path}")  # Where the hosted service has them.

    async def _get(self, path: str) -> Any:
        where, body = self._upstream.base + self._root + path.partition("?")[0], BodyCopy()
        try:
            async with self._client.get(self._upstream.url(self._root + path), allow_redirects=False) as response:
                async for chunk in response.content.iter_any():
                    body.add(chunk)
        except (aiohttp.ClientError, OSError) as error:
            reason = explain_connection_error(error) or "it does not answer. Start the server or check --upstream"
            raise InputError(f"{self._upstream.base} cannot be reached: {reason}.") from None
        if response.status != 200:
            kind = _NotFoundError if response.status == 404 else InputError
            raise kind(f"{where} answers {response.status}. Check --upstream.")
        return parse_json(body.decode(), where)

    @contextmanager
    def _report_errors(self) -> Iterator[None]:
        """What fails is tried again at the next poll."""
        try:
            yield
        except InputError as error:
            self._observer.counts.add("failed", str(error))
        except (UnreadableBody, *MALFORMED) as error:
            self._observer.counts.add("unreadable", f"an answer could not be read ({type(error).__name__})")
