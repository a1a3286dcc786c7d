"""Decides which entries of the journal make up one run.

A run is a conversation, together with those that share its session or trace id and those of its sub-agents. A
sub-agent's conversation opens while a call is pending, and has one of the call's arguments in its prompt.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from goalpath.recorder.assembly import ParentCall, RunEntries, list_messages
from goalpath.recorder.journal import Entry, Journal, open_index
from goalpath.schemas.run import Message, ToolCall
from goalpath.schemas.tool import Tool
from goalpath.text.values import leaves, parse

_SCHEMA = """
CREATE TABLE entries (number INTEGER PRIMARY KEY, run, root, open, started, session, trace, pending, failure);
CREATE INDEX by_run ON entries (run);
CREATE INDEX by_root ON entries (root);
CREATE INDEX by_session ON entries (session) WHERE session IS NOT NULL;
CREATE INDEX by_trace ON entries (trace) WHERE trace IS NOT NULL;
CREATE INDEX by_pending ON entries (number) WHERE pending;
CREATE TABLE roots (number INTEGER PRIMARY KEY, agent, text, owner, tool, answered);
CREATE INDEX by_owner ON roots (owner) WHERE owner IS NOT NULL;
CREATE TABLE runs (run INTEGER PRIMARY KEY, last);
CREATE INDEX by_last ON runs (last);
"""
"""A root is the first entry of a conversation. A sub-agent's root has an owner, which is an entry of the caller."""
_UNANSWERED_RANGE = 100
"""A call that never got a result is compared with the conversations that open within this many entries."""
_DISTINCTIVE_WORDS = 4
"""An argument of this many words does not appear in another agent's prompt by chance."""
_MIN_ARGUMENT_LENGTH = 4


class _IndexRow(NamedTuple):
    run: int
    root: int
    open: bool


class _FirstPrompt(NamedTuple):
    agent: str
    text: str
    """The user messages of a conversation's first request, one per line."""


class _NestingSigns(NamedTuple):
    """The signs that a conversation belongs to a call, the strongest first."""

    reply_is_in_result: bool
    prompt_is_argument: bool


