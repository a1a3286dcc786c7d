"""The proxy on a background thread, with its journal."""

import asyncio
import tempfile
import threading
from collections.abc import Collection, Iterator
from contextlib import AbstractAsyncContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from goalpath.recorder.addresses import LOOPBACK, Upstream, listen, parse_upstream, url_of
from goalpath.recorder.assembly import assemble
from goalpath.recorder.grouping import Grouping
from goalpath.recorder.journal import Entry, Journal
from goalpath.recorder.likeness import digest
from goalpath.recorder.observer import Observer
from goalpath.recorder.proxy import serving
from goalpath.recorder.stitching import Stitcher
from goalpath.schemas.run import Message
from goalpath.schemas.tool import Tool

TIMEOUT = 600.0
"""Seconds for which the upstream may be silent. Reasoning models take minutes."""


class Tap:
    """What has passed through a running proxy. Any thread may ask."""

    def __init__(self, url: str, grouping: Grouping) -> None:
        self.url = url
        self._grouping = grouping
        self._lock = threading.Lock()

    def conversations(
        self, *, session: str | None = None, trace_id: str | None = None, since: float = 0, whole: bool = True
    ) -> list[list[Message]]:
        """The messages of each run that has a request with this session or trace id, oldest first.

        Given neither, those of all runs. Only requests from `since` on count, which is a value of `time.time()`, but
        a run comes whole. With `whole=False` it comes without its earlier requests, and without those of another
        session or trace that read so alike that they were joined to it.
        """
        tags = session and digest(session), trace_id and digest(trace_id.lower())

        def belongs(entry: Entry) -> bool:
            own = {entry.session, entry.trace} - {None}
            return whole or (entry.started >= since and not (own and any(tags) and own.isdisjoint(tags)))

        with self._lock:
            self._grouping.catch_up()
            groups = [self._grouping.group(run) for run in self._grouping.find(*tags, since)]
        return [assemble(replace(group, entries=list(filter(belongs, group.entries)))) for group in groups]

    def tools(self) -> list[Tool]:
        """The definitions seen in the requests."""
        with self._lock:
            self._grouping.catch_up()
            return list(self._grouping.tools.values())


@contextmanager
def tap(upstream: str, *, port: int = 0, timeout: float = TIMEOUT) -> Iterator[Tap]:
    """Run the proxy on loopback, and keep nothing once the block ends."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="goalpath-")))
        journal = stack.enter_context(closing(Journal(folder)))
        observer = Observer(stack.enter_context(closing(Stitcher(journal))))
        grouping = stack.enter_context(closing(Grouping(journal)))
        yield Tap(
            stack.enter_context(proxying(parse_upstream(upstream), observer, LOOPBACK, port, (), timeout)), grouping
        )


@contextmanager
def proxying(
    upstream: Upstream, observer: Observer, host: str, port: int, names: Collection[str], timeout: float
) -> Iterator[str]:
    """Run the proxy while the block does, and give its URL."""
    with (
        listen(host, port, upstream) as listener,
        in_background(serving(listener, upstream, observer, [host, *names], timeout)),
    ):
        yield url_of(listener)


@contextmanager
def in_background(service: AbstractAsyncContextManager[None]) -> Iterator[None]:
    """Hold an asynchronous context open on a thread with an event loop of its own."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="goalpath-recorder", daemon=True)
    thread.start()
    try:
        asyncio.run_coroutine_threadsafe(service.__aenter__(), loop).result()
        try:
            yield
        finally:
            asyncio.run_coroutine_threadsafe(service.__aexit__(None, None, None), loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
