"""Parses the proxy's copy of the traffic and stores it in the journal. No error here reaches the client."""

import logging
import re
import sqlite3
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Literal
from urllib.parse import unquote

from goalpath.formats import orchestrate_runs
from goalpath.formats.protocols import read_exchange
from goalpath.formats.provider_usage import read_usage
from goalpath.formats.sse import parse_events
from goalpath.formats.wire import Exchange, WireRequest
from goalpath.masking.redaction import PatternTimeout, Redactor, rewrite_message
from goalpath.recorder import credentials
from goalpath.recorder.fingerprints import digest
from goalpath.recorder.stitching import RequestInfo, Stitcher
from goalpath.recorder.traffic import ParsedRequest, Traffic, UnreadableBody
from goalpath.schemas.errors import InputError
from goalpath.schemas.usage import ModelUsage
from goalpath.text.json_text import parse_json

SESSION_HEADER = "X-Goalpath-Session"

ProblemKind = Literal["failed", "not_understood", "unreadable", "unwritten"]

_WARNINGS: dict[ProblemKind, str] = {
    "failed": "Failed",
    "unreadable": "Passed on, but not recorded",
    "unwritten": "Not stored",
}
_MAX_DESCRIPTIONS = 50
_WRITE_ERRORS = (OSError, sqlite3.OperationalError)
_TRACEPARENT = re.compile(r"[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-")
_MODEL_IN_PATH = re.compile(r"/model/(.+)/[^/]+$|/models/([^/:]+):")
_OPAQUE_PATH_SEGMENT = re.compile(r"(?<=/)(?=[^/]*\d)(?=[^/]{20})[^/]+?(?=:[A-Za-z]+$|/|$)")

_log = logging.getLogger(__name__)


class RequestCounts:
    """How many exchanges were recorded, and why the others were not."""

    def __init__(self) -> None:
        self.recorded = 0
        self.problems: defaultdict[ProblemKind, Counter[str]] = defaultdict(Counter)

    def add(self, kind: ProblemKind, description: str) -> None:
        """Count a problem, and warn the first time. Traffic in an unknown protocol is left for the summary."""
        counter = self.problems[kind]
        if description not in counter and len(counter) >= _MAX_DESCRIPTIONS:
            description = "others"
        counter[description] += 1
        if counter[description] == 1 and kind in _WARNINGS:
            _log.warning("%s: %s.", _WARNINGS[kind], description.rstrip("."))


