"""A folder of cases as the audit reads, changes and scores them."""

from collections.abc import Mapping
from copy import deepcopy

from goalpath.audit.case_edits import goal_in, path_in, value_at, with_arguments
from goalpath.audit.store import located, typed
from goalpath.evaluator.batch import Scorer
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.schemas.verdict import Difference, Outcome
from goalpath.text.values import dotted
from goalpath.versions.case_folder import CaseFolder, parse_dataset
from goalpath.versions.diffs import describe_case, describe_case_change
from goalpath.versions.entries import Label, RoundInputs


class CaseStore(CaseFolder):
    def with_value(self, label: Label, place: str, value: str) -> Label:
        """`place` is `GOAL.ARGUMENT` for a call, and `GOAL.keywords` or `GOAL.response` for a text."""
        label = deepcopy(label)
        goals = {goal["name"]: goal for goal in label["goal_details"] if "name" in goal}
        name, *rest = path_in(goals, place)
        if name not in goals or not rest:
            raise InputError(f"{place!r} is not GOAL.ARGUMENT. The goals are {', '.join(goals)}.")
        goal = goal_in(label, str(name))
        fields = (goal.get("args") or {}) if "tool_name" in goal else goal
        path = path_in(fields, dotted(tuple(rest)))
        try:
            new = typed(value, value_at(fields, path))
        except (LookupError, TypeError):
            hint = did_you_mean(dotted(path), fields)
            remedy = f"Name a value that it has, or give the whole case with --replacement FILE.{hint}"
            raise InputError(f"The goal {name} has no {dotted(path)!r}. {remedy}") from None
        if "tool_name" in goal:
            return with_arguments(label, str(name), [Difference(path=dotted(path), actual=new)])
        value_at(fields, path[:-1])[path[-1]] = [value] if path == ("keywords",) and not isinstance(new, list) else new
        return label

    def describe_label(self, label: Label) -> list[str]:
        return describe_case(label)

    def describe_change(self, before: Label, after: Label) -> list[str]:
        return describe_case_change(before, after)

    def outcomes(self, labels: Mapping[str, Label], inputs: RoundInputs) -> list[tuple[str, Outcome]]:
        if inputs.runs is None:
            return []
        dataset = parse_dataset({name: label for name, label in labels.items() if self.includes(name)})
        scored = Scorer(dataset, list(inputs.tools)).score_files(located(self, inputs.runs))
        return [(item.run.id, item.verdict.verdict) for item in scored if item.case]
