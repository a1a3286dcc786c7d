"""A folder of model responses, one file each, from which the proxy answers equal requests."""

import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode

from pydantic import ValidationError

from goalpath.distill.writer import name_from_opening
from goalpath.files.disk import StrPath, changing_folder, format_json, read_json, write_text
from goalpath.formats.event_writer import CONTENT_TYPES, Framing, detect_framing, format_events
from goalpath.formats.messages import MALFORMED
from goalpath.formats.protocols import read_exchange
from goalpath.formats.sse import Event, parse_events
from goalpath.formats.stream_conversion import convert_to_requested_form
from goalpath.formats.wire import WireRequest
from goalpath.masking.placeholders import PLACEHOLDER
from goalpath.recorder.cassette_masking import CassetteSecrets, leaves_and_empty_containers
from goalpath.recorder.credentials import is_credential_name
from goalpath.recorder.fingerprints import digest
from goalpath.recorder.observer import parse_request
from goalpath.recorder.traffic import Traffic, UnreadableBody
from goalpath.schemas.base import FORMAT_VERSION, FormatVersion, NoExtraKeysModel
from goalpath.schemas.errors import InputError, describe_faults
from goalpath.schemas.run import Message
from goalpath.text.values import JsonPath

_FILE_NAME = re.compile(r".*-[0-9a-f]{20}\.json")
_VERSION_SEGMENT = re.compile(r"^/v\d\w*(?=/)")
"""Depending on the client, it is part of the base URL or of the path."""
_IGNORED_KEYS = ("user", "metadata", "prompt_cache_key", "safety_identifier", "requestMetadata", "labels")
"""These tag a request, often with a new value each time, and do not change its answer."""
_STREAM_KEYS = ("stream", "stream_options")
_EXCERPT = 60


class StoredExchange(NoExtraKeysModel):
    """One file of a cassette. Secrets in it are masked."""

    format_version: FormatVersion = FORMAT_VERSION
    target: str
    """The method, the path and the query."""
    reply: list[Message] = []
    """What `events` amount to. It is only there for people to read."""
    request: dict[str, Any]
    framing: Framing
    events: list[Event]
    secrets: dict[str, int] = {}
    """The length of each secret, by its placeholder."""


class StoredResponse(NamedTuple):
    content_type: str
    body: bytes


class CassetteMiss(Exception):
    """Offline, a request has no stored response."""


