"""For each kind of finding, the edits of a case that may remove it, the narrowest first.

There is none for a contradiction: a missing write, another amount, id or answer, or something that the case forbids.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from goalpath.distill import case_edits as edits
from goalpath.distill.case import distill
from goalpath.distill.goals import CaseData, GoalData
from goalpath.distill.value_sources import said_in
from goalpath.evaluator.bindings import MissingDataPolicy
from goalpath.evaluator.candidates import Candidates
from goalpath.evaluator.prepared import prepare_case
from goalpath.evaluator.run_checks import list_claims, list_guessed_values
from goalpath.files.cases import dump_case
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.goal import TextGoal, ToolGoal
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Difference, Finding, Verdict
from goalpath.text.keywords import mentions
from goalpath.text.provenance import supports
from goalpath.text.tokens import tokenize
from goalpath.text.values import format_arguments, format_value, leaves, to_text
from goalpath.tools.argument_kinds import content_words, is_id_key, is_prose
from goalpath.tools.effects import guess_effect
from goalpath.trajectory import Call


class Edit(NamedTuple):
    data: CaseData
    """The case after the edit."""
    words: str


@dataclass
class WideningEdits:
    case: Case
    run: Run
    tools: Sequence[Tool]

    def list_edits(self, verdict: Verdict) -> Iterator[Edit]:
        goals = {goal.name: goal for goal in self.case.named_goals}
        for finding in verdict.findings:
            goal = goals.get(finding.goal or "")
            if finding.after and goal:
                words = f"{goal.name} need not come after {finding.after}"
                yield Edit(edits.remove_edge(self._data, finding.after, goal.name), words)
            elif isinstance(goal, ToolGoal):
                yield from self._loosen_call(goal, finding)
            elif isinstance(goal, TextGoal) and finding.cause == "missing_keyword":
                yield from self._loosen_keywords(goal, self.run.messages[finding.message or 0]["content"] or "")
            elif goal is None:
                yield from self._loosen_whole_run_check(finding)
        if verdict.verdict == "error":
            unknown = self._candidates.list_successful(None)
            yield from (self._allow(self._candidates.calls[event]) for event in unknown)

    @cached_property
    def _data(self) -> CaseData:
        return dump_case(self.case)

    @cached_property
    def _candidates(self) -> Candidates:
        return Candidates(prepare_case(self.case, self.tools), self.run, MissingDataPolicy(lenient=True))

    @cached_property
    def _own_goals(self) -> list[GoalData]:
        """The goals of a case made from the run alone."""
        try:
            return list(dump_case(distill(self.run, self.tools))["goal_details"])
        except InputError:
            return []

    def _loosen_call(self, goal: ToolGoal, finding: Finding) -> Iterator[Edit]:
        settings, name = goal.goalpath, goal.name
        known = self._candidates.prepared.effects.get(goal.tool_name) or guess_effect(goal.tool_name)
        if finding.cause == "unconfirmed_write":
            yield self._set_setting(name, "confirm", False, "the user need not be asked first")
        elif settings.provides is not None:
            guessed = {guess.value for guess in list_guessed_values(self._candidates)}.intersection(settings.provides)
            words = f"{', '.join(sorted(map(format_value, guessed)))} need not be looked up"
            yield self._set_setting(name, "provides", [v for v in settings.provides if v not in guessed], words)
        elif known.effect == "read" or settings.any_tool or settings.check is not None:
            if finding.cause == "skipped_check" and any(map(_is_id, finding.differences)):
                return  # The run checked somebody else.
            yield self._set_setting(name, "any_tool", True, "another tool may look up the same")
            if not (finding.cause == "skipped_check" and finding.message is not None and not finding.differences):
                yield Edit(edits.make_goal_optional(self._data, name), f"{name}: this look-up need not be made")
        else:
            for difference in finding.differences:
                yield from self._loosen_argument(goal, difference)

    def _loosen_argument(self, goal: ToolGoal, difference: Difference) -> Iterator[Edit]:
        path, expected, actual = difference.path, difference.expected, difference.actual
        matcher, steps = goal.goalpath.matchers.get(path), tuple(path.split("."))
        is_text = isinstance(expected, str) and isinstance(actual, str)
        if difference.kind == "extra":
            if len(steps) == 1:
                yield self._add_optional_argument(goal.name, path, actual)
        elif matcher and matcher in goal.bindings:
            return
        elif actual is None:
            if not self._was_asked_for(expected):
                data = edits.set_strategy(self._data, goal.name, path, "optional")
                yield Edit(data, f"{goal.name}: {path} may be left out")
        elif is_text and not matcher and _strip_spacing(expected) == _strip_spacing(actual):
            yield self._set_choices(goal.name, path, [expected, actual])
        elif matcher and matcher.pattern is not None:
            if _is_wording(steps, actual):
                wider = {"pattern": f"{matcher.pattern}|{re.escape(actual)}"}
                yield self._set_matcher(goal.name, path, wider, f"may also be {format_value(actual)}")
        elif is_text and difference.rule == "fuzzy" and not _has_other_facts(expected, actual):
            yield self._demand_shared_words(goal.name, path, expected, actual)
        elif is_text and _is_wording(steps, actual) and not self._was_asked_for(expected):
            choices = list(matcher.one_of) if matcher and matcher.one_of else [expected]
            yield self._set_choices(goal.name, path, [*choices, actual])
        elif matcher and matcher.one_of:
            yield self._set_choices(goal.name, path, [*matcher.one_of, actual])

    def _was_asked_for(self, value: Any) -> bool:
        turns = [self.case.starting_sentence or self.case.story, *(self.case.user_prompts or ())]
        return any(said_in(turns, leaf) for _, leaf in leaves(value))

    def _loosen_keywords(self, goal: TextGoal, reply: str) -> Iterator[Edit]:
        """A fact that both replies state may stand for a missing one. A rival fact of the same kind contradicts it."""
        missing = [word for word in goal.required_keywords if not supports(reply, word)]
        own = [g for g in self._own_goals if g["type"] == "text"]
        asked = [w for g in own for w in g["keywords"] if w not in g.get("goalpath", {}).get("optional_keywords", ())]
        rivals = {_kind_of(word) for word in asked if not mentions(goal.reference_answer or "", word)}
        if not missing or (len(missing) == len(goal.required_keywords) and rivals.intersection(map(_kind_of, missing))):
            return
        if len(missing) < len(goal.required_keywords):
            if rivals.isdisjoint(set(map(_kind_of, missing)) - {"word"}):
                optional = [*goal.goalpath.optional_keywords, *missing]
                words = f"the reply need not state {', '.join(map(format_value, missing))}"
                yield self._set_setting(goal.name, "optional_keywords", optional, words)
            return
        stated = (word for word in goal.goalpath.optional_keywords if mentions(reply, word))
        if shared := [word for word in stated if not self._was_asked_for(word) and _kind_of(word) != "number"][:1]:
            before = goal.goalpath.alternatives
            after = {**before, **{str(word): [*before.get(str(word), ()), *shared] for word in missing}}
            words = f"the reply may state {format_value(shared[0])} in place of {', '.join(map(format_value, missing))}"
            yield self._set_setting(goal.name, "alternatives", after, words)

    def _loosen_whole_run_check(self, finding: Finding) -> Iterator[Edit]:
        calls = self._candidates.calls.values()
        call = next((c for c in calls if (c.message, c.position) == (finding.message, finding.call)), None)
        if finding.cause == "unexpected_write" and call and not self._rivals_a_goal(call):
            yield self._allow(call)
        elif finding.cause == "loop" and call:
            yield self._append_setting("polling", call.tool, f"{call.tool} may be called again and again")
        elif finding.cause == "unsupported_claim":
            # The wrong outcome of a write is a contradiction, so only ids and amounts can be accepted.
            for claim in (claim for claim in list_claims(self._candidates) if claim.is_value):
                yield self._append_setting("known_claims", claim.text, f"a reply may state {format_value(claim.text)}")

    def _rivals_a_goal(self, call: Call) -> bool:
        """Whether an extra write repeats a goal's call, or its ids. Allowing it would allow any number of them."""
        rights = (self._candidates.calls.get(event) for event in self._candidates.with_right_arguments)
        ids = _list_ids(call)
        return any(one is call or (one and ids and (one.tool, _list_ids(one)) == (call.tool, ids)) for one in rights)

    def _allow(self, call: Call) -> Edit:
        arguments = call.arguments or {}
        own = next((g for g in self._own_goals if g.get("tool_name") == call.tool and g["args"] == arguments), {})
        pattern = {"tool_name": call.tool, "args": arguments, "goalpath": {"extra_args": "forbid"}}
        pattern |= {"arg_matching": own["arg_matching"]} if "arg_matching" in own else {}
        return self._append_setting(
            "allowed", pattern, f"a run may also call {call.tool}({format_arguments(arguments)})"
        )

    def _set_setting(self, name: str, key: str, value: Any, words: str) -> Edit:
        return Edit(edits.set_goal_setting(self._data, name, key, value), f"{name}: {words}")

    def _append_setting(self, key: str, value: Any, words: str) -> Edit:
        settings = self._data.get("goalpath", {})
        return Edit(self._data | {"goalpath": settings | {key: [*settings.get(key, ()), value]}}, words)

    def _add_optional_argument(self, name: str, key: str, value: Any) -> Edit:
        data = edits.set_goal_setting(self._data, name, "extra_args", "forbid")
        data = edits.set_strategy(data, name, key, "optional")
        edited = edits.find_goal(data, name)
        edited["args"] = (edited.get("args") or {}) | {key: value}
        return Edit(data, f"{name}: {key} = {format_value(value)} may be added")

    def _set_matcher(self, name: str, path: str, matcher: dict[str, Any], words: str) -> Edit:
        return Edit(edits.set_matcher(self._data, name, path, matcher), f"{name}: {path} {words}")

    def _set_choices(self, name: str, path: str, choices: list[Any]) -> Edit:
        return self._set_matcher(name, path, {"one_of": choices}, f"may also be {format_value(choices[-1])}")

    def _demand_shared_words(self, name: str, path: str, expected: str, actual: str) -> Edit:
        shared = [word for word in dict.fromkeys(content_words(expected)) if word in content_words(actual)]
        if not shared:
            return self._set_choices(name, path, [expected, actual])
        matcher = {"pattern": f"(?is){''.join(f'(?=.*{re.escape(word)})' for word in shared)}.*"}
        return self._set_matcher(name, path, matcher, f"may be any text with {', '.join(map(format_value, shared))}")


def _list_ids(call: Call) -> dict[object, Any]:
    return {path: value for path, value in leaves(call.arguments or {}) if is_id_key(path)}


def _is_id(difference: Difference) -> bool:
    return difference.kind == "differs" and is_id_key(tuple(difference.path.split(".")))


def _kind_of(value: object) -> str:
    return next((token.kind for token in tokenize(to_text(value)) if token.is_fact), "word")


def _is_wording(path: tuple[str, ...], value: Any) -> bool:
    """Whether a value is one that may be put in several ways, unlike an id or an amount."""
    if not isinstance(value, str) or is_id_key(path):
        return False
    return is_prose(path, value) or _kind_of(value) in ("word", "date", "time")


def _strip_spacing(text: str) -> str:
    return re.sub(r"(?<!\d),|,(?!\d)|\s", "", text).casefold()


def _has_other_facts(expected: str, actual: str) -> bool:
    ours, theirs = ({token.text for token in tokenize(text) if token.is_fact} for text in (expected, actual))
    return bool(ours - theirs and theirs - ours)
