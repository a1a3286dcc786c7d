"""Which entries of the journal make up one run.

A run is a conversation, with those that share its session or trace id, and those that ran inside one of its calls.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from goalpath.recorder.assembly import Group, Host, conversation
from goalpath.recorder.journal import Entry, Journal
from goalpath.recorder.nesting import Fit, Opening, fit, opening_of
from goalpath.recorder.scratch import scratch_database
from goalpath.schemas.run import Message, ToolCall
from goalpath.schemas.tool import Tool

_SCHEMA = """
CREATE TABLE entries (number INTEGER PRIMARY KEY, run, root, open, started, session, trace, waiting, failure);
CREATE INDEX by_run ON entries (run);
CREATE INDEX by_root ON entries (root);
CREATE INDEX by_session ON entries (session) WHERE session IS NOT NULL;
CREATE INDEX by_trace ON entries (trace) WHERE trace IS NOT NULL;
CREATE INDEX still_waiting ON entries (number) WHERE waiting;
CREATE TABLE roots (number INTEGER PRIMARY KEY, agent, text, host, tool, answered);
CREATE INDEX by_host ON roots (host) WHERE host IS NOT NULL;
CREATE TABLE runs (run INTEGER PRIMARY KEY, last);
CREATE INDEX by_last ON runs (last);
"""
_UNANSWERED_REACH = 100
"""A call that never got a result is compared with the conversations that open within this many entries."""


class _Row(NamedTuple):
    run: int
    root: int
    open: bool
    started: float


class Grouping:
    """A run is known by the number of one of its entries. One thread at a time may use this."""

    def __init__(self, journal: Journal) -> None:
        self.tools: dict[str, Tool] = {}
        self.seen = 0
        """The number of the last entry that was taken in."""
        self._journal = journal
        self._index = scratch_database(_SCHEMA)

    def catch_up(self, interrupted: Callable[[], bool] = lambda: False) -> None:
        """Take in the journal's new entries."""
        for entry in self._journal.since(self.seen):
            if interrupted():
                return
            self.seen = entry.number
            self.tools |= {tool.name: tool for tool in entry.tools}
            self._add(entry)

    def give_up_waiting(self) -> None:
        """Settle the calls that have no result, as none will come."""
        for (number,) in self._index.execute("SELECT number FROM entries WHERE waiting"):
            if caller := self._journal.get(number):
                self._nest(caller, None)

    def runs(self, after: int = 0) -> Iterator[tuple[int, int]]:
        """Each run that has changed since entry `after`, with the number of the entry at which it last did."""
        return iter(self._index.execute("SELECT run, last FROM runs WHERE last > ? ORDER BY run", (after,)))

    def exists(self, run: int) -> bool:
        """False once a run has turned out to be part of another."""
        return bool(self._column("SELECT 1 FROM runs WHERE run = ?", run))

    def find(self, session: str | None, trace: str | None, since: float) -> list[int]:
        tagged = "(session = :session OR trace = :trace) AND" if session or trace else ""
        query = f"SELECT DISTINCT run FROM entries WHERE {tagged} started >= :since ORDER BY run"
        return [run for (run,) in self._index.execute(query, {"session": session, "trace": trace, "since": since})]

    def group(self, run: int) -> Group:
        entries: dict[int, Entry] = {}
        hosts: dict[int, Host] = {}
        wanted = self._column("SELECT number FROM entries WHERE run = ?", run)
        wanted += self._column("SELECT failure FROM entries WHERE run = ? AND open AND failure", run)
        while wanted:  # A branch also needs the entries before it, and what ran inside their calls.
            number = wanted.pop()
            if number in entries or not (entry := self._journal.get(number)):
                continue
            entries[number] = entry
            wanted += [entry.after] if entry.after else []
            inside = self._index.execute("SELECT number, tool, answered FROM roots WHERE host = ?", (number,))
            for root, *host in inside:
                hosts[root] = Host(*host)
                wanted += self._column("SELECT number FROM entries WHERE root = ?", root)
        return Group([entries[number] for number in sorted(entries)], hosts)

    def _add(self, entry: Entry) -> None:
        parent = self._row(entry.after)
        if entry.failed:
            if parent and parent.open:
                self._index.execute("UPDATE entries SET failure = ? WHERE number = ?", (entry.number, entry.after))
                self._touch(parent.run)
            return
        run = parent.run if parent and parent.open else entry.number
        related = self._related(entry)
        waiting = bool(entry.reply and entry.reply[-1].get("tool_calls"))
        row = (entry.number, run, parent.root if parent else entry.number, entry.started, entry.session, entry.trace)
        self._index.execute("INSERT INTO entries VALUES (?, ?, ?, 1, ?, ?, ?, ?, NULL)", (*row, waiting))
        self._touch(run)
        for other in related:
            self._join(entry.number, other)
        if not parent:
            self._index.execute(
                "INSERT INTO roots (number, agent, text) VALUES (?, ?, ?)", (entry.number, *opening_of(entry))
            )
            return
        self._index.execute("UPDATE entries SET open = 0, waiting = 0 WHERE number = ?", (entry.after,))
        if earlier := self._journal.get(entry.after):
            self._nest(earlier, entry)

    def _related(self, entry: Entry) -> list[int]:
        """An entry with the same session, and one with the same trace id unless its session is another."""
        query = "SELECT number FROM entries WHERE {} ORDER BY number DESC LIMIT 1"
        related = self._column(query.format("session = ?"), entry.session) if entry.session else []
        if entry.trace:
            condition = "trace = ?1 AND (?2 IS NULL OR session IS NULL OR session = ?2)"
            related += self._column(query.format(condition), entry.trace, entry.session)
        return related

    def _nest(self, caller: Entry, answer: Entry | None) -> None:
        """Put the conversations that opened while the calls of `caller` were pending under those calls."""
        calls = caller.reply[-1].get("tool_calls", []) if caller.reply else []
        host = answer or caller
        own, run = self._row(caller.number), self._row(host.number)
        if not calls or not own or not run:
            return
        opened = self._index.execute(
            """SELECT number, agent, text, run = :run FROM roots JOIN entries USING (number)
            WHERE number > :first AND number < :last AND host IS NULL AND started >= :started
            AND (run = :run OR (session IS NULL AND trace IS NULL))""",
            {
                "run": run.run,
                "first": caller.number,
                "last": answer.number if answer else caller.number + _UNANSWERED_REACH,
                "started": caller.started,
            },
        ).fetchall()
        if not opened:
            return
        outer = Opening(*self._index.execute("SELECT agent, text FROM roots WHERE number = ?", (own.root,)).fetchone())
        free = {number: Opening(agent, text) for number, agent, text, _ in opened}
        for call in calls:
            for root in self._inside(call, outer, free, answer.sent if answer else []):
                del free[root]
                self._adopt(root, host, call["function"]["name"], answered=bool(answer))
        for root, _, _, tagged_alike in opened if answer else ():
            if tagged_alike and root in free:
                self._adopt(root, host, calls[0]["function"]["name"] if len(calls) == 1 else None, answered=True)

    def _inside(self, call: ToolCall, outer: Opening, free: dict[int, Opening], results: list[Message]) -> list[int]:
        """The conversations that fit the call. Of those that could stand for each other, only the best."""
        best: dict[Opening | str, tuple[Fit, int]] = {}
        for root, inner in free.items():
            if signs := fit(call, outer, inner, results, partial(self._ending, root)):
                kind = inner if signs.whole else inner.agent
                if kind not in best or signs > best[kind][0]:
                    best[kind] = signs, root
        return [root for _, root in best.values()]

    def _ending(self, root: int) -> str:
        (last,) = self._column("SELECT max(number) FROM entries WHERE root = ?", root)
        messages = conversation(self._journal.chain(last))
        return (messages[-1]["content"] or "") if messages else ""

    def _adopt(self, root: int, host: Entry, tool: str | None, *, answered: bool) -> None:
        values = (host.number, tool, answered, root)
        self._index.execute("UPDATE roots SET host = ?, tool = ?, answered = ? WHERE number = ?", values)
        for member in self._column("SELECT min(number) FROM entries WHERE root = ? GROUP BY run", root):
            self._join(host.number, member)

    def _join(self, *numbers: int) -> None:
        kept, gone = sorted(self._column("SELECT run FROM entries WHERE number IN (?, ?)", *numbers))
        if kept != gone:
            self._index.execute("UPDATE entries SET run = ? WHERE run = ?", (kept, gone))
            self._index.execute("DELETE FROM runs WHERE run = ?", (gone,))
        self._index.execute(
            "UPDATE runs SET last = (SELECT max(number) FROM entries WHERE run = ?1) WHERE run = ?1", (kept,)
        )

    def _touch(self, run: int) -> None:
        self._index.execute("INSERT OR REPLACE INTO runs VALUES (?, ?)", (run, self.seen))

    def _row(self, number: int | None) -> _Row | None:
        row = self._index.execute("SELECT run, root, open, started FROM entries WHERE number = ?", (number,)).fetchone()
        return _Row(*row) if row else None

    def _column(self, query: str, *values: Any) -> list[int]:
        return [value for (value,) in self._index.execute(query, values)]

    def close(self) -> None:
        self._index.close()