class Cassette:
    """Safe to use from any thread. Raises `InputError` if the folder or one of its files cannot be used."""

    def __init__(self, folder: StrPath, *, offline: bool = False) -> None:
        self.folder = Path(folder)
        self.offline = offline
        self.hits = 0
        self.stored = 0
        self.misses: list[str] = []
        """Why each request that came offline could not be answered."""
        self._secrets = CassetteSecrets()
        self._lock = threading.Lock()
        self._files = dict(_read_files(self.folder))
        if offline and not self._files:
            raise InputError(f"{folder}: contains no stored responses. Run once without --offline to record them.")
        for exchange in self._files.values():
            self._secrets.lengths |= exchange.secrets
        self._by_key = {_compute_key(exchange.target, exchange.request): path for path, exchange in self._files.items()}

    def find(self, traffic: Traffic) -> StoredResponse | None:
        """The response to an equal request. Offline, raises `CassetteMiss` if there is none."""
        try:
            request = parse_request(traffic)[0]
        except UnreadableBody as reason:
            if self.offline:
                raise CassetteMiss(f"a cassette cannot answer a body that {reason}") from None
            return None
        target = _format_target(traffic)
        with self._lock:
            with suppress(InputError):  # `store` meets the same error, and reports it.
                self._learn(request.body, _read_messages(request, []))
            body = self._secrets.mask(request.body)
            for key in (_compute_key(target, body), _compute_key(target, body | {"stream": not body.get("stream")})):
                if (path := self._by_key.get(key)) and (response := self._format_response(self._files[path], body)):
                    self.hits += 1
                    return response
            if not self.offline:
                return None
            self.misses.append(self._explain_miss(target, body))
            raise CassetteMiss(self.misses[-1])

    def store(self, traffic: Traffic) -> None:
        """Keep a response if it is whole, is JSON and answers JSON. Of equal requests, the first is kept."""
        request, remove_credentials = parse_request(traffic)
        if traffic.status != 200 or not _is_json(traffic):
            return
        raw = traffic.response.decode()
        events = json.loads(remove_credentials(json.dumps(parse_events(raw))))
        exchange = read_exchange(request, deepcopy(events))  # Readers assemble a stream in place.
        is_whole = not traffic.interruption or (exchange and exchange.finished)
        if (
            not events
            or not is_whole
            or (exchange and (exchange.failed or (exchange.fetched and not exchange.finished)))
        ):
            return
        with self._lock:
            if exchange:
                self._learn(request.body, exchange.sent + exchange.reply)
            else:
                self._learn({"request": request.body, "events": events}, [])
            stored = self._mask(
                StoredExchange(
                    target=_format_target(traffic),
                    reply=exchange.reply if exchange else [],
                    request={key: value for key, value in request.body.items() if key not in _IGNORED_KEYS},
                    framing=detect_framing(raw, events),
                    events=events,
                )
            )
            if _compute_key(stored.target, stored.request) not in self._by_key:
                self._write(stored)
                self.stored += 1

    def _format_response(self, stored: StoredExchange, body: dict[str, Any]) -> StoredResponse | None:
        events, framing = self._secrets.unmask_events(stored.events), stored.framing
        if bool(body.get("stream")) != bool(stored.request.get("stream")):
            events = convert_to_requested_form(WireRequest(stored.target.partition(" ")[2], body), events)
            framing = "sse" if body.get("stream") else "json"
        return StoredResponse(CONTENT_TYPES[framing], format_events(events, framing)) if events else None

    def _learn(self, body: dict[str, Any], messages: list[Message]) -> None:
        """A value that turns out to be a secret is also taken out of the files that have it."""
        if not (new := self._secrets.learn(body, messages)):
            return
        for path, stored in list(self._files.items()):
            may_have_it = new.may_appear_in(str([stored.request, stored.reply or stored.events]))
            if may_have_it and (masked := self._mask(stored)) != stored:
                del self._files[path]
                self._by_key.pop(_compute_key(stored.target, stored.request), None)
                if self._write(masked) != path and not self.offline:
                    with changing_folder(self.folder):
                        path.unlink(missing_ok=True)

    def _mask(self, stored: StoredExchange) -> StoredExchange:
        content = {
            "reply": self._secrets.mask(stored.reply),
            "request": self._secrets.mask(stored.request),
            "events": self._secrets.mask_events(stored.events),
        }
        found = sorted(self._secrets.lengths.keys() & PLACEHOLDER.findall(json.dumps(content)))
        return stored.model_copy(update=content | {"secrets": {name: self._secrets.lengths[name] for name in found}})

    def _write(self, stored: StoredExchange) -> Path:
        """The name follows from the content, so that a file that is recorded again replaces the old one in git."""
        key = _compute_key(stored.target, stored.request)
        sent = _read_messages(_as_request(stored.target, stored.request), [])
        turn = sum(message["role"] == "assistant" for message in sent) + 1
        path = self.folder / f"{name_from_opening(sent)}-{turn:02}-{key}.json"
        if not self.offline:
            write_text(path, _format_file(stored))
        self._files[path], self._by_key[key] = stored, path
        return path

    def _explain_miss(self, target: str, body: dict[str, Any]) -> str:
        remedy = "Run without --offline to record it"
        asked = dict(leaves_and_empty_containers(_normalize(target, body)))
        candidates = {
            path: dict(leaves_and_empty_containers(_normalize(target, stored.request)))
            for path, stored in self._files.items()
            if stored.target == target
        }
        if not candidates:
            return f"the cassette {self.folder} has no response to {target}. {remedy}"
        differences = {path: _list_differences(stored, asked) for path, stored in candidates.items()}
        nearest = min(differences, key=lambda path: len(differences[path]))
        place = differences[nearest][0]
        where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(".")
        before, now = _excerpt_difference(
            *(
                json.dumps(side[place], ensure_ascii=False) if place in side else "nothing"
                for side in (candidates[nearest], asked)
            )
        )
        return (
            f"the cassette has no response to this request. It first differs from {nearest} at {where or 'the body'}: "
            f"recorded {before}, now {now}. {remedy}"
        )