class RunIndex:
    """The runs of a journal. A run's number is that of one of its entries. For use by one thread at a time."""

    def __init__(self, journal: Journal) -> None:
        self.tools: dict[str, Tool] = {}
        """The latest definition of each tool."""
        self.last = 0
        """The number of the last entry that was indexed."""
        self._journal = journal
        self._index = open_index(_SCHEMA)

    def update(self, interrupted: Callable[[], bool] = lambda: False) -> None:
        """Index the journal's new entries."""
        for entry in self._journal.read_after(self.last):
            if interrupted():
                return
            self.last = entry.number
            self.tools |= {tool.name: tool for tool in entry.tools}
            self._add(entry)

    def close_pending_calls(self) -> None:
        """Find the sub-agents of the calls that have no result, as none will come."""
        for number in self._select("SELECT number FROM entries WHERE pending"):
            if caller := self._journal.read(number):
                self._nest_sub_agents(caller, None)

    def list_changed(self, after: int = 0) -> Iterator[tuple[int, int]]:
        """Each run that has changed since entry `after`, with the number of the entry that last changed it."""
        return iter(self._index.execute("SELECT run, last FROM runs WHERE last > ? ORDER BY run", (after,)))

    def exists(self, run: int) -> bool:
        """False once a run has turned out to be part of another."""
        return bool(self._select("SELECT 1 FROM runs WHERE run = ?", run))

    def find(self, session: str | None, trace: str | None, since: float) -> list[int]:
        tagged = "(session = :session OR trace = :trace) AND" if session or trace else ""
        query = f"SELECT DISTINCT run FROM entries WHERE {tagged} started >= :since ORDER BY run"
        return [run for (run,) in self._index.execute(query, {"session": session, "trace": trace, "since": since})]

    def read_entries(self, run: int) -> RunEntries:
        entries: dict[int, Entry] = {}
        parent_calls: dict[int, ParentCall] = {}
        wanted = self._select("SELECT number FROM entries WHERE run = ?", run)
        wanted += self._select("SELECT failure FROM entries WHERE run = ? AND open AND failure", run)
        while wanted:  # A branch also needs the entries before it, and their sub-agents.
            number = wanted.pop()
            if number in entries or not (entry := self._journal.read(number)):
                continue
            entries[number] = entry
            wanted += [entry.after] if entry.after else []
            nested = self._index.execute("SELECT number, tool, answered FROM roots WHERE owner = ?", (number,))
            for root, tool, answered in nested:
                parent_calls[root] = ParentCall(tool, answered)
                wanted += self._select("SELECT number FROM entries WHERE root = ?", root)
        return RunEntries([entries[number] for number in sorted(entries)], parent_calls)

    def _add(self, entry: Entry) -> None:
        parent = self._get_row(entry.after)
        if entry.failed:
            if parent and parent.open:
                self._index.execute("UPDATE entries SET failure = ? WHERE number = ?", (entry.number, entry.after))
                self._mark_changed(parent.run)
            return
        run = parent.run if parent and parent.open else entry.number
        related = self._find_same_tag(entry)
        pending = bool(entry.reply and entry.reply[-1].get("tool_calls"))
        row = (entry.number, run, parent.root if parent else entry.number, entry.started, entry.session, entry.trace)
        self._index.execute("INSERT INTO entries VALUES (?, ?, ?, 1, ?, ?, ?, ?, NULL)", (*row, pending))
        self._mark_changed(run)
        for other in related:
            self._merge_runs(entry.number, other)
        if not parent:
            text = "\n".join(_collapse_spaces(m["content"] or "") for m in entry.sent if m["role"] == "user")
            values = (entry.number, entry.agent_key, text)
            self._index.execute("INSERT INTO roots (number, agent, text) VALUES (?, ?, ?)", values)
            return
        self._index.execute("UPDATE entries SET open = 0, pending = 0 WHERE number = ?", (entry.after,))
        if caller := self._journal.read(entry.after):
            self._nest_sub_agents(caller, entry)

    def _find_same_tag(self, entry: Entry) -> list[int]:
        """An entry with the same session, and one with the same trace id unless its session is another."""
        query = "SELECT number FROM entries WHERE {} ORDER BY number DESC LIMIT 1"
        related = self._select(query.format("session = ?"), entry.session) if entry.session else []
        if entry.trace:
            condition = "trace = ?1 AND (?2 IS NULL OR session IS NULL OR session = ?2)"
            related += self._select(query.format(condition), entry.trace, entry.session)
        return related

    def _nest_sub_agents(self, caller: Entry, answer: Entry | None) -> None:
        """Put the conversations that opened while the calls of `caller` were pending under those calls."""
        calls = caller.reply[-1].get("tool_calls", []) if caller.reply else []
        owner = answer or caller
        caller_row, owner_row = self._get_row(caller.number), self._get_row(owner.number)
        if not calls or not caller_row or not owner_row:
            return
        opened = self._index.execute(
            """SELECT number, agent, text, run = :run FROM roots JOIN entries USING (number)
            WHERE number > :first AND number < :last AND owner IS NULL AND started >= :started
            AND (run = :run OR (session IS NULL AND trace IS NULL))""",
            {
                "run": owner_row.run,
                "first": caller.number,
                "last": answer.number if answer else caller.number + _UNANSWERED_RANGE,
                "started": caller.started,
            },
        ).fetchall()
        if not opened:
            return
        outer = self._index.execute("SELECT agent, text FROM roots WHERE number = ?", (caller_row.root,)).fetchone()
        candidates = {number: _FirstPrompt(agent, text) for number, agent, text, _ in opened}
        for call in calls:
            for root in self._match_call(call, _FirstPrompt(*outer), candidates, answer.sent if answer else []):
                del candidates[root]
                self._nest(root, owner, ParentCall(call["function"]["name"], answered=bool(answer)))
        only_tool = calls[0]["function"]["name"] if len(calls) == 1 else None
        for root, _, _, same_run in opened if answer else ():
            if same_run and root in candidates:
                self._nest(root, owner, ParentCall(only_tool, answered=True))

    def _match_call(
        self, call: ToolCall, outer: _FirstPrompt, candidates: dict[int, _FirstPrompt], results: list[Message]
    ) -> list[int]:
        """The conversations that belong to the call. Of interchangeable ones, only the best match."""
        arguments = [text for text in _list_texts(call["function"]["arguments"]) if text]
        best: dict[_FirstPrompt | str, tuple[_NestingSigns, int]] = {}
        for root, inner in candidates.items():
            if signs := _find_nesting_signs(arguments, outer, inner, results, partial(self._read_last_text, root)):
                kind = inner if signs.prompt_is_argument else inner.agent
                if kind not in best or signs > best[kind][0]:
                    best[kind] = signs, root
        return [root for _, root in best.values()]

    def _read_last_text(self, root: int) -> str:
        (last,) = self._select("SELECT max(number) FROM entries WHERE root = ?", root)
        messages = list_messages(self._journal.read_chain(last, 1))
        return (messages[-1]["content"] or "") if messages else ""

    def _nest(self, root: int, owner: Entry, call: ParentCall) -> None:
        values = (owner.number, *call, root)
        self._index.execute("UPDATE roots SET owner = ?, tool = ?, answered = ? WHERE number = ?", values)
        for member in self._select("SELECT min(number) FROM entries WHERE root = ? GROUP BY run", root):
            self._merge_runs(owner.number, member)

    def _merge_runs(self, *entry_numbers: int) -> None:
        kept, merged = sorted(self._select("SELECT run FROM entries WHERE number IN (?, ?)", *entry_numbers))
        if kept != merged:
            self._index.execute("UPDATE entries SET run = ? WHERE run = ?", (kept, merged))
            self._index.execute("DELETE FROM runs WHERE run = ?", (merged,))
        self._index.execute(
            "UPDATE runs SET last = (SELECT max(number) FROM entries WHERE run = ?1) WHERE run = ?1", (kept,)
        )

    def _mark_changed(self, run: int) -> None:
        self._index.execute("INSERT OR REPLACE INTO runs VALUES (?, ?)", (run, self.last))

    def _get_row(self, number: int | None) -> _IndexRow | None:
        row = self._index.execute("SELECT run, root, open FROM entries WHERE number = ?", (number,)).fetchone()
        return _IndexRow(*row) if row else None

    def _select(self, query: str, *values: Any) -> list[int]:
        return [value for (value,) in self._index.execute(query, values)]

    def close(self) -> None:
        self._index.close()


