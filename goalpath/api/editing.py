"""Keeping a dataset current: accepting a correct run, and renaming a tool. Each change is a version."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from goalpath.api.inputs import RunsInput, ToolsInput, resolve_runs, resolve_tools
from goalpath.distill.renaming import list_tool_names, rename_argument, rename_tool
from goalpath.distill.widen import Widening, remake_case, widen_case
from goalpath.distill.writer import DatasetWriter
from goalpath.evaluator.dataset_scorer import DatasetScorer, ScoredRun
from goalpath.files.cases import dump_case, find_dataset_folder, list_case_files, parse_case
from goalpath.files.disk import StrPath, read_json, writing
from goalpath.files.rule_renaming import rename_in_rules
from goalpath.files.rules import load_rules_beside
from goalpath.files.runs import read_runs
from goalpath.masking.masker import mask, mask_case, masker_for
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.schemas.rules import WRITES
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.versions.case_folder import CaseFolder
from goalpath.versions.datasets import open_dataset
from goalpath.versions.diffs import merge_labels, same_digest
from goalpath.versions.entries import Change, Label, Revision, resolve_author
from goalpath.versions.ledger import open_ledger, refuse_conflicts


class Acceptance(NoExtraKeysModel):
    """What accepting one run did to its case."""

    run: str
    case: str
    changes: tuple[str, ...]
    """In plain words."""
    version: int | None
    """The version that the changes made. None in a dry run."""


class Accepted(NoExtraKeysModel):
    """The outcome of `accept`."""

    accepted: tuple[Acceptance, ...]
    passed_already: int
    refused: tuple[str, ...]
    """For each run that contradicts its case or cannot be judged, why."""
    problems: tuple[str, ...]
    """What could not be read."""

    @property
    def exit_status(self) -> int:
        return 2 if self.problems else int(bool(self.refused))


class Renamed(NoExtraKeysModel):
    """The outcome of `rename`."""

    cases: tuple[str, ...]
    """The names of the cases that changed."""
    rules: tuple[str, ...]
    """The names of the rules that changed."""
    warnings: tuple[str, ...]
    """The rules that may need an edit by hand."""
    version: int | None
    """None if no case changed."""


def accept(
    cases: StrPath,
    runs: RunsInput,
    *,
    run_ids: Sequence[str] = (),
    tools: ToolsInput | None = None,
    replace: bool = False,
    dry_run: bool = False,
    by: str | None = None,
    reason: str | None = None,
) -> Accepted:
    """Say that runs are correct. Each one's case is widened by the least change that passes it, as a new version.

    `run_ids` chooses among `runs`. A run that contradicts its case is refused. With `replace`, the case of a run that
    does not pass is made anew from it. `by` defaults to the login name. Raises `InputError` if the cases or tools
    cannot be read, or the cases cannot be written.
    """
    folder, definitions = Path(cases), resolve_tools(tools)
    dataset = open_dataset(folder).dataset
    if not dry_run:
        _require_writable(folder)
    scorer, current = DatasetScorer(dataset, definitions, rules=load_rules_beside(folder)), dict(dataset.cases)
    accepted: list[Acceptance] = []
    refused: list[str] = []
    passed = 0
    for run, file in _select_runs(runs, [run_ids] if isinstance(run_ids, str) else run_ids, scorer.problems):
        scored = scorer.score(run, file)
        try:
            case = current[_get_case_name(scored)]
            if replace and case is not scored.case and scored.verdict.verdict != "pass":
                raise InputError(f"{run.id}: {case.name} was just made from another run. Choose one with --run.")
            widening = _change_case(case, run, folder, definitions, replace=replace)
            if not widening.changes:
                passed += 1
                continue
            # A widening adds only masked values, and those that the user wrote in the case are not its to change.
            new, version = mask_case(widening.case, run) if replace else widening.case, None
            changes = tuple(mask(widening.changes))
            if not dry_run:
                words = reason or f"{scored.run.id} is correct: {'; '.join(changes)}."
                version = _commit(
                    folder, {case.name: (dump_case(case), dump_case(new))}, by, masker_for(run).learn(words).mask(words)
                )
            current[case.name] = new
            accepted.append(Acceptance(run=scored.run.id, case=case.name, changes=changes, version=version))
        except InputError as error:
            refused.append(str(error))
    return Accepted(accepted=accepted, passed_already=passed, refused=mask(refused), problems=mask(scorer.problems))


def _select_runs(runs: RunsInput, ids: Sequence[str], problems: list[str]) -> Iterator[tuple[Run, Path | None]]:
    seen: set[str] = set()
    for run, file in resolve_runs(runs, problems.append):
        seen.add(run.id)
        if not ids or run.id in ids:
            yield run, file
    problems += [
        f"No run has the id {name!r}. Correct it.{did_you_mean(name, seen)}" for name in ids if name not in seen
    ]


def _get_case_name(scored: ScoredRun) -> str:
    verdict = scored.verdict
    if scored.case is None:
        raise InputError(f"{verdict.id}: {' '.join(verdict.reasons)}")
    if broken := [finding.reason for finding in verdict.findings if finding.cause == "broken_rule"]:
        raise InputError(f"{verdict.id}: {' '.join(broken)} A case cannot permit that. Change the rule in rules.yaml.")
    return scored.case.name


def _change_case(case: Case, run: Run, cases: Path, tools: Sequence[Tool], *, replace: bool) -> Widening:
    return remake_case(case, run, tools) if replace else widen_case(case, run, _load_own_runs(case, cases), tools)


def _load_own_runs(case: Case, cases: Path) -> list[Run]:
    """The runs that a case was made from, as far as they are in `runs/` beside its folder."""
    writer = DatasetWriter(find_dataset_folder(cases).resolve().parent)
    paths = map(writer.run_path, case.goalpath.origin.runs if case.goalpath.origin else ())
    return [run for path in paths if path.is_file() for run, _ in read_runs(path, lambda _: None)]


def rename(cases: StrPath, old: str, new: str, *, by: str | None = None) -> Renamed:
    """Rename a tool, or `TOOL.ARGUMENT`, in the goals, edges, bindings and rules of a dataset, as a new version.

    Raises `InputError`, and changes nothing, if a case cannot be read or nothing has the old name.
    """
    path = Path(cases)
    labels = {file.stem: read_json(file) for file in list_case_files(path)}
    if unreadable := open_dataset(path).dataset.unreadable:
        raise InputError("\n".join([*unreadable.values(), "Nothing was renamed. Fix these files first."]))
    tools = {tool for label in labels.values() for tool in list_tool_names(label)}
    tools |= {tool for rule in load_rules_beside(path).rules.values() for tool in rule.calls or ()} - {WRITES}
    tool, _, argument = (old, "", "") if old in tools or "." not in old else old.rpartition(".")
    new = new.removeprefix(f"{tool}.") if argument else new
    if not re.fullmatch(r"[^\s*?\[]([^*?\[]*[^\s*?\[])?", new) or new == (argument or tool) or WRITES in (tool, new):
        raise InputError(f"{path}: cannot rename {old} to {new!r}. Give one tool or argument, and its new name.")
    edits = {
        name: (label, rename_argument(label, tool, argument, new, name) if argument else rename_tool(label, tool, new))
        for name, label in labels.items()
    }
    edits = {name: pair for name, pair in edits.items() if not same_digest(*pair)}
    rules = rename_in_rules(path, tool, argument, new)
    if not edits and not rules.changed:
        hint = "" if tool in tools else did_you_mean(tool, tools)
        raise InputError(f"{path}: no case or rule names {old}. Give a tool, or TOOL.ARGUMENT, as they spell it.{hint}")
    if rules.changed and path.is_file():
        raise InputError(f"{path}: {rules.path} names {old} for all cases. Rename it in the folder {path.parent}.")
    _require_writable(path)
    with ExitStack() as stack:
        if rules.changed:  # The new rules take the old ones' place only once the cases have changed.
            stack.enter_context(writing(rules.path)).write(rules.text)
        texts = (rules.old_text, rules.text) if rules.changed else None
        version = _commit(path, edits, by, f"Renamed {old} to {new}.", texts) if edits else None
    return Renamed(cases=tuple(edits), rules=rules.changed, warnings=rules.warnings, version=version)


def _require_writable(cases: Path) -> None:
    """The ledger must not get a version that the files cannot follow."""
    if not os.access(folder := find_dataset_folder(cases), os.W_OK):
        raise InputError(f"{folder}: cannot be written, so nothing was changed. Work on a copy that you own.")


def _commit(
    cases: Path,
    edits: Mapping[str, tuple[Label, Label]],
    by: str | None,
    reason: str,
    rules: tuple[str, str] | None = None,
) -> int:
    """Apply each edit, given as a case before and after, to its file as the user wrote it. Return the new version."""
    store = CaseFolder(cases)
    with open_ledger(store) as ledger:
        refuse_conflicts(store, ledger.history)
        changes = {}
        for name, (before, after) in edits.items():
            label = ledger.history.labels.get(name)
            if label is None or dump_case(parse_case(label, name, name)) != dump_case(parse_case(before, name, name)):
                raise InputError(f"{cases}: {name} has changed since it was read. Try again.")
            changes[name] = Change(before=label, after=merge_labels(before, label, after))
        ledger.commit(Revision(type="edit", by=resolve_author(by), reason=reason, changes=changes, rules=rules))
        return ledger.history.version