def _read_files(folder: Path) -> Iterator[tuple[Path, StoredExchange]]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file. Name a folder for the cassette.")
    for path in sorted(folder.glob("*.json")):
        if _FILE_NAME.fullmatch(path.name):
            try:
                yield path, StoredExchange.model_validate(read_json(path))
            except ValidationError as error:
                raise InputError(f"{path}: {describe_faults(error)[0]} Or delete it, to record it again.") from None


def _format_file(stored: StoredExchange) -> str:
    """The events come last, one on a line, since a stream has hundreds."""
    fields = stored.model_dump(mode="json", exclude_defaults=True, exclude={"events"})
    head = format_json({"format_version": FORMAT_VERSION} | fields).rstrip().removesuffix("}").rstrip()
    lines = ",\n".join(f"    {json.dumps(event, ensure_ascii=False)}" for event in stored.events)
    return f'{head},\n  "events": [\n{lines}\n  ]\n}}\n'


def _is_json(traffic: Traffic) -> bool:
    """Whether the request has a JSON object or no body. Uploads would all seem equal."""
    return bool(parse_request(traffic)[0].body) or traffic.request.decode().strip() in (b"", b"{}")


def _format_target(traffic: Traffic) -> str:
    query = urlencode(sorted(pair for pair in parse_qsl(traffic.query) if not is_credential_name(pair[0])))
    path = parse_request(traffic)[1](unquote(_VERSION_SEGMENT.sub("", traffic.path)))
    return f"{traffic.method} {path}{'?' * bool(query)}{query}"


def _as_request(target: str, body: dict[str, Any]) -> WireRequest:
    method, _, path = target.partition("?")[0].partition(" ")
    return WireRequest(path, body, method)


def _read_messages(request: WireRequest, events: list[Event]) -> list[Message]:
    with suppress(*MALFORMED):
        if exchange := read_exchange(request, events):
            return exchange.sent + exchange.reply
    return []


def _normalize(target: str, body: dict[str, Any]) -> Any:
    """What makes two requests equal. Call ids are numbered, since some clients make up new ones each time."""
    calls = (
        call for message in _read_messages(_as_request(target, body), []) for call in message.get("tool_calls", ())
    )
    ids = {name: f"call {number}" for number, name in enumerate(dict.fromkeys(call["id"] for call in calls), 1) if name}

    def renumber(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: renumber(item, name) for name, item in value.items() if item is not None or key}
        if isinstance(value, list):
            return [renumber(item, key) for item in value]
        return ids.get(value, value) if isinstance(value, str) and key.lower().endswith("id") else value

    kept = {key: value for key, value in body.items() if key not in _IGNORED_KEYS + _STREAM_KEYS}
    return renumber(kept, "") | {"stream": bool(body.get("stream"))}


def _compute_key(target: str, body: dict[str, Any]) -> str:
    return digest(target, json.dumps(_normalize(target, body), sort_keys=True))


def _list_differences(stored: dict[JsonPath, Any], asked: dict[JsonPath, Any]) -> list[JsonPath]:
    """In the request's order, but for `stream`, which is seldom the reason."""
    places = (
        place for place in asked | stored if place not in stored or place not in asked or stored[place] != asked[place]
    )
    return sorted(places, key=lambda place: place == ("stream",)) or [()]


def _excerpt_difference(before: str, now: str) -> list[str]:
    start = max(0, len(os.path.commonprefix([before, now])) - _EXCERPT // 3)  # noqa: RUF071
    return [
        "…" * bool(start) + text[start : start + _EXCERPT] + "…" * (len(text) > start + _EXCERPT)
        for text in (before, now)
    ]
