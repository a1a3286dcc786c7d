"""Finding the exchange that a request continues, so that only what is new goes into the journal.

An entry is open until a request continues it. Conversations that have read alike so far each take an open entry of
their own; a request that finds none branches off, as a regenerated reply does.
"""

import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

from goalpath.formats.tool_lists import tools_in
from goalpath.formats.wire import Exchange
from goalpath.recorder.assembly import conversation
from goalpath.recorder.journal import Entry, Journal, Keys
from goalpath.recorder.likeness import History, digest, is_excerpt, is_rewording, is_same_turn, unseen
from goalpath.recorder.scratch import scratch_database
from goalpath.schemas.run import Message
from goalpath.schemas.tool import Tool

_SCHEMA = """
CREATE TABLE entries (number INTEGER PRIMARY KEY, open, prompt, after, trace, exact, plain, asked, turn, reply);
CREATE INDEX by_exact ON entries (exact, open);
CREATE INDEX by_plain ON entries (plain, open);
CREATE INDEX by_trace ON entries (trace, plain, open) WHERE trace IS NOT NULL;
CREATE INDEX by_asked ON entries (asked) WHERE open;
CREATE INDEX by_turn ON entries (turn) WHERE open;
CREATE INDEX by_reply ON entries (reply) WHERE open AND reply IS NOT NULL;
CREATE TABLE names (name PRIMARY KEY, number) WITHOUT ROWID;
CREATE TABLE toolsets (definitions PRIMARY KEY, toolset) WITHOUT ROWID;
"""
_CANDIDATES = 64
"""How many open entries are examined for a history that the client has rewritten."""
_DROPPED = 200
"""How many exchanges such a history may leave out between its first message and its last."""


class Source(NamedTuple):
    """Where an exchange came from."""

    started: float
    session: str | None = None
    trace: str | None = None
    redacted: bool = False


class _Parent(NamedTuple):
    number: int
    open: bool
    prompt: str