def _find_nesting_signs(
    arguments: Sequence[str],
    outer: _FirstPrompt,
    inner: _FirstPrompt,
    results: Sequence[Message],
    read_last_text: Callable[[], str],
) -> _NestingSigns | None:
    """None unless the conversation `inner` is the sub-agent of a call that the conversation `outer` made."""
    if inner == outer:  # Another user with the same opening line, which the agent passed to a tool unchanged.
        return None
    shared = [text for text in arguments if text in inner.text]
    if not shared:
        return None
    is_argument = not set(shared).isdisjoint(inner.text.split("\n"))
    last = _collapse_spaces(read_last_text())
    returned = bool(last) and any(last in text for result in results for text in _list_texts(result["content"] or ""))
    distinctive = max(len(text.split()) for text in shared) >= _DISTINCTIVE_WORDS
    if inner.agent and inner.agent == outer.agent:  # Most likely another user of the same agent.
        nested = is_argument and returned
    elif inner.agent == outer.agent:  # Neither has tools or a system prompt to tell them apart.
        nested = is_argument or (returned and distinctive)
    else:
        nested = is_argument or distinctive or (returned and max(map(len, shared)) >= _MIN_ARGUMENT_LENGTH)
    return _NestingSigns(returned, is_argument) if nested else None


def _list_texts(raw: str) -> list[str]:
    """A text, and the strings inside it if it is JSON."""
    return [_collapse_spaces(raw), *(_collapse_spaces(leaf) for _, leaf in leaves(parse(raw)) if isinstance(leaf, str))]


def _collapse_spaces(text: str) -> str:
    return " ".join(text.split())
