"""Reading our copy of the traffic into the journal. No fault here reaches the chat."""

import re
import sqlite3
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import parse_qsl

from goalpath.formats import anthropic, gemini, openai_chat, openai_responses, orchestrate_runs
from goalpath.formats.sse import events_in
from goalpath.formats.wire import Exchange, Request, Wire
from goalpath.recorder.bodies import Unreadable
from goalpath.recorder.likeness import digest
from goalpath.recorder.stitching import Source, Stitcher
from goalpath.recorder.tally import Tally
from goalpath.recorder.traffic import Traffic
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import parse_json

SESSION_HEADER = "X-Goalpath-Session"

_WIRES: tuple[Wire, ...] = (orchestrate_runs, openai_chat, anthropic, gemini, openai_responses)
_TRACEPARENT = re.compile(r"[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-")
_CREDENTIAL_NAME = re.compile("auth|key|token|secret|cookie|sig|password", re.IGNORECASE)
# Not the words that stand in for a key at local servers, such as "not-needed".
_CREDENTIAL = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z])[\w.~+/-]{10,}|[\w.~+/-]{20,}")
_OPAQUE_STEP = re.compile(r"(?<=/)(?=[^/]*\d)[^/:]{20,}")


class Observer:
    def __init__(self, stitcher: Stitcher, redact: Callable[[Exchange], Exchange] | None = None) -> None:
        self.tally = Tally()
        self._stitcher = stitcher
        self._redact = redact
        self._agents: dict[str, str] = {}

    def see(self, traffic: Traffic) -> None:
        try:
            self._see(traffic)
        except Unreadable as reason:
            self.tally.count("unreadable", f"{_label(traffic)} has a body that {reason}")
        except Exception as error:  # Its text may quote private data.
            self.tally.count("unreadable", f"{_label(traffic)} could not be read ({type(error).__name__})")

    def _see(self, traffic: Traffic) -> None:
        secrets = _credentials(traffic)
        request = Request(
            traffic.path, _object_in(_without(secrets, traffic.request.decoded())), traffic.method, traffic.headers
        )
        refused = traffic.status >= 300
        events = [] if refused else events_in(_without(secrets, traffic.response.decoded()))
        self._agents |= orchestrate_runs.agent_names(request, events)
        wire = next((wire for wire in _WIRES if wire.recognises(request, events)), None)
        exchange = wire.read(request, events) if wire else None
        failed = f"status {traffic.status}" if refused else _failure(exchange, traffic) if exchange else traffic.broke
        if failed:
            self.tally.count("failed", f"{_label(traffic)}: {failed}")
        if exchange:
            session = traffic.headers.get(SESSION_HEADER, "").strip()
            trace = _TRACEPARENT.match(traffic.headers.get("traceparent", "").strip().lower())
            source = Source(traffic.started, digest(session) if session else None, trace and digest(trace[1]))
            self.keep(exchange, source, None if exchange.kept and not refused else failed)
        elif not failed:
            self.tally.count("not_understood", _label(traffic))

    def keep(self, exchange: Exchange, source: Source, failed: str | None = None) -> None:
        if exchange.agent in self._agents:
            exchange = replace(exchange, agent=self._agents[exchange.agent])
        if self._redact:
            exchange, source = self._redact(exchange), source._replace(redacted=True)
        try:
            self._stitcher.add(exchange, source, failed)
        except (OSError, sqlite3.Error) as error:
            self.tally.count("unwritten", f"the journal cannot be written ({getattr(error, 'strerror', error)})")
        else:
            self.tally.recorded += not failed


def _failure(exchange: Exchange, traffic: Traffic) -> str | None:
    if traffic.broke and not exchange.finished:
        return traffic.broke
    if exchange.failed:
        return "the response holds an error"
    return None if exchange.reply or exchange.known_as else "the response holds no reply"


def _label(traffic: Traffic) -> str:
    """The method and the path, without steps that may be ids or keys."""
    return f"{traffic.method} {_OPAQUE_STEP.sub('…', traffic.path.partition(';')[0])[:120]}"


def _credentials(traffic: Traffic) -> list[bytes]:
    pairs = [*traffic.headers.items(), *(parse_qsl(traffic.query) if traffic.query else ())]
    values = [value for name, value in pairs if _CREDENTIAL_NAME.search(name)]
    return [secret.encode() for value in values for secret in _CREDENTIAL.findall(value)]


def _without(secrets: list[bytes], body: bytes) -> bytes:
    """A tool's result or an error may quote the request's own key."""
    for secret in secrets:
        body = body.replace(secret, b"[credential]")
    return body


def _object_in(body: bytes) -> dict[str, object]:
    try:
        value = parse_json(body, "") if body else None
    except InputError:
        return {}
    return value if isinstance(value, dict) else {}
