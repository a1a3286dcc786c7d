"""Keeps a folder's cases, runs and tool definitions up to date with its journal, without undoing a person's changes.

When a conversation goes on, what happens to its files depends on what a person did to them:

    nothing                  they are replaced
    edited only the case     they stay, and the longer conversation is saved under a new name, with the values
                             that the person took out masked
    edited the run, or       they stay as they are, and nothing that contains the conversation is saved again. That
    deleted either file      would bring back what the person removed. The new turns are in the journal.
"""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from goalpath.distill.case import distill
from goalpath.distill.writer import UNKNOWN, DatasetWriter, name_from_opening
from goalpath.files.disk import read_json, read_text, safe_name
from goalpath.formats.tool_lists import parse_tools
from goalpath.llm.model import Model
from goalpath.masking.masker import mask, mask_run
from goalpath.recorder.assembly import RunEntries, assemble_run, sum_usage
from goalpath.recorder.grouping import RunIndex
from goalpath.recorder.journal import Journal
from goalpath.recorder.observer import RequestCounts
from goalpath.recorder.removed_values import find_removed_values, mask_removed_values
from goalpath.recorder.save_log import SavedRun, SaveLog, format_hashes
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Message, Run
from goalpath.schemas.tool import Tool
from goalpath.tools.sources import save_tools

_IDLE_SECONDS = 1.0
_TOOL_FILES = ("tools.json", "recorded-tools.json")
"""The second is used if the first is a person's."""
_TOOL_KEYS = {"name", "description", "inputSchema", "outputSchema", "annotations"}

_log = logging.getLogger(__name__)