class Stitcher:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._index = scratch_database(_SCHEMA)
        self._unnoted: Entry | None = None
        self._usual_tools: tuple[Any, str] = None, ""
        """The last list of definitions that came again, and the digest of their names."""
        for entry in journal.since(0):
            self._note(entry)

    def catch_up(self) -> None:
        """Index the newest entry. `add` leaves that for later, since a client is waiting for it to return."""
        if self._unnoted:
            self._note(self._unnoted)
            self._unnoted = None

    def add(self, exchange: Exchange, source: Source, failed: str | None = None) -> None:
        """Append to the journal, unless the exchange holds nothing new."""
        self.catch_up()
        system = [message for message in exchange.sent if message["role"] == "system"]
        sent = [message for message in exchange.sent if message["role"] != "system"]
        reply = [] if failed else exchange.reply
        prompt = digest(*(message["content"] or "" for message in system)) if system else ""
        echo = keys = None
        parent = self._named(exchange.continues)
        if exchange.fetched:
            sent, reply = [], self._unseen(sent, reply, parent)
            if not reply:
                return
        else:
            history = History(sent, source.session or "", prompt)
            keys = history.keys(len(sent), reply[-1] if reply else None)
            if (found := self._echoed(history, source.trace)) and (not parent or parent.number == found[0].number):
                parent, echo, sent = found[0], sent[found[1]], sent[found[1] + 1 :]
            if parent and not parent.open and not exchange.known_as and self._is_repeat(parent, keys):
                return
        definitions, toolset, tools = self._tools(exchange.tools)
        self._unnoted = self._journal.append(
            **source._asdict(),
            ended=time.time(),
            after=parent and parent.number,
            system=[] if parent and parent.prompt == prompt else system,
            echo=echo if echo and "tool_calls" in echo else None,
            sent=sent,
            reply=reply,
            failed=failed,
            keys=keys,
            known_as=exchange.known_as,
            prompt=prompt,
            toolset=toolset,
            tools=tools,
            agent=exchange.agent,
            context=exchange.context,
        )
        if tools:
            self._index.execute("INSERT INTO toolsets VALUES (?, ?)", (definitions, toolset))

    def _note(self, entry: Entry) -> None:
        if entry.failed:
            return
        keys = [getattr(entry.keys, name, None) for name in ("exact", "plain", "asked", "turn", "reply")]
        row = (entry.number, entry.prompt, entry.after, entry.trace, *keys)
        self._index.execute("INSERT OR REPLACE INTO entries VALUES (?, 1, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        if entry.after:
            self._index.execute("UPDATE entries SET open = 0 WHERE number = ?", (entry.after,))
        for name in entry.known_as:
            self._index.execute("INSERT OR REPLACE INTO names VALUES (?, ?)", (name, entry.number))

    def _find(self, condition: str, *values: Any) -> _Parent | None:
        query = f"SELECT number, open, prompt FROM entries WHERE {condition} ORDER BY open DESC, number DESC LIMIT 1"
        row = self._index.execute(query, values).fetchone()
        return _Parent(*row) if row else None

    def _named(self, name: str | None) -> _Parent | None:
        return self._find("number = (SELECT number FROM names WHERE name = ?)", name) if name else None

    def _is_repeat(self, parent: _Parent, keys: Keys) -> bool:
        """Whether the request was answered before in the same words, and nothing came of that yet."""
        return bool(self._find("plain = ? AND open = 1 AND after = ?", keys.plain, parent.number))

    def _echoed(self, history: History, trace: str | None) -> tuple[_Parent, int] | None:
        """The entry whose reply stands last in the history, and the place at which it stands."""
        for place in reversed(range(len(history.messages))):
            if history.messages[place]["role"] == "assistant":
                keys = history.keys(place, history.messages[place])
                parent = (
                    (self._find("trace = ? AND plain = ?", trace, keys.plain) if trace else None)
                    or self._find("exact = ?", keys.exact)
                    or self._find("plain = ?", keys.plain)
                    or self._rewritten(history.messages[: place + 1], keys)
                )
                if parent:
                    return parent, place
        return None

    def _rewritten(self, messages: Sequence[Message], keys: Keys) -> _Parent | None:
        """The open entry behind a history in which the client changed the reply, or dropped or changed the rest."""
        for entry in self._open("turn", keys.turn):
            if is_excerpt(messages, conversation(self._journal.chain(entry.number, len(messages) + _DROPPED))):
                return _Parent(entry.number, True, entry.prompt)
        for entry in self._open("reply", keys.reply):
            if "tool_calls" in messages[-1] or is_same_turn(messages, entry.sent):
                return _Parent(entry.number, True, entry.prompt)
        for entry in self._open("asked", keys.asked):
            if is_rewording(messages[-1], entry.reply[-1]):
                return _Parent(entry.number, True, entry.prompt)
        return None

    def _open(self, column: str, key: str | None) -> Iterator[Entry]:
        query = f"SELECT number FROM entries WHERE {column} = ? AND open ORDER BY number DESC LIMIT {_CANDIDATES}"
        entries = (self._journal.get(number) for (number,) in self._index.execute(query, (key,)).fetchall())
        return (entry for entry in entries if entry and entry.reply)

    def _unseen(self, thread: list[Message], reply: list[Message], parent: _Parent | None) -> list[Message]:
        """What is new in a whole thread, or in one response, that the client fetched."""
        if thread:
            return unseen(thread, conversation(self._journal.chain(parent and parent.number)))
        started = self._journal.get(parent and parent.number)
        return reply if started and not started.reply else []

    def _tools(self, listed: Any) -> tuple[str, str, list[Tool]]:
        """Digests of a request's definitions and of their names, and the tools if this list is new."""
        if not listed:
            return "", "", []
        if listed == self._usual_tools[0]:
            return "", self._usual_tools[1], []
        definitions = digest(to_json(listed).decode())
        if known := self._index.execute(
            "SELECT toolset FROM toolsets WHERE definitions = ?", (definitions,)
        ).fetchone():
            self._usual_tools = listed, known[0]
            return definitions, known[0], []
        tools = tools_in(listed)
        return definitions, digest(*sorted(tool.name for tool in tools)), tools

    def close(self) -> None:
        self._index.close()
