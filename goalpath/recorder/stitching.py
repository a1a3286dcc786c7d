"""Finds the exchange that a request continues, so that only the new messages go into the journal.

An entry is open until a request continues it. Conversations that are identical so far each take an open entry of their
own. A request that finds only a closed one starts a branch, as a regenerated reply does.

Messages are stored with their secrets masked, and the stored digests are those of the masked messages. The index has
the digests of the real ones, which do not change when a value turns out to be a secret. After a restart it has only the
stored digests, so a history is looked up in both forms.
"""

import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

from goalpath.formats.tool_lists import parse_tools
from goalpath.formats.wire import Exchange
from goalpath.masking.masker import TrafficMasker
from goalpath.masking.placeholders import PLACEHOLDER
from goalpath.recorder.assembly import list_messages
from goalpath.recorder.fingerprints import (
    HistoryDigests,
    digest,
    digest_prompt,
    find_new_messages,
    is_edited_reply,
    is_same_turn,
    is_subsequence,
)
from goalpath.recorder.journal import Entry, EntryKeys, Journal, open_index
from goalpath.recorder.journal_masking import mask_entries
from goalpath.schemas.run import Message
from goalpath.schemas.tool import Tool
from goalpath.schemas.usage import ModelUsage

_SCHEMA = """
CREATE TABLE entries (
    number INTEGER PRIMARY KEY, open, prompt, after, trace, ended, verbatim, exact, plain, asked, turn, reply
);
CREATE INDEX by_verbatim ON entries (verbatim, open);
CREATE INDEX by_exact ON entries (exact, open) WHERE verbatim != exact;
CREATE INDEX by_trace ON entries (trace, plain, open) WHERE trace IS NOT NULL;
CREATE TABLE names (name PRIMARY KEY, number) WITHOUT ROWID;
CREATE TABLE toolsets (definitions PRIMARY KEY, toolset) WITHOUT ROWID;
"""
_LAZY_INDEXES = {
    "plain": "(plain, open)",
    "asked": "(asked) WHERE open",
    "turn": "(turn) WHERE open",
    "reply": "(reply) WHERE open",
}
"""Made on first use. Most clients send a history back unchanged, and need not pay for these with each request."""
_MAX_CANDIDATES = 64
"""How many open entries are examined for a history that the client has rewritten."""
_MAX_DROPPED = 200
"""How many exchanges such a history may leave out between its first message and its last."""


class RequestInfo(NamedTuple):
    """The fields of an `Entry` that do not come from the messages."""

    started: float
    session: str | None = None
    trace: str | None = None
    usage: ModelUsage | None = None
    redacted: bool = False


class _Parent(NamedTuple):
    """The entry that a request continues."""

    number: int
    open: bool
    prompt: str
    ended: float


