"""One case with its runs, against which changes to the case are tried."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from goalpath.audit.proposal import Harvest
from goalpath.evaluator.batch import Scorer
from goalpath.evaluator.plan import Plan, plan_for
from goalpath.evaluator.scoring import verdict_on
from goalpath.files.cases import parse_case
from goalpath.files.disk import StrPath
from goalpath.schemas.case import Case
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.run import Function, Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Verdict
from goalpath.tools.effects import declared_effects, effect_of
from goalpath.tools.failures import failed
from goalpath.trajectory import Call, timeline
from goalpath.versions.case_folder import parse_dataset
from goalpath.versions.entries import Flip, Label, digest


@dataclass(frozen=True)
class Hearing:
    name: str
    label: Label
    runs: Sequence[Run]
    tools: Sequence[Tool]

    @cached_property
    def case(self) -> Case:
        return parse_case(self.label, self.name, self.name)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return self.verdicts_under(self.label)

    def plan(self, label: Label) -> Plan:
        """An `InputError` if `label` is no case. Assertions need a judge, so they are taken to hold."""
        case = parse_case(label, self.name, self.name)
        return plan_for(case.model_copy(update={"goal_details": tuple(case.named_goals)}), self.tools)

    def verdicts_under(self, label: Label) -> list[Verdict]:
        plan = self.plan(label)
        return [verdict_on(plan, run) for run in self.runs]

    def flips(self, label: Label) -> list[tuple[Run, Flip]]:
        return [
            (run, Flip(run=run.id, before=old.verdict, after=new.verdict))
            for run, old, new in zip(self.runs, self.verdicts, self.verdicts_under(label), strict=True)
            if old.verdict != new.verdict
        ]

    def successful_calls(self, run: Run) -> list[Call]:
        rules = self.case.goalpath.failures
        calls = (event for event in timeline(run.messages) if isinstance(event, Call))
        return [call for call in calls if not failed(call.result, is_error=call.is_error, rules=rules)]

    def writes(self, subject: Call | ToolGoal) -> bool:
        if isinstance(subject, ToolGoal):
            function = Function(name=subject.tool_name, arguments=json.dumps(subject.args))
            subject = Call(subject.tool_name, 0, 0, {"id": "", "type": "function", "function": function})
        return effect_of(subject, declared_effects(self.tools, self.case.goalpath.effects)).effect == "write"


def hearings_of(labels: Mapping[str, Label], runs: StrPath, tools: Sequence[Tool], harvest: Harvest) -> list[Hearing]:
    """One for each case that has runs. `harvest` is told what could not be read or placed."""
    scorer = Scorer(parse_dataset(labels), list(tools))
    by_case: dict[str, list[Run]] = {}
    strays = []
    for verdict, run, case in scorer.score_files(runs):
        if case:
            by_case.setdefault(case.name, []).append(run)
        else:
            strays.append(f"{run.id}: {verdict.reasons[0]}")
    harvest.problems += scorer.problems
    harvest.set_aside(strays, others=bool(by_case))
    if missing := sorted(labels.keys() - by_case.keys()):
        harvest.notes.append(f"No runs for {len(missing):,} of {len(labels):,} cases, such as {missing[0]}.")
    return [Hearing(name, labels[name], by_case[name], tools) for name in sorted(by_case)]


def grounds_in(runs: Iterable[Run]) -> tuple[str, ...]:
    """Ids recur from one evaluation to the next, so the messages count too."""
    return tuple(digest([run.id, run.messages]) for run in runs)
