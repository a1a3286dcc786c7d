"""Keeping a folder's cases, runs and tools file in step with its journal."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from goalpath.distill.case import distill
from goalpath.files.cases import case_hash
from goalpath.llm.model import Model
from goalpath.recorder.assembly import Group, assemble
from goalpath.recorder.folder import Folder
from goalpath.recorder.grouping import Grouping
from goalpath.recorder.journal import Journal
from goalpath.recorder.ledger import Ledger, Saved
from goalpath.recorder.tally import Tally
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool

_QUIET_SECONDS = 1.0

_log = logging.getLogger(__name__)


@dataclass
class Saver:
    folder: Folder
    journal: Journal
    grouping: Grouping
    ledger: Ledger
    given_tools: Sequence[Tool]
    agent: str | None

    def save_all(self, tally: Tally | None = None, model: Model | None = None) -> None:
        """Bring every file up to date, at the start or the end of a recording. Only the end has a `tally`."""
        self.grouping.catch_up()
        self.grouping.give_up_waiting()
        self._save_runs(0, tally, model, lambda: False)

    @contextmanager
    def saving_when_quiet(self) -> Iterator[None]:
        """Making cases takes processor time from the proxy, so it waits for a pause in the traffic."""
        stop = threading.Event()
        thread = threading.Thread(target=self._watch, args=(stop, self.grouping.seen), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _watch(self, stop: threading.Event, saved: int) -> None:
        def interrupted() -> bool:
            return stop.is_set() or self.journal.last != last

        while not stop.is_set():
            last = self.journal.last
            stop.wait(_QUIET_SECONDS)
            if last != saved and not interrupted():
                self.grouping.catch_up(interrupted)
                self._save_runs(saved, None, None, interrupted)
                saved = saved if interrupted() else last

    def _save_runs(self, after: int, tally: Tally | None, model: Model | None, interrupted: Callable[[], bool]) -> None:
        tools = self.grouping.tools
        with _counting_faults(tally):
            tools = self.folder.add_tools(tools)
        known = list((tools | {tool.name: tool for tool in self.given_tools}).values())
        for run, last in self.grouping.runs(after):
            if interrupted():
                return
            with _counting_faults(tally):
                self._save(run, last, known, model)
        with _counting_faults(tally):
            for saved in list(filter(self._is_part_of_another, self.ledger.since(0))):
                if not self._is_edited(saved):
                    self.folder.remove(saved.name)
                self.ledger.remove(saved)

    def _save(self, number: int, last: int, tools: list[Tool], model: Model | None) -> None:
        started = entry.started if (entry := self.journal.get(number)) else 0
        before = self.ledger.get(number, started)
        if before and before.last == last and not (model and self._awaits_story(before)):
            return None
        group = self.grouping.group(number)
        messages = assemble(group)
        if before and not self._is_edited(before):
            name = before.name
        else:
            name = self.folder.free_name(self.ledger.next_number(), messages)
        moment = datetime.fromtimestamp(group.entries[0].started).astimezone().isoformat(timespec="seconds")
        run = Run(id=name, started_at=moment, messages=messages)
        case = self._case(run, group, tools, model)
        if before and name != before.name:
            _log.warning("%s was edited, so it stays. Its conversation went on, and is now %s.", before.name, name)
        elif before and self._is_edited(before):  # While the model wrote the story.
            return self._save(number, last, tools, model)
        told = bool(case and case.goalpath.origin and case.goalpath.origin.model)
        saved = Saved(number, started, name, last, told, case_hash(case) if case else "", time.time())
        self.ledger.put(saved._replace(last=0, hashes=f"{saved.hashes} {self.folder.hash_of(name)}"))
        self.folder.save(run, case)
        self.ledger.put(saved)
        if case:
            _log.info("Saved %s", self.folder.case(name))
        return None

    def _case(self, run: Run, group: Group, tools: list[Tool], model: Model | None) -> Case | None:
        agent = self.agent or next((entry.agent for entry in group.entries if entry.agent), None)
        try:
            case = distill(run, tools, agent=agent, redacted=any(e.redacted for e in group.entries), model=model)
        except Exception as error:  # Whatever is wrong with one conversation, the others are saved.
            reason = error if isinstance(error, InputError) else f"{run.id}: gives no case ({error!r})."
            _log.warning("%s The run is kept in runs-without-case.", reason)
            return None
        context = next((entry.context for entry in group.entries if entry.context), None)
        return case.model_copy(update={"runtime_context": context}) if context else case

    def _awaits_story(self, saved: Saved) -> bool:
        return not saved.told and self.folder.hash_of(saved.name) == saved.hashes

    def _is_edited(self, saved: Saved) -> bool:
        return self.folder.hash_of(saved.name) not in (None, *saved.hashes.split())

    def _is_part_of_another(self, saved: Saved) -> bool:
        if saved.run > self.grouping.seen or self.grouping.exists(saved.run):
            return False
        entry = self.journal.get(saved.run)
        return entry is not None and entry.started == saved.started


@contextmanager
def _counting_faults(tally: Tally | None) -> Iterator[None]:
    """What could not be written is tried again at the end of the recording, and reported then."""
    try:
        yield
    except (InputError, OSError, sqlite3.Error) as error:
        if tally:
            tally.count("unwritten", str(error))
