"""Runs the proxy on a background thread, and lets other threads read the conversations that pass through it."""

import ssl
import tempfile
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from goalpath.recorder import DEFAULT_TIMEOUT
from goalpath.recorder.addresses import LOOPBACK, Upstream, format_url, listen, parse_upstream
from goalpath.recorder.assembly import RunEntries, assemble_run, sum_usage
from goalpath.recorder.cassette import Cassette
from goalpath.recorder.fingerprints import digest
from goalpath.recorder.grouping import RunIndex
from goalpath.recorder.journal import Entry, Journal
from goalpath.recorder.observer import Observer
from goalpath.recorder.proxy import serve_proxy
from goalpath.recorder.stitching import Stitcher
from goalpath.schemas.run import Message
from goalpath.schemas.tool import Tool
from goalpath.schemas.usage import ModelUsage
from goalpath.threads import run_in_background


class BackgroundProxy:
    """What has passed through a running proxy. Safe to use from any thread."""

    def __init__(self, url: str, index: RunIndex) -> None:
        self.url = url
        self._index = index
        self._lock = threading.Lock()

    def conversations(
        self, *, session: str | None = None, trace_id: str | None = None, since: float = 0, include_earlier: bool = True
    ) -> list[list[Message]]:
        """The messages of each run that has a request with this session or trace id, oldest first.

        Given neither, those of all runs. Only requests from `since` on count, which is a value of `time.time()`, but
        a run comes whole. With `include_earlier=False` it comes without its earlier requests, and without those of
        another session or trace that were joined to it because they are identical.
        """
        return list(map(assemble_run, self._select(session, trace_id, since, include_earlier)))

    def usage(
        self, *, session: str | None = None, trace_id: str | None = None, since: float = 0
    ) -> tuple[ModelUsage, ...] | None:
        """The tokens and time of the requests that `conversations` selects with `include_earlier=False`."""
        return sum_usage([entry for run in self._select(session, trace_id, since, False) for entry in run.entries])

    def _select(
        self, session: str | None, trace_id: str | None, since: float, include_earlier: bool
    ) -> list[RunEntries]:
        tags = session and digest(session), trace_id and digest(trace_id.lower())

        def is_wanted(entry: Entry) -> bool:
            own = {entry.session, entry.trace} - {None}
            return include_earlier or (entry.started >= since and not (own and any(tags) and own.isdisjoint(tags)))

        with self._lock:
            self._index.update()
            runs = [self._index.read_entries(run) for run in self._index.find(*tags, since)]
        return [replace(run, entries=list(filter(is_wanted, run.entries))) for run in runs]

    def tools(self) -> list[Tool]:
        """The definitions seen in the requests."""
        with self._lock:
            self._index.update()
            return list(self._index.tools.values())


@contextmanager
def background_proxy(
    upstream: str, *, port: int = 0, timeout: float = DEFAULT_TIMEOUT, cassette: Cassette | None = None
) -> Iterator[BackgroundProxy]:
    """Run the proxy on loopback, and keep nothing once the block ends."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="goalpath-")))
        journal = stack.enter_context(closing(Journal(folder)))
        observer = Observer(stack.enter_context(closing(Stitcher(journal))))
        index = stack.enter_context(closing(RunIndex(journal)))
        yield BackgroundProxy(
            stack.enter_context(
                run_proxy(parse_upstream(upstream), observer, LOOPBACK, port, (), timeout, cassette=cassette)
            ),
            index,
        )


@contextmanager
def run_proxy(
    upstream: Upstream,
    observer: Observer,
    host: str,
    port: int,
    allowed_hosts: Collection[str],
    timeout: float,
    tls: ssl.SSLContext | None = None,
    cassette: Cassette | None = None,
) -> Iterator[str]:
    """Run the proxy while the block does, and yield its URL."""
    with (
        listen(host, port, upstream) as listener,
        run_in_background(serve_proxy(listener, upstream, observer, [host, *allowed_hosts], timeout, tls, cassette)),
    ):
        yield format_url(listener, "https" if tls else "http")
