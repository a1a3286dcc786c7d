"""Keeping a folder's cases, runs and tools file in step with its journal."""

import logging
import re
import sqlite3
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

from goalpath.distill.case import distill
from goalpath.distill.saving import case_path, run_path, save_pair
from goalpath.formats.tool_lists import tools_in
from goalpath.llm.model import Model
from goalpath.recorder.assembly import Group, assemble
from goalpath.recorder.grouping import Grouping
from goalpath.recorder.journal import Journal
from goalpath.recorder.ledger import Ledger, Saved
from goalpath.recorder.tally import Tally
from goalpath.schemas.case import Case
from goalpath.schemas.case_files import case_hash, load_case
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import read_json
from goalpath.schemas.run import Message, Run, save_run
from goalpath.schemas.tool import Tool, save_tools

TOOLS_FILE = "tools.json"
WITHOUT_CASE = "runs-without-case"
"""Such runs stay out of `runs`, all of which can be scored."""

_log = logging.getLogger(__name__)


class Saver:
    def __init__(
        self, journal: Journal, grouping: Grouping, ledger: Ledger, tools: Sequence[Tool], agent: str | None
    ) -> None:
        self._folder = journal.path.parent
        self._journal = journal
        self._grouping = grouping
        self._ledger = ledger
        self._given = {tool.name: tool for tool in tools}
        self._agent = agent
        self._saved_up_to = 0

    def save_all(self, tally: Tally, model: Model | None = None) -> None:
        """Bring every file up to date, at the start or the end of a recording."""
        self._grouping.catch_up(final=True)
        self._save_runs(0, tally, model, lambda: False)

    def save_new(self, interrupted: Callable[[], bool]) -> None:
        """Save what has changed, until `interrupted`. Stories are plain, as the conversations may go on."""
        self._grouping.catch_up()
        self._save_runs(self._saved_up_to, Tally(), None, interrupted)

    def _save_runs(self, after: int, tally: Tally, model: Model | None, interrupted: Callable[[], bool]) -> None:
        tools = self._grouping.tools
        try:
            tools = self._save_tools()
        except InputError as error:
            tally.count("unwritten", str(error))
        for run, last in self._grouping.runs(after):
            if interrupted():
                return
            try:
                self._save(run, last, list((tools | self._given).values()), model)
            except (InputError, OSError, sqlite3.Error) as error:
                tally.count("unwritten", str(error))
        for saved in [saved for saved in self._ledger.since(0) if self._is_part_of_another(saved)]:
            if not self._is_edited(saved):
                self._remove(saved.name)
            self._ledger.remove(saved)
        self._saved_up_to = self._grouping.seen

    def _save_tools(self) -> dict[str, Tool]:
        """The newest definitions take the place of those in the file, except for an effect written there."""
        path = self._folder / TOOLS_FILE
        before = {tool.name: tool for tool in tools_in(read_json(path))} if path.exists() else {}
        tools = before | {
            name: tool.model_copy(update={"effect": before[name].effect})
            if name in before and before[name].effect
            else tool
            for name, tool in self._grouping.tools.items()
        }
        if tools != before:
            save_tools(list(tools.values()), path)
        return tools

    def _save(self, number: int, last: int, tools: list[Tool], model: Model | None) -> None:
        started = entry.started if (entry := self._journal.get(number)) else 0
        before = self._ledger.get(number, started)
        if before and before.last == last and (before.told or not model or not self._is_as_written(before)):
            return
        group = self._grouping.group(number)
        messages = assemble(group)
        edited = before and self._is_edited(before)
        name = before.name if before and not edited else self._new_name(messages)
        if before and edited:
            _log.warning(
                "%s was edited, so it stays. Its conversation went on, as %s.",
                case_path(self._folder, before.name),
                name,
            )
        moment = datetime.fromtimestamp(group.entries[0].started).astimezone().isoformat(timespec="seconds")
        run = Run(id=name, started_at=moment, messages=messages)
        case = self._case(run, group, tools, model)
        saved = Saved(number, started, name, last, bool(model), case_hash(case) if case else "", time.time())
        self._ledger.put(saved._replace(last=0, hashes=f"{saved.hashes} {before.hashes if before else ''}"))
        if case:
            _log.info("Saved %s", save_pair(case, run, self._folder))
            self._paths(name)[2].unlink(missing_ok=True)
        else:
            self._remove(name)
            save_run(run, self._paths(name)[2])
        self._ledger.put(saved)

    def _case(self, run: Run, group: Group, tools: list[Tool], model: Model | None) -> Case | None:
        agent = self._agent or next((entry.agent for entry in group.entries if entry.agent), None)
        try:
            case = distill(run, tools, agent=agent, redacted=any(e.redacted for e in group.entries), model=model)
        except Exception as error:  # Whatever is wrong with one conversation, the others are saved.
            _log.warning("%s", error if isinstance(error, InputError) else f"{run.id}: gives no case ({error!r}).")
            return None
        context = next((entry.context for entry in group.entries if entry.context), None)
        return case.model_copy(update={"runtime_context": context}) if context else case

    def _new_name(self, messages: list[Message]) -> str:
        opening = next((m["content"] for m in messages if m["role"] == "user" and not m.get("internal")), None)
        words = "-".join(re.findall(r"[^\W_]+", (opening or "").lower()[:200])[:6])[:40].rstrip("-") or "chat"
        # Through `case_path`, which alters the few stems that would not do as a file's.
        names = (case_path("", f"{number:03}-{words}").stem for number in count(self._ledger.next_number()))
        return next(name for name in names if not any(path.exists() for path in self._paths(name)))

    def _is_part_of_another(self, saved: Saved) -> bool:
        entry = None if self._grouping.exists(saved.run) else self._journal.get(saved.run)
        return entry is not None and entry.started == saved.started

    def _is_edited(self, saved: Saved) -> bool:
        return case_path(self._folder, saved.name).exists() and not self._is_as_written(saved)

    def _is_as_written(self, saved: Saved) -> bool:
        try:
            return case_hash(load_case(case_path(self._folder, saved.name))) in saved.hashes
        except InputError:
            return False

    def _paths(self, name: str) -> tuple[Path, Path, Path]:
        run = run_path(self._folder, name)
        return case_path(self._folder, name), run, self._folder / WITHOUT_CASE / run.name

    def _remove(self, name: str) -> None:
        for path in self._paths(name):
            path.unlink(missing_ok=True)
