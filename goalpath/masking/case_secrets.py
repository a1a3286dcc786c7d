"""Making a run and a case agree on which secrets are masked, and masking what is said about them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from goalpath.masking.masker import FixedValuesMasker, Masker
from goalpath.masking.placeholders import (
    PLACEHOLDER,
    PREFIX,
    is_hard_to_guess,
    placeholder_for,
    supplied_secrets,
    unmask,
)
from goalpath.masking.redaction import rewrite_message
from goalpath.masking.traversal import join_texts
from goalpath.schemas.case import Case
from goalpath.schemas.goal import CallSpec, TextGoal, ToolGoal
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Verdict
from goalpath.text.values import leaves, parse, to_text

_Arguments = dict[str, set[str]]
"""Texts by the name of their argument."""

_LONG_WORD = re.compile(r"[\w+/=-]{16,}")
_CONTEXT = 8
_MOST_CANDIDATES = 4


class CaseSecrets:
    """The secrets of one case, masked or not. Make one for each case, and use it for all of its runs."""

    def __init__(self, case: Case | None, parent: Masker | None = None) -> None:
        self.mask_if: Callable[[Verdict], bool] | None = None
        """Picks the verdicts that are worth masking, if some are only counted."""
        self._case = case
        self._masker = Masker(parent)
        self._arguments: _Arguments = {}
        self._keywords: set[str] = set()
        self._patterns_expect_placeholders = False
        self._found: dict[str, str] = {}
        """The values behind the case's placeholders, as far as runs or the environment have shown them."""
        if case and self._masker.may_change(text := case.model_dump_json(exclude_defaults=True)):
            self._patterns_expect_placeholders = PREFIX in text and _has_patterns_for_placeholders(case)
            self._found = {value: placeholder for placeholder, value in supplied_secrets(case).items()}
            for value, placeholder in self._found.items():
                self._masker.add(value, placeholder)
            self._masker.learn(case)
            self._collect_expected_values(case)
        demanded = "\n".join(self._keywords.union(*self._arguments.values()))
        self._placeholders = set(PLACEHOLDER.findall(demanded))

    def align(self, run: Run) -> Run:
        """`run` with each secret written as the case writes it: masked if the case has its placeholder, else raw."""
        if self._patterns_expect_placeholders:
            run = self.mask_run(run)
        if self._case and _may_have_placeholders(run):
            unknown = set(PLACEHOLDER.findall(join_texts(run.messages))) - self._placeholders
            run = self._unmask_run(run, self._case, unknown) if unknown else run
        return self._mask_demanded(run) if self._placeholders else run

    def mask_verdict(self, verdict: Verdict, run: Run) -> Verdict:
        """`run` is the run as it was before `align`. A verdict without reasons costs nothing."""
        if not verdict.reasons or (self.mask_if and not self.mask_if(verdict)):
            return verdict
        masker = self._masker_for(run)
        differences = [(d.expected, d.actual) for finding in verdict.findings for d in finding.differences]
        return (
            masker.mask(verdict) if masker.may_change(f"{verdict.reasons} {differences} {verdict.notes}") else verdict
        )

    def mask_run(self, run: Run) -> Run:
        """The run for a report."""
        run = self._mask_demanded(run) if self._placeholders else run
        masker = self._masker_for(run)
        is_clean = not masker.may_change(f"{join_texts(run.messages)}\n{run.error}\n{run.model_extra}")
        return run if is_clean else masker.mask(run)

    def mask_case(self) -> Case | None:
        """The case for a report."""
        return self._masker.mask(self._case)

    def _masker_for(self, run: Run) -> Masker:
        return Masker(self._masker).learn_messages(run.messages).learn(run.error, run.model_extra)

    def _collect_expected_values(self, case: Case) -> None:
        calls: list[CallSpec] = [goal for goal in case.goal_details if isinstance(goal, ToolGoal)]
        for call in (*calls, *case.goalpath.allowed, *case.goalpath.forbidden):
            choices = {path.rpartition(".")[2]: list(m.one_of or ()) for path, m in call.goalpath.matchers.items()}
            bound = {path for path, matcher in call.goalpath.matchers.items() if matcher.from_result}
            literal = {name: value for name, value in (call.args or {}).items() if name not in bound}
            _collect_arguments([literal, choices], self._arguments)
            self._keywords.update(map(str, call.goalpath.result_contains))
        for goal in case.goal_details:
            if isinstance(goal, TextGoal):
                self._keywords.update(map(str, goal.keywords))

    def _mask_demanded(self, run: Run) -> Run:
        """The run need not label a value as the recording did, so the case's placeholders say where to look."""
        wanted = self._placeholders - set(self._found.values())
        text = join_texts(run.messages) if wanted else ""
        if wanted := wanted - set(PLACEHOLDER.findall(text)):
            for value in self._candidates_in(run, text):
                if (placeholder := placeholder_for(value)) in wanted:
                    self._found[value] = placeholder
                    self._masker.add(value)
                    wanted.remove(placeholder)
                    if not wanted:
                        break
        return FixedValuesMasker(self._found).mask(run) if self._found else run

    def _candidates_in(self, run: Run, text: str) -> Iterator[str]:
        yield from _values_at_placeholders(self._arguments, _arguments_of(run))
        yield from Masker(self._masker).learn_messages(run.messages).values
        yield from filter(is_hard_to_guess, _LONG_WORD.findall(text))

    def _unmask_run(self, run: Run, case: Case, placeholders: set[str]) -> Run:
        if not (self._arguments or self._keywords):
            self._collect_expected_values(case)
        candidates = [*self._masker.values, *_values_at_placeholders(_arguments_of(run), self._arguments, placeholders)]
        stated = join_texts(message for message in run.messages if message["role"] in ("assistant", "tool"))
        if placeholders.intersection(PLACEHOLDER.findall(stated)):
            candidates += self._keywords
        values = {placeholder_for(value): value for value in candidates if not PLACEHOLDER.search(value)}
        if not (values := {placeholder: values[placeholder] for placeholder in placeholders & values.keys()}):
            return run
        for value in values.values():
            self._masker.add(value)
        messages = [rewrite_message(message, lambda text: _unmask_text(text, values)) for message in run.messages]
        return run.model_copy(update={"messages": messages})