class Stitcher:
    """Appends exchanges to a journal, each linked to the one that it continues. For use on one thread."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._index = open_index(_SCHEMA)
        self._secrets = TrafficMasker()
        self._unindexed: tuple[Entry, EntryKeys | None] | None = None
        self._cached_toolset: tuple[Any, str] = None, ""
        """The last list of definitions that was repeated, and the digest of their names."""
        for entry in journal.read_after(0):
            self._add_to_index(entry, entry.keys)

    def update_index(self) -> None:
        """Index the newest entry. `add` leaves that for later, since a client is waiting for it to return."""
        if self._unindexed:
            self._add_to_index(*self._unindexed)
            self._unindexed = None

    def add(self, exchange: Exchange, info: RequestInfo, failure: str | None = None) -> None:
        """Append to the journal, unless the exchange contains nothing new."""
        self.update_index()
        masker, has_new_secrets = self._secrets.learn_exchange([*exchange.sent, *exchange.reply], exchange.context)
        real_system = [message for message in exchange.sent if message["role"] == "system"]
        system = masker.mask_messages(real_system)
        prompt = digest_prompt(system)
        real = [message for message in exchange.sent if message["role"] != "system"]
        length = len(real)
        real += [] if failure else exchange.reply
        masked = masker.mask_messages(real)
        sent, reply = masked[:length], masked[length:]
        echo = echo_index = None
        keys: list[EntryKeys] = []
        parent = self._find_by_name(exchange.continues)
        if exchange.fetched:
            sent, reply = [], self._select_new_messages(sent, reply, parent)
            if not reply:
                return
        else:
            forms = [real] if masked is real else [real, masked]
            histories = [HistoryDigests(form[:length], info.session or "", prompt) for form in forms]
            keys = [h.compute_keys(length, f[-1] if reply else None) for h, f in zip(histories, forms, strict=True)]
            found = self._find_by_history(histories, info)
            if found and (not parent or parent.number == found[0].number):
                parent, echo_index = found
                echo, sent = sent[echo_index], sent[echo_index + 1 :]
            if parent and not parent.open and not exchange.known_as and self._is_duplicate(parent, keys):
                return
        definitions, toolset, tools = self._digest_tools(exchange.tools)
        listing, listed_names, discovered = self._digest_tools(exchange.discovered_tools)
        same_prompt = parent and (parent.prompt == prompt or parent.prompt == digest_prompt(real_system))
        entry = self._journal.append(
            **info._asdict(),
            system=[] if same_prompt else system,
            echo=echo if echo and "tool_calls" in echo else None,
            sent=sent,
            reply=reply,
            tools=masker.mask(tools + discovered) if tools or discovered else [],
            context=exchange.context and masker.mask(exchange.context),
            ended=time.time(),
            after=parent and parent.number,
            history_opens_with_reply=echo_index == 0,
            failed=failure,
            keys=keys[-1] if keys else None,
            known_as=exchange.known_as,
            prompt=prompt,
            toolset=toolset,
            agent=exchange.agent,
        )
        self._unindexed = entry, keys[0] if keys else None
        if tools:
            self._index.execute("INSERT INTO toolsets VALUES (?, ?)", (definitions, toolset))
        if discovered:
            self._index.execute("INSERT OR IGNORE INTO toolsets VALUES (?, ?)", (listing, listed_names))
        if parent and has_new_secrets and PLACEHOLDER.search(entry.model_dump_json()):
            # For example, what the user typed has just been passed as a password.
            mask_entries(self._journal, self._journal.read_chain(parent.number), masker)

    def mask_all_entries(self) -> None:
        """Mask every secret that is known by now. `add` reaches only the earlier entries of the same conversation."""
        if self._secrets.remembered.values:
            mask_entries(self._journal, self._journal.read_after(0), self._secrets.remembered)

    def _add_to_index(self, entry: Entry, keys: EntryKeys | None) -> None:
        if entry.failed:
            return
        digests = (
            (keys.verbatim or keys.exact, keys.exact, keys.plain, keys.asked, keys.turn, keys.reply) if keys else ()
        )
        row = (entry.number, entry.prompt, entry.after, entry.trace, entry.ended, *(digests or [None] * 6))
        self._index.execute("INSERT OR REPLACE INTO entries VALUES (?, 1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        if entry.after:
            self._index.execute("UPDATE entries SET open = 0 WHERE number = ?", (entry.after,))
        for name in entry.known_as:
            self._index.execute("INSERT OR REPLACE INTO names VALUES (?, ?)", (name, entry.number))

    def _find(self, condition: str, *values: Any) -> _Parent | None:
        """The newest entry that meets the condition. Open entries come first."""
        query = f"SELECT number, open, prompt, ended FROM entries WHERE {condition} ORDER BY open DESC, number DESC"
        row = self._index.execute(query + " LIMIT 1", values).fetchone()
        return _Parent(*row) if row else None

    def _find_before(self, started: float, condition: str, *values: Any) -> _Parent | None:
        """As `_find`, but prefer a reply that the client can have had when it sent its request.

        A later one belongs to an identical conversation. Taking it would hide what ran during this one's calls.
        """
        newest = self._find(condition, *values)
        if newest and newest.open and newest.ended > started:
            return self._find(f"{condition} AND open = 1 AND ended <= ?", *values, started) or newest
        return newest

    def _find_by_name(self, name: str | None) -> _Parent | None:
        return self._find("number = (SELECT number FROM names WHERE name = ?)", name) if name else None

    def _is_duplicate(self, parent: _Parent, keys: list[EntryKeys]) -> bool:
        """Whether the request already got the same answer, and no request has continued that."""
        self._require_index("plain")
        return any(self._find("plain = ? AND open = 1 AND after = ?", form.plain, parent.number) for form in keys)

    def _find_by_history(self, histories: list[HistoryDigests], info: RequestInfo) -> tuple[_Parent, int] | None:
        """The entry whose reply comes last in the history, and that reply's index. The last form is the masked one."""
        masked = histories[-1].messages
        for index in reversed(range(len(masked))):
            if masked[index]["role"] != "assistant":
                continue
            forms = [history.compute_keys(index, history.messages[index]) for history in histories]
            for keys in forms:
                if parent := self._find_by_keys(keys, info):
                    return parent, index
            for keys in forms:
                if entry := self._find_rewritten(masked, index, keys):
                    return _Parent(entry.number, True, entry.prompt, entry.ended), index
        return None

    def _find_by_keys(self, keys: EntryKeys, info: RequestInfo) -> _Parent | None:
        return (
            (self._find("trace = ? AND plain = ?", info.trace, keys.plain) if info.trace else None)
            or self._find_before(info.started, "verbatim = ?", keys.verbatim or keys.exact)
            or self._find_before(info.started, "exact = ? AND verbatim != exact", keys.exact)
            or (self._find_before(info.started, "verbatim = ?", keys.exact) if keys.verbatim else None)
            or self._find_by_content(keys, info)
        )

    def _find_by_content(self, keys: EntryKeys, info: RequestInfo) -> _Parent | None:
        """For a history whose call ids or system prompt the client has changed."""
        self._require_index("plain")
        return self._find_before(info.started, "plain = ?", keys.plain)

    def _find_rewritten(self, history: Sequence[Message], index: int, keys: EntryKeys) -> Entry | None:
        """The open entry behind a history in which the client changed the reply, or dropped or changed the rest."""
        echo, length = history[index], index + 1
        same_reply = list(self._list_open("reply", keys.reply))
        if len(same_reply) == 1 and "tool_calls" in echo:  # A unique call id settles it, without reading the chain.
            return same_reply[0]
        for entry in self._list_open("turn", keys.turn):
            known = list_messages(self._journal.read_chain(entry.number, length + _MAX_DROPPED))
            if is_subsequence(history[:length], known):
                return entry
        for entry in same_reply:
            if "tool_calls" in echo or is_same_turn(history[:length], entry.sent):
                return entry
        same_request = self._list_open("asked", keys.asked)
        return next((entry for entry in same_request if is_edited_reply(echo, entry.reply[-1])), None)

    def _list_open(self, column: str, key: str | None) -> Iterator[Entry]:
        self._require_index(column)
        query = f"SELECT number FROM entries WHERE {column} = ? AND open ORDER BY number DESC LIMIT {_MAX_CANDIDATES}"
        entries = (self._journal.read(number) for (number,) in self._index.execute(query, (key,)).fetchall())
        return (entry for entry in entries if entry and entry.reply)

    def _require_index(self, column: str) -> None:
        self._index.execute(f"CREATE INDEX IF NOT EXISTS by_{column} ON entries {_LAZY_INDEXES[column]}")

    def _select_new_messages(
        self, thread: list[Message], reply: list[Message], parent: _Parent | None
    ) -> list[Message]:
        """What is new in a whole thread, or in one response, that the client fetched."""
        if thread:
            return find_new_messages(thread, list_messages(self._journal.read_chain(parent and parent.number)))
        request = self._journal.read(parent and parent.number)
        return reply if request and not request.reply else []

    def _digest_tools(self, listed: Any) -> tuple[str, str, list[Tool]]:
        """The digests of a request's definitions and of their names, and the tools if this list is new."""
        if not listed:
            return "", "", []
        if listed == self._cached_toolset[0]:
            return "", self._cached_toolset[1], []
        definitions = digest(to_json(listed).decode())
        known = self._index.execute("SELECT toolset FROM toolsets WHERE definitions = ?", (definitions,)).fetchone()
        if known:
            self._cached_toolset = listed, known[0]
            return definitions, known[0], []
        tools = parse_tools(listed)
        return definitions, digest(*sorted(tool.name for tool in tools)), tools

    def close(self) -> None:
        self._index.close()