class Observer:
    """Takes what the proxy or the poller saw, and passes it to a `Stitcher`."""

    def __init__(self, stitcher: Stitcher, redactor: Redactor | None = None) -> None:
        self.counts = RequestCounts()
        self._stitcher = stitcher
        self._redactor = redactor
        self._agent_names: dict[str, str] = {}

    def parse_request_early(self, traffic: Traffic) -> None:
        """Parse the request while the response is still arriving, so that its end is delayed less."""
        with suppress(Exception):  # `observe` meets the same error, and reports it.
            self._stitcher.update_index()
            parse_request(traffic)

    def observe(self, traffic: Traffic) -> None:
        """Store a finished request and response, or count why that was not possible."""
        try:
            self._observe(traffic)
        except UnreadableBody as reason:
            self.counts.add("unreadable", f"{_describe(traffic)} has a body that {reason}")
        except Exception as error:  # Its text may quote private data.
            self.counts.add("unreadable", f"{_describe(traffic)} could not be read ({type(error).__name__})")

    def _observe(self, traffic: Traffic) -> None:
        request, remove_credentials = parse_request(traffic)
        events = [] if traffic.has_error_status else parse_events(traffic.response.decode())
        self._agent_names |= orchestrate_runs.agent_names(request, events)
        exchange = read_exchange(request, events)
        if failure := _explain_failure(traffic, exchange):
            self.counts.add("failed", f"{_describe(traffic)}: {failure}")
        if exchange:
            exchange.reply[:] = [rewrite_message(message, remove_credentials) for message in exchange.reply]
            seconds = None if traffic.replayed or exchange.fetched else round(time.time() - traffic.started, 3)
            info = _read_request_info(traffic, read_usage(events, _find_model(request), seconds))
            self.store(exchange, info, None if exchange.record_if_failed else failure)
        elif not failure:
            self.counts.add("not_understood", _describe(traffic))

    def store(self, exchange: Exchange, info: RequestInfo, failure: str | None = None) -> None:
        """Raises `UnreadableBody` if the exchange cannot be redacted in time."""
        if exchange.agent in self._agent_names:
            exchange = replace(exchange, agent=self._agent_names[exchange.agent])
        if self._redactor:
            exchange, info = _redact(exchange, self._redactor), info._replace(redacted=True)
        try:
            self._stitcher.add(exchange, info, failure)
        except _WRITE_ERRORS as error:
            self._count_write_error(error)
        else:
            self.counts.recorded += not failure

    def mask_earlier_entries(self) -> None:
        """Call this when the traffic has ended. See `Stitcher.mask_all_entries`."""
        try:
            self._stitcher.mask_all_entries()
        except (InputError, *_WRITE_ERRORS) as error:
            self._count_write_error(error)

    def _count_write_error(self, error: Exception) -> None:
        self.counts.add("unwritten", f"the journal cannot be written ({getattr(error, 'strerror', error)})")


def parse_request(traffic: Traffic) -> ParsedRequest:
    """Call this only once the request's body is whole, since the result is kept."""
    if not traffic.parsed_request:
        remove_credentials = partial(credentials.remove_credentials, credentials.find_credentials(traffic))
        body = _parse_object(remove_credentials(traffic.request.decode().decode(errors="replace")))
        traffic.parsed_request = WireRequest(traffic.path, body, traffic.method, traffic.headers), remove_credentials
    return traffic.parsed_request


def _find_model(request: WireRequest) -> str:
    if model := request.body.get("model"):
        return str(model)
    found = _MODEL_IN_PATH.search(unquote(request.path))
    return (found[1] or found[2]) if found else ""


def _parse_object(body: str) -> dict[str, Any]:
    try:
        value = parse_json(body.removeprefix("\ufeff"), "")
    except InputError:
        return {}
    return value if isinstance(value, dict) else {}


def _read_request_info(traffic: Traffic, usage: ModelUsage | None) -> RequestInfo:
    session = traffic.headers.get(SESSION_HEADER, "").strip()
    trace = _TRACEPARENT.match(traffic.headers.get("traceparent", "").strip().lower())
    return RequestInfo(
        traffic.started, digest(session) if session else None, digest(trace[1]) if trace else None, usage
    )


def _explain_failure(traffic: Traffic, exchange: Exchange | None) -> str | None:
    if traffic.has_error_status:
        return f"status {traffic.status}"
    if not exchange or (traffic.interruption and not exchange.finished):
        return traffic.interruption
    if exchange.failed:
        return "the response contains an error"
    return None if exchange.reply or exchange.known_as else "the response contains no reply"


def _redact(exchange: Exchange, redactor: Redactor) -> Exchange:
    try:
        return replace(
            exchange,
            sent=redactor.redact_messages(exchange.sent),
            reply=redactor.redact_messages(exchange.reply),
            tools=redactor.redact_schema(exchange.tools),
            discovered_tools=redactor.redact_schema(exchange.discovered_tools),
            context=redactor.redact_value(exchange.context),
        )
    except PatternTimeout as error:
        raise UnreadableBody(str(error)) from None


def _describe(traffic: Traffic) -> str:
    """The method and the path, without the segments that may be ids or keys."""
    return f"{traffic.method} {_OPAQUE_PATH_SEGMENT.sub('…', traffic.path[:300].partition(';')[0])}"
