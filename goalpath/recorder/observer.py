"""Reading our copy of the traffic into the journal. No fault here reaches the chat."""

import re
import sqlite3
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from goalpath.formats import anthropic, gemini, openai_chat, openai_responses, orchestrate_runs
from goalpath.formats.sse import events_in
from goalpath.formats.wire import Exchange, Request, Wire
from goalpath.recorder.bodies import Unreadable
from goalpath.recorder.credentials import credentials_in, label_of, without
from goalpath.recorder.likeness import digest
from goalpath.recorder.redaction import Redactor, rewritten
from goalpath.recorder.stitching import Source, Stitcher
from goalpath.recorder.tally import Tally
from goalpath.recorder.traffic import Asked, Traffic
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import parse_json

SESSION_HEADER = "X-Goalpath-Session"

_WIRES: tuple[Wire, ...] = (orchestrate_runs, openai_chat, anthropic, gemini, openai_responses)
_TRACEPARENT = re.compile(r"[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-")


class Observer:
    def __init__(self, stitcher: Stitcher, redactor: Redactor | None = None) -> None:
        self.tally = Tally()
        self._stitcher = stitcher
        self._redactor = redactor
        self._agents: dict[str, str] = {}

    def expect(self, traffic: Traffic) -> None:
        """Read a whole request while the upstream works on it, so that the end of the response waits less."""
        with suppress(Exception):  # `see` meets the same fault, and reports it.
            self._stitcher.catch_up()
            traffic.asked = _asked(traffic)

    def see(self, traffic: Traffic) -> None:
        try:
            self._see(traffic)
        except Unreadable as reason:
            self.tally.count("unreadable", f"{label_of(traffic)} has a body that {reason}")
        except Exception as error:  # Its text may quote private data.
            self.tally.count("unreadable", f"{label_of(traffic)} could not be read ({type(error).__name__})")

    def _see(self, traffic: Traffic) -> None:
        request, scrub = traffic.asked or _asked(traffic)
        events = [] if traffic.refused else events_in(traffic.response.decoded())
        self._agents |= orchestrate_runs.agent_names(request, events)
        wire = next((wire for wire in _WIRES if wire.recognises(request, events)), None)
        exchange = wire.read(request, events) if wire else None
        if failed := _failure(traffic, exchange):
            self.tally.count("failed", f"{label_of(traffic)}: {failed}")
        if exchange:
            exchange.reply[:] = [rewritten(message, scrub) for message in exchange.reply]
            self.keep(exchange, _source(traffic), None if exchange.kept else failed)
        elif not failed:
            self.tally.count("not_understood", label_of(traffic))

    def keep(self, exchange: Exchange, source: Source, failed: str | None = None) -> None:
        if exchange.agent in self._agents:
            exchange = replace(exchange, agent=self._agents[exchange.agent])
        if self._redactor:
            exchange, source = self._redactor(exchange), source._replace(redacted=True)
        try:
            self._stitcher.add(exchange, source, failed)
        except (OSError, sqlite3.OperationalError) as error:
            self.tally.count("unwritten", f"the journal cannot be written ({getattr(error, 'strerror', error)})")
        else:
            self.tally.recorded += not failed


def _asked(traffic: Traffic) -> Asked:
    scrub = partial(without, credentials_in(traffic))
    body = _object_in(scrub(traffic.request.decoded().decode(errors="replace")))
    return Request(traffic.path, body, traffic.method, traffic.headers), scrub


def _failure(traffic: Traffic, exchange: Exchange | None) -> str | None:
    if traffic.refused:
        return f"status {traffic.status}"
    if not exchange or (traffic.broke and not exchange.finished):
        return traffic.broke
    if exchange.failed:
        return "the response holds an error"
    return None if exchange.reply or exchange.known_as else "the response holds no reply"


def _source(traffic: Traffic) -> Source:
    session = traffic.headers.get(SESSION_HEADER, "").strip()
    trace = _TRACEPARENT.match(traffic.headers.get("traceparent", "").strip().lower())
    return Source(traffic.started, digest(session) if session else None, digest(trace[1]) if trace else None)


def _object_in(body: str) -> dict[str, Any]:
    try:
        value = parse_json(body.removeprefix("\ufeff"), "")
    except InputError:
        return {}
    return value if isinstance(value, dict) else {}