def _may_have_placeholders(run: Run) -> bool:
    """Every scored run passes through here, so this is a plain loop."""
    for message in run.messages:
        if (text := message["content"]) and message["role"] != "system" and PREFIX in text:
            return True
        if "tool_calls" in message:
            for call in message["tool_calls"]:
                if PREFIX in call["function"]["arguments"]:
                    return True
    return False


def _has_patterns_for_placeholders(case: Case) -> bool:
    """Patterns that were derived from a masked run may fit a placeholder and not the raw value."""
    results = [binding.from_result for goal in case.named_goals for binding in goal.bindings]
    matchers = [m for goal in case.goal_details if isinstance(goal, ToolGoal) for m in goal.goalpath.matchers.values()]
    return any(result and result.pattern for result in results) or any(PREFIX in (m.pattern or "") for m in matchers)


def _unmask_text(text: str, values: Mapping[str, str]) -> str:
    if PREFIX not in text:
        return text
    value = parse(text)
    return (
        str(unmask(text, values)) if isinstance(value, str) else json.dumps(unmask(value, values), ensure_ascii=False)
    )


def _arguments_of(run: Run) -> _Arguments:
    arguments: _Arguments = {}
    calls = (call for message in run.messages for call in message.get("tool_calls", ()))
    _collect_arguments([parse(call["function"]["arguments"]) for call in calls], arguments)
    return arguments


def _collect_arguments(values: list[Any], arguments: _Arguments) -> None:
    for path, leaf in leaves(values):
        if leaf is not None:
            name = next((step for step in reversed(path) if isinstance(step, str)), "")
            arguments.setdefault(name, set()).add(to_text(leaf))


def _values_at_placeholders(masked: _Arguments, raw: _Arguments, only: set[str] | None = None) -> Iterator[str]:
    """What the raw arguments have in the places where the masked arguments of the same name have placeholders."""
    for name, templates in masked.items():
        for pattern in {pattern for template in templates for pattern in _patterns_around(template, only)}:
            for text in raw.get(name, ()):
                yield from (match[1] for match in islice(re.finditer(pattern, text, re.DOTALL), _MOST_CANDIDATES))


def _patterns_around(template: str, only: set[str] | None) -> Iterable[str]:
    between = PLACEHOLDER.split(template)
    for number, placeholder in enumerate(PLACEHOLDER.findall(template)):
        if only is None or placeholder in only:
            before, after = re.escape(between[number][-_CONTEXT:]), re.escape(between[number + 1][:_CONTEXT])
            yield f"{before or '^'}(.{{1,4096}}?){after or '$'}"
