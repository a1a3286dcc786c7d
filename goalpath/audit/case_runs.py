"""One case with its runs, on which changes to the case are tried out."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from goalpath.audit.challenges import ChallengeBatch
from goalpath.evaluator.dataset_scorer import DatasetScorer
from goalpath.evaluator.prepared import PreparedCase, prepare_case
from goalpath.evaluator.run_scorer import score_prepared
from goalpath.files.cases import parse_case
from goalpath.files.runs import read_runs
from goalpath.masking.case_secrets import CaseSecrets
from goalpath.schemas.case import Case
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.run import Function, Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Outcome, Verdict
from goalpath.text.json_text import digest
from goalpath.text.provenance import ValueIndex
from goalpath.text.values import parse
from goalpath.tools.effects import declared_effects, effect_of
from goalpath.tools.failures import call_failed
from goalpath.trajectory import Call, list_calls
from goalpath.versions.case_folder import parse_dataset
from goalpath.versions.entries import Flip, Label

RunsWithFiles = Iterable[tuple[Run, Path | None]]
"""Each run with the file that it was read from, whose name may say which case it is for."""


@dataclass(frozen=True)
class CaseRuns:
    name: str
    label: Label
    """The case as JSON."""
    runs: Sequence[Run]
    tools: Sequence[Tool]

    @cached_property
    def case(self) -> Case:
        return parse_case(self.label, self.name, self.name)

    @cached_property
    def tool_names(self) -> set[str]:
        """The tools that the goals call."""
        return {goal.tool_name for goal in self.case.named_goals if isinstance(goal, ToolGoal)}

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return self.score_with(self.label)

    @cached_property
    def result_indexes(self) -> dict[int, ValueIndex[int]]:
        """By the `id()` of each run, the values in its tool results, with the numbers of their messages."""
        return {id(run): _index_results(run) for run in self.runs}

    def select_runs(self, outcome: Outcome) -> list[Run]:
        return [run for run, verdict in zip(self.runs, self.verdicts, strict=True) if verdict.verdict == outcome]

    def compile(self, label: Label) -> PreparedCase:
        """Raises `InputError` if `label` is an invalid case. Assertions need a judge, so they are left out."""
        case = parse_case(label, self.name, self.name)
        return prepare_case(case.model_copy(update={"goal_details": tuple(case.named_goals)}), self.tools)

    def score_with(self, label: Label) -> list[Verdict]:
        plan = self.compile(label)
        return [score_prepared(plan, run) for run in self.runs]

    def find_flips(self, label: Label) -> list[tuple[Run, Flip]]:
        """The runs whose verdicts change if `label` replaces the case."""
        return [
            (run, Flip(run=run.id, before=old.verdict, after=new.verdict))
            for run, old, new in zip(self.runs, self.verdicts, self.score_with(label), strict=True)
            if old.verdict != new.verdict
        ]

    def list_successful_calls(self, run: Run) -> list[Call]:
        rules, declared = self.case.goalpath.failures, declared_effects(self.tools, self.case.goalpath.effects)
        return [call for call in list_calls(run.messages) if not call_failed(call, declared, rules)]

    def is_write(self, call: Call | ToolGoal) -> bool:
        if isinstance(call, ToolGoal):
            function = Function(name=call.tool_name, arguments=json.dumps(call.args))
            call = Call(call.tool_name, 0, 0, {"id": "", "type": "function", "function": function})
        return effect_of(call, declared_effects(self.tools, self.case.goalpath.effects)).effect == "write"


def read_runs_with_files(path: Path, problems: list[str]) -> RunsWithFiles:
    return ((run, record.path) for run, record in read_runs(path, problems.append))


def group_runs_by_case(
    labels: Mapping[str, Label], runs: RunsWithFiles, tools: Sequence[Tool], batch: ChallengeBatch
) -> list[CaseRuns]:
    """Group the runs and mask their secrets. Runs without a case, and cases without runs, are reported in `batch`."""
    dataset = parse_dataset(labels)
    scorer = DatasetScorer(dataset, list(tools))
    by_case: dict[str, list[Run]] = {}
    unmatched = []
    for run, file in runs:
        verdict, _, case = scorer.score(run, file)
        if case:
            by_case.setdefault(case.name, []).append(run)
        else:
            unmatched.append(f"{run.id}: {verdict.reasons[0]}")
    batch.report_unmatched(unmatched, any_matched=bool(by_case))
    groups = [
        CaseRuns(name, labels[name], list(map(CaseSecrets(dataset.cases[name]).mask_run, by_case[name])), tools)
        for name in sorted(by_case)
    ]
    judged = {group.name for group in groups if len(group.select_runs("error")) < len(group.runs)}
    batch.report_unexamined(sorted(labels.keys() - judged), len(labels), "Cases without a run that can be judged")
    return groups


def digest_runs(runs: Iterable[Run]) -> tuple[str, ...]:
    """Identify runs as evidence. Ids recur from one evaluation to the next, so the messages count too."""
    return tuple(digest([run.id, run.messages]) for run in runs)


def _index_results(run: Run) -> ValueIndex[int]:
    results = ((number, message) for number, message in enumerate(run.messages, 1) if message["role"] == "tool")
    return ValueIndex((number, parse(message["content"] or "")) for number, message in results)
