"""The calls of recorded runs, each with the writes that came before it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from goalpath.evaluator.prepared import PreparedCase
from goalpath.evaluator.run_scorer import score_prepared
from goalpath.files.runs import RUNS_FOLDER, find_runs_folder, parse_case_name, read_runs
from goalpath.masking.masker import mask_run
from goalpath.schemas.case import Case, FailurePatterns
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.text.values import equal_as_json
from goalpath.tools.effects import DeclaredEffects, declared_effects, effect_of
from goalpath.tools.failures import call_failed
from goalpath.trajectory import Call, list_calls


@dataclass(frozen=True, eq=False)
class RecordedCall:
    call: Call
    day: date | None
    is_write: bool
    """It succeeded, and is not known to be a read."""
    writes_before: tuple["RecordedCall", ...]
    delegates: bool
    """A sub-agent made calls of its own while it ran."""
    goal: str | None = None
    """The goal that it meets, in a case's own run."""

    def is_same_write(self, other: "RecordedCall") -> bool:
        if self.goal and other.goal:
            return self.goal == other.goal
        return self.call.tool == other.call.tool and has_equal_arguments(self.call, other.call, {})


class Recordings:
    """The runs that `--replay` names, with their secrets masked as those of a dataset are."""

    def __init__(self, source: Path | Iterable[Run], tools: Sequence[Tool]) -> None:
        self.runs = [mask_run(run) for run in (_read(source) if isinstance(source, Path) else source)]
        self.by_tool: dict[str, list[RecordedCall]] = defaultdict(list)
        """The calls that have a result."""
        effects = declared_effects(tools)
        for recorded in (
            recorded for run in self.runs for recorded in list_replayable_calls(run, effects, FailurePatterns(), {})
        ):
            self.by_tool[recorded.call.tool].append(recorded)
        if not self.runs:
            raise InputError("--replay: there is no run to replay. Name the runs that the cases were made from.")

    def find_own_runs(self, case: Case) -> list[Run]:
        """The runs that the case was made from, then those that name it. A lone run that names none is any case's."""
        origin = case.goalpath.origin.runs if case.goalpath.origin else ()
        names = {case.name, f"{case.name}.json", case.dataset_name} - {None}
        own = [run for run in self.runs if (run.case in names if run.case else _is_unnamed_run_of(run, names, origin))]
        own = own or [run for run in self.runs if run.id in origin or (len(self.runs) == 1 and not run.case)]
        return sorted(own, key=lambda run: run.id not in origin)


def _is_unnamed_run_of(run: Run, names: set[str | None], origin: Sequence[str]) -> bool:
    return run.id in origin or parse_case_name(Path(f"{run.id}.json")) in names


def _read(path: Path) -> list[Run]:
    problems: list[str] = []
    runs = [run for run, _ in read_runs(path, problems.append)]
    if problems:  # A run that is left out could be the one that disagrees with the others.
        raise InputError("\n".join(problems))
    return runs


def find_recorded_tools(source: object) -> Path | None:
    """The `tools.json` that `record` wrote beside these runs."""
    if not isinstance(source, Path):
        return None
    folder = find_runs_folder(source) if source.is_dir() else source.parent
    dataset = folder.parent if folder.name == RUNS_FOLDER else folder
    return file if (file := dataset / "tools.json").is_file() else None


def list_own_calls(run: Run, prepared: PreparedCase) -> list[RecordedCall]:
    """`list_replayable_calls` for one of the case's own runs, with the goal that each call meets."""
    outcomes = score_prepared(prepared, run.model_copy(update={"error": None})).goals
    goals = {(outcome.message, outcome.call): outcome.name for outcome in outcomes}
    return list(list_replayable_calls(run, prepared.effects, prepared.case.goalpath.failures, goals))


def list_replayable_calls(
    run: Run, effects: DeclaredEffects, failures: FailurePatterns, goals: Mapping[tuple[int | None, int | None], str]
) -> Iterator[RecordedCall]:
    """The calls that can be replayed. A write without a result or arguments cannot, but it still counts as made."""
    writes: tuple[RecordedCall, ...] = ()
    for call in list_calls(run.messages):
        inside = run.messages[call.message + 1 : call.answered_at]
        caller = run.messages[call.message].get("agent")
        delegates = any("tool_calls" in message and message.get("agent") not in (None, caller) for message in inside)
        is_write = not (delegates or effect_of(call, effects).effect == "read" or call_failed(call, effects, failures))
        recorded = RecordedCall(call, run.day, is_write, writes, delegates, goals.get((call.message, call.position)))
        if call.result is not None and not call.arguments_unknown:
            yield recorded
        writes += (recorded,) * is_write


def has_equal_arguments(first: Call, second: Call, defaults: Mapping[str, Any]) -> bool:
    """Equal as JSON. An argument that is left out has its default, or else is null."""
    if first.arguments is None or second.arguments is None:
        return first.raw_arguments == second.raw_arguments
    return all(
        equal_as_json(first.arguments.get(key, defaults.get(key)), second.arguments.get(key, defaults.get(key)))
        for key in first.arguments.keys() | second.arguments.keys()
    )