@dataclass
class RecordingSaver:
    """Saves a journal's runs as files. For use by one thread at a time."""

    writer: DatasetWriter
    journal: Journal
    index: RunIndex
    save_log: SaveLog
    given_tools: Sequence[Tool]
    agent: str | None
    tools_path: Path | None = None
    """The file that has the recorded tool definitions, once there is one."""
    not_updated: list[str] = field(default_factory=list)
    """The names of the conversations that went on after a person deleted their files or edited their run."""

    def recover(self) -> None:
        """Save what an earlier recording left unsaved."""
        self.index.update()
        self.index.close_pending_calls()
        for saved in list(self.save_log.list_saved()):
            if saved.fingerprints[0].run == UNKNOWN:
                with _count_errors(None):
                    self._add_run_hash(saved)
        self._save_changed(0, None, None, lambda: False)

    @contextmanager
    def save_when_idle(self) -> Iterator[None]:
        """Save on another thread. Making cases takes CPU time from the proxy, so it waits for a pause in traffic."""
        stop = threading.Event()
        thread = threading.Thread(target=self._watch, args=(stop, self.index.last), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def finish(self, counts: RequestCounts, model: Model | None) -> None:
        """Bring every file up to date, and add what cannot be written to `counts`. `model` writes the stories."""
        self.index.update()
        self.index.close_pending_calls()
        self._save_changed(0, counts, model, lambda: False, self.journal.replaced)

    def _watch(self, stop: threading.Event, last_saved: int) -> None:
        def interrupted() -> bool:
            return stop.is_set() or self.journal.last != last

        while not stop.is_set():
            last = self.journal.last
            stop.wait(_IDLE_SECONDS)
            if last != last_saved and not interrupted():
                self.index.update(interrupted)
                self._save_changed(last_saved, None, None, interrupted)
                last_saved = last_saved if interrupted() else last

    def _save_changed(
        self,
        after: int,
        counts: RequestCounts | None,
        model: Model | None,
        interrupted: Callable[[], bool],
        replaced_entries: Collection[int] = (),
    ) -> None:
        tools = self.index.tools
        with _count_errors(counts):
            tools = self._save_tools()
        all_tools = list((tools | {tool.name: tool for tool in self.given_tools}).values())
        for number, last in self.index.list_changed(after):
            if interrupted():
                return
            with _count_errors(counts):
                if self._needs_saving(number, last, model, replaced_entries):
                    self._save_run(number, last, all_tools, model)
        with _count_errors(counts):
            self._remove_merged_runs()

    def _needs_saving(self, number: int, last: int, model: Model | None, replaced_entries: Collection[int]) -> bool:
        saved = self._get_saved(number)
        if not saved or saved.last != last:
            return True
        needs_story = model and not saved.has_model_story
        if not (needs_story or replaced_entries) or not saved.name or not self._is_untouched(saved):
            return False
        if needs_story and self.writer.case_path(saved.name).exists():
            return True
        return any(entry.number in replaced_entries for entry in self.index.read_entries(number).entries)

    def _save_run(self, number: int, last: int, tools: list[Tool], model: Model | None) -> None:
        entries = self.index.read_entries(number)
        started = next(entry.started for entry in entries.entries if entry.number == number)
        previous = self.save_log.get(number, started)
        earlier = self._list_earlier(entries)
        if protected := next(filter(self._is_protected, earlier), None):
            self._warn_not_updated(protected.name)
            self.save_log.put((previous or SavedRun(number, started, "", 0, False, "", 0))._replace(last=last))
            return
        own = previous if previous and previous.name and self._is_untouched(previous) else None
        moment = datetime.fromtimestamp(entries.entries[0].started).astimezone().isoformat(timespec="seconds")
        run = mask_run(Run(started_at=moment, usage=sum_usage(entries.entries), messages=assemble_run(entries)))
        for saved in earlier:
            run = mask_removed_values(run, self._collect_removed(saved, tools))
        run = run.model_copy(update={"id": self._choose_name(run.messages, own)})
        case = self._make_case(run, entries, tools, model)
        if own and not self._is_untouched(own):  # A person changed it while the case was being made.
            self._save_run(number, last, tools, model)
            return
        if previous and previous.name and not own:
            _log.warning("%s was edited, so it stays. Its conversation went on, and is now %s.", previous.name, run.id)
        has_story = bool(case and case.goalpath.origin and case.goalpath.origin.model)
        self._write(run, case, SavedRun(number, started, run.id, last, has_story, "", time.time()), own)

    def _write(self, run: Run, case: Case | None, saved: SavedRun, replaces: SavedRun | None) -> None:
        """The log is written first, so that the files of an interrupted write are not taken for a person's."""
        old_and_new = self.writer.read_fingerprint(run.id), self.writer.fingerprint_of(run, case)
        self.save_log.put(saved._replace(last=0, hashes=format_hashes(*old_and_new)))
        if replaces and replaces.name != run.id:
            self.writer.remove(replaces.name)
        self.save_log.put(saved._replace(hashes=format_hashes(self.writer.save(run, case))))
        if case:
            _log.info("Saved %s", self.writer.case_path(run.id))

    def _choose_name(self, messages: list[Message], own: SavedRun | None) -> str:
        """A number and the user's first words. The words change if one of them has turned out to be a secret."""
        words = name_from_opening(messages)
        number = int(own.name.partition("-")[0]) if own else self.save_log.next_number()
        if own and own.name == safe_name(f"{number:03}-{words}"):
            return own.name
        return self.writer.find_free_name(f"{free:03}-{words}" for free in count(number))

    def _make_case(self, run: Run, entries: RunEntries, tools: list[Tool], model: Model | None) -> Case | None:
        agent = self.agent or next((entry.agent for entry in entries.entries if entry.agent), None)
        try:
            case = distill(run, tools, agent=agent, redacted=any(e.redacted for e in entries.entries), model=model)
        except Exception as error:  # Whatever is wrong with one conversation, the others are saved.
            reason = error if isinstance(error, InputError) else f"{run.id}: gives no case ({error!r})."
            _log.warning("%s The run is kept in runs-without-case.", reason)
            return None
        context = next((entry.context for entry in entries.entries if entry.context), None)
        return case.model_copy(update={"runtime_context": context}) if context else case

    def _get_saved(self, number: int) -> SavedRun | None:
        entry = self.journal.read(number)
        return self.save_log.get(number, entry.started) if entry else None

    def _is_untouched(self, saved: SavedRun) -> bool:
        return self.writer.find_change(saved.name, *saved.fingerprints) is None

    def _is_protected(self, saved: SavedRun) -> bool:
        return self.writer.find_change(saved.name, *saved.fingerprints) in ("deleted", "run_edited")

    def _list_earlier(self, entries: RunEntries) -> list[SavedRun]:
        """The saved runs among the entries: the run itself, one that it branched from, or one that it took in."""
        earlier = (self.save_log.get(entry.number, entry.started) for entry in entries.entries)
        return [saved for saved in earlier if saved and saved.name]

    def _collect_removed(self, saved: SavedRun, tools: list[Tool]) -> dict[str, int]:
        """What a person has taken out of this case, or out of an earlier case of its conversation."""
        run_path = self.writer.run_path(saved.name)
        if not self._is_untouched(saved) and run_path.exists():
            run = Run.model_validate(read_json(run_path))
            if values := find_removed_values(distill(run, tools), read_text(self.writer.case_path(saved.name)), run):
                _log.warning("What was removed from %s is masked in the later cases of its conversation.", saved.name)
                self.save_log.add_removed(saved, values)
        return self.save_log.get_removed(saved)

    def _warn_not_updated(self, name: str) -> None:
        if name not in self.not_updated:
            self.not_updated.append(name)
            _log.warning(
                "%s was deleted or its run was edited, so it is not saved again. Its new turns are only in %s. "
                "To get the whole conversation, copy that file to an empty folder and record there.",
                name,
                self.journal.path,
            )

    def _remove_merged_runs(self) -> None:
        """Remove the files of runs that have turned out to be part of another."""
        for saved in list(self.save_log.list_saved()):
            is_merged = saved.run <= self.index.last and not self.index.exists(saved.run)
            if not is_merged or self._get_saved(saved.run) != saved or (saved.name and self._is_protected(saved)):
                continue
            if saved.name and self._is_untouched(saved):
                self.writer.remove(saved.name)
            self.save_log.remove(saved)

    def _add_run_hash(self, saved: SavedRun) -> None:
        """Migrate an old row. Its run file counts as the recorder's if it has the texts that the journal gives."""
        if self._get_saved(saved.run) != saved or not saved.name:
            return
        entries = self.index.read_entries(saved.run)
        entries = replace(entries, entries=[entry for entry in entries.entries if entry.number <= saved.last])
        is_own = not saved.last
        for path in (self.writer.run_path(saved.name), self.writer.caseless_path(saved.name)):
            with suppress(InputError, ValueError):
                is_own |= _list_texts(Run.model_validate(read_json(path)).messages) == _list_texts(
                    assemble_run(entries)
                )
        run_hash = self.writer.read_fingerprint(saved.name).run if is_own else "edited"
        hashes = format_hashes(*(fingerprint._replace(run=run_hash) for fingerprint in saved.fingerprints))
        self.save_log.put(saved._replace(hashes=hashes))

    def _save_tools(self) -> dict[str, Tool]:
        """Write the recorded definitions, and return them with those in the folder. Effects declared there stay."""
        recorded = {tool.name: tool for tool in mask(list(self.index.tools.values()))}
        self.save_log.add_tools([*recorded.values(), *self.index.tools.values()])  # Old journals are not masked.
        tools = dict(recorded)
        effects: dict[str, Any] = {}
        for path in (self.writer.folder / name for name in _TOOL_FILES):
            listed, is_own = self._read_tools(path)
            effects = {name: tool.effect for name, tool in listed.items() if tool.effect} | effects
            tools = listed | tools
            tools |= {name: tools[name].model_copy(update={"effect": effect}) for name, effect in effects.items()}
            if is_own:
                own = listed | {name: tools[name] for name in recorded}
                if own != listed:
                    save_tools(list(own.values()), path)
                self.tools_path = path if own else None
                break
        return tools

    def _read_tools(self, path: Path) -> tuple[dict[str, Tool], bool]:
        """The tools in a file, and whether the recorder may replace it."""
        if not path.exists():
            return {}, not path.is_symlink()
        try:
            data = read_json(path)
            tools = {tool.name: tool for tool in parse_tools(data)}
        except InputError:
            return {}, False
        return tools, _has_recorder_layout(data) and all(map(self.save_log.has_tool, tools.values()))


def _has_recorder_layout(data: Any) -> bool:
    """Whether a tools file has nothing that `save_tools` would leave out."""
    if not isinstance(data, dict) or data.keys() != {"format_version", "tools"} or not isinstance(data["tools"], list):
        return False
    return all(
        isinstance(tool, dict) and tool.keys() <= _TOOL_KEYS and set(tool.get("annotations") or ()) <= {"readOnlyHint"}
        for tool in data["tools"]
    )


def _list_texts(messages: Sequence[Message]) -> list[str]:
    """The contents and the arguments, sorted, since releases differ in how they order sub-agents."""
    arguments = [call["function"]["arguments"] for message in messages for call in message.get("tool_calls", ())]
    return sorted([*(message["content"] or "" for message in messages), *arguments])


@contextmanager
def _count_errors(counts: RequestCounts | None) -> Iterator[None]:
    """What could not be written is tried again at the end of the recording, and reported then."""
    try:
        yield
    except (InputError, OSError, sqlite3.Error) as error:
        if counts:
            counts.add("unwritten", str(error))
