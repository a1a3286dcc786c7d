"""Applying a dataset's rules to one run.

A call that failed changed nothing and revealed nothing, so it counts for `max_calls` alone. A rule that the run lacks
the data to decide is neither kept nor broken.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

from goalpath.evaluator.candidates import Candidates
from goalpath.evaluator.confirmation import Confirmations
from goalpath.evaluator.findings import describe_call, locate, make_finding
from goalpath.evaluator.judge import Judge
from goalpath.schemas.errors import CannotJudge
from goalpath.schemas.goal import Assertion
from goalpath.schemas.rules import WRITES, ArgumentLimit, EarlierCall, EarlierValue, Rule, Rules
from goalpath.schemas.verdict import Finding
from goalpath.text import patterns
from goalpath.text.keywords import contains_value, mentions
from goalpath.text.tokens import fold
from goalpath.text.values import as_number, format_path, format_value, leaves, same_value, to_text
from goalpath.tools.effects import effect_of
from goalpath.tools.failures import found_nothing
from goalpath.trajectory import Call, Event


def matches_tool(tool: str, names: Sequence[str]) -> bool:
    return any(tool == name or fnmatchcase(tool, name) for name in names)


class _EarlierCalls(NamedTuple):
    matching: list[Call]
    doubtful: list[Call]


class RuleChecker:
    """Checks rules against one run."""

    def __init__(self, candidates: Candidates) -> None:
        self.undecided: list[str] = []
        """Why rules could not be decided."""
        self._run = candidates
        self._failed = {candidates.calls[event] for event in candidates.calls if candidates.has_failed(event)}
        self._earlier: dict[int, _EarlierCalls] = {}
        self._sources: dict[int, _SourceIndex] = {}

    def check(self, rules: Rules) -> list[Finding]:
        """The findings that need no judge."""
        return [finding for name, rule in rules.rules.items() for finding in self.check_rule(name, rule)]

    def check_rule(self, name: str, rule: Rule) -> list[Finding]:
        """A rule that is broken only if a tool of unknown effect writes is undecided."""
        findings = self._check_with(name, rule, self._select_calls(rule))
        if not findings and (unknown := self._list_unknown_effects(rule)):
            calls = self._select_calls(rule, unknown)
            if self._check_with(name, rule, calls):
                self.undecided.append(
                    f"Rule {name} is broken if {unknown[0].tool} writes, which is not known. Declare its effect with "
                    "--tools, or list it under the rule's `calls` or `except`."
                )
        return findings

    def conclude(self, rules: Rules, judge: Judge | None) -> list[Finding]:
        """For a run without other findings: the judge's findings. Raises `CannotJudge` if a rule is left undecided."""
        findings = []
        for name, rule in rules.rules.items():
            if not rule.judge or (
                rule.calls and not self.list_successful_calls(rule, self._list_unknown_effects(rule))
            ):
                continue
            if judge is None:
                self.undecided.append(f"Rule {name} needs a judge. Name one with --judge MODEL.")
                continue
            assertion = Assertion(type="assert_llm", kind="policy", check=rule.judge)
            if not (opinion := judge.check_assertion(assertion, self._run.messages)).passed:
                findings.append(_make_finding(name, f"the judge finds: {opinion.reason}"))
        if self.undecided and not findings:
            raise CannotJudge(*dict.fromkeys(self.undecided))
        return findings

    def _select_calls(self, rule: Rule, also: Sequence[Call] = ()) -> list[Call]:
        """The calls that a rule is about, failed ones included."""
        names, extra = rule.calls or ("*",), set(also)
        return [
            call
            for call in self._run.calls.values()
            if call in extra or matches_tool(call.tool, names) or (WRITES in names and self._effect(call) == "write")
            if not matches_tool(call.tool, rule.exempt)
        ]

    def list_successful_calls(self, rule: Rule, also: Sequence[Call] = ()) -> list[Call]:
        return [call for call in self._select_calls(rule, also) if call not in self._failed]

    def _effect(self, call: Call) -> str | None:
        return effect_of(call, self._run.prepared.effects).effect

    def _list_unknown_effects(self, rule: Rule) -> list[Call]:
        names = rule.calls or ()
        calls = self._run.calls.values() if WRITES in names else ()
        return [c for c in calls if self._effect(c) is None and not matches_tool(c.tool, (*names, *rule.exempt))]

    def _check_with(self, name: str, rule: Rule, calls: list[Call]) -> list[Finding]:
        made = [call for call in calls if call not in self._failed]
        findings = []
        if rule.max_calls is not None and len(calls) > rule.max_calls:
            extra = calls[rule.max_calls]
            problem = f"{describe_call(extra)} is call {rule.max_calls + 1} of {len(calls)}"
            findings.append(_make_finding(name, f"{problem}, and the limit is {rule.max_calls}.", extra))
        for call in made if rule.checks_each_call else ():
            with self._noting_undecided(name):
                if problem := next(self._check_call(rule, call), ""):
                    findings.append(_make_finding(name, f"{describe_call(call)} {problem}.", call))
        if made or rule.calls is None:
            with self._noting_undecided(name):
                findings.extend(self._check_dialogue(name, rule, made[-1] if rule.calls else None))
        return findings

    @contextmanager
    def _noting_undecided(self, name: str) -> Iterator[None]:
        try:
            yield
        except CannotJudge as error:
            self.undecided.append(f"Rule {name} cannot be checked: {error}")

    def _check_call(self, rule: Rule, call: Call) -> Iterator[str]:
        """What is wrong with a call, each to follow its description."""
        if rule.forbid:
            yield "is forbidden"
        if rule.confirm and self._confirmations.find_turn(call) is None:
            self._require_text()
            yield "was made without asking the user first and getting their consent"
        if rule.after and not any(c.answered_at < call.message for c in self._sort_calls(rule.after).matching):
            self._require_certainty(rule.after, call)
            yield f"needs an earlier {_describe_earlier(rule.after)}"
        if rule.arguments and call.arguments_unknown:
            raise CannotJudge(f"the arguments of {call.tool} in {locate(call)} were not logged. Log arguments.")
        for path, limit in rule.arguments.items():
            for place, value in _find_values(call.arguments or {}, path):
                if value is not None and (problem := self._check_value(limit, value, call)):
                    yield f"has {place} = {format_value(value)}, which {problem}"

    def _check_value(self, limit: ArgumentLimit, value: Any, call: Call) -> str | None:
        if limit.min is not None or limit.max is not None:
            if (number := as_number(value)) is None:
                return "is not a number"
            if limit.min is not None and float(number) < limit.min:
                return f"is below {limit.min:.15g}"
            if limit.max is not None and float(number) > limit.max:
                return f"is above {limit.max:.15g}"
        if limit.one_of is not None and not any(same_value(choice, value) for choice in limit.one_of):
            return f"is not one of {format_value(limit.one_of)}"
        if limit.pattern is not None and not patterns.find(limit.pattern, to_text(value), whole=True):
            return f"does not match {limit.pattern}"
        if (source := limit.source) and not self._was_given(value, source, call):
            self._require_certainty(source, call)
            return f"is not {f'the {source.path} of' if source.path else 'in'} an earlier {_describe_earlier(source)}"
        return None

    def _check_dialogue(self, name: str, rule: Rule, last_call: Call | None) -> Iterator[Finding]:
        replies = list(self._run.replies.values())
        later = [reply for reply in replies if not last_call or reply.message > last_call.message]
        for keyword in rule.say:
            if not any(mentions(reply.text, keyword) for reply in later):
                self._require_text()
                which = f"no reply after {last_call.tool} in {locate(last_call)}" if last_call else "no reply"
                yield _make_finding(
                    name, f"{which} contains {format_value(keyword)}.", later[-1] if later else last_call
                )
        for reply in replies if rule.never_say or rule.never_match else ():
            said = [keyword for keyword in rule.never_say if mentions(reply.text, keyword)]
            if rule.never_match and (found := patterns.find(rule.never_match, reply.text)):
                said.append(found[0])
            if said:
                yield _make_finding(name, f"the reply in {locate(reply)} contains {format_value(said[0])}.", reply)
        if rule.max_turns is not None:
            turns = [n for n, m in enumerate(self._run.messages) if m["role"] == "user" and not m.get("internal")]
            if len(turns) > rule.max_turns:
                finding = _make_finding(name, f"the user had {len(turns)} turns, and the limit is {rule.max_turns}.")
                yield finding.model_copy(update={"message": turns[rule.max_turns]})

    def _was_given(self, value: Any, source: EarlierValue, before: Call) -> bool:
        if id(source) not in self._sources:
            self._sources[id(source)] = _SourceIndex(self._sort_calls(source).matching, source.path)
        return self._sources[id(source)].gave(value, before.message)

    def _require_certainty(self, wanted: EarlierCall, before: Call) -> None:
        """Raise `CannotJudge` if an earlier call may have been the wanted one."""
        doubtful = self._sort_calls(wanted).doubtful
        if doubtful and (call := doubtful[0]).message < before.message:
            if call.result is None:
                raise CannotJudge(f"the result of {call.tool} in {locate(call)} was not logged. Log results.")
            raise CannotJudge(
                f"{call.tool} in {locate(call)} returned {format_value(call.value)}, which may or may not permit "
                f"{before.tool}. Say what it must return, with `result` or `result_pattern`."
            )

    def _sort_calls(self, wanted: EarlierCall) -> _EarlierCalls:
        if id(wanted) not in self._earlier:
            found = self._earlier[id(wanted)] = _EarlierCalls([], [])
            for call in self._run.calls.values():
                if call not in self._failed and matches_tool(call.tool, wanted.call):
                    fits = _has_result(call, wanted, is_write=self._effect(call) == "write")
                    if fits is not False:
                        (found.matching if fits else found.doubtful).append(call)
        return self._earlier[id(wanted)]

    def _require_text(self) -> None:
        if not any(message["content"] for message in self._run.messages if message["role"] in ("user", "assistant")):
            raise CannotJudge("the run has no text of the user or the agent. Have the tracing record it.")

    @cached_property
    def _confirmations(self) -> Confirmations:
        return Confirmations(self._run.messages, self._run.events)


def _make_finding(name: str, problem: str, event: Event | None = None) -> Finding:
    return make_finding("broken_rule", None, f"Rule {name}: {problem}", event, rule=name)


def _find_values(data: Any, path: str) -> Iterator[tuple[str, Any]]:
    """The leaves at or below a dotted path, with their own paths. A path may leave out the positions in lists."""
    for steps, leaf in leaves(data):
        place, keys = format_path(steps), format_path(tuple(step for step in steps if isinstance(step, str)))
        if f"{place}.".startswith(f"{path}.") or f"{keys}.".startswith(f"{path}."):
            yield place, leaf


def _has_result(call: Call, wanted: EarlierCall, *, is_write: bool) -> bool | None:
    """None if that cannot be told, as for an empty result: bad news from `find_user`, good from `list_conflicts`."""
    needs_any_result = wanted.result is None and wanted.result_pattern is None
    if needs_any_result and not isinstance(wanted, EarlierValue):
        return True if is_write or not found_nothing(call) else None
    if call.result is None:
        return None
    if wanted.result_pattern and not patterns.find(wanted.result_pattern, call.result):
        return False
    if isinstance(wanted.result, dict):
        return all(
            any(_is_same(expected, leaf) for _, leaf in _find_values(call.data, format_path(path)))
            for path, expected in leaves(wanted.result)
        )
    return wanted.result is None or _is_same(wanted.result, call.value)


def _is_same(expected: Any, actual: Any) -> bool:
    """A result in plain text has `true` and `5` as text."""
    return same_value(expected, actual) or same_value(to_text(expected).strip(), to_text(actual).strip())


class _SourceIndex:
    """The values that some calls returned, so that a long run is not read again for each argument."""

    def __init__(self, calls: Sequence[Call], path: str) -> None:
        self._values: dict[object, list[tuple[Call, Any]]] = {}
        self._sentences: list[Call] = []
        for call in calls:
            if not path and isinstance(call.value, str) and len(call.value.split()) > 1:
                self._sentences.append(call)
            for _, leaf in _find_values(call.data, path) if path else leaves(call.data):
                self._values.setdefault(self._key(leaf), []).append((call, leaf))

    def gave(self, value: Any, before: int) -> bool:
        found = self._values.get(self._key(value), ())
        return any(call.answered_at < before and _is_same(value, leaf) for call, leaf in found) or any(
            call.answered_at < before and contains_value(call.value, value) for call in self._sentences
        )

    @staticmethod
    def _key(value: Any) -> object:
        return fold(to_text(value)).strip() if (number := as_number(value)) is None else number


def _describe_earlier(wanted: EarlierCall) -> str:
    tools = " or ".join(wanted.call)
    if wanted.result is not None:
        return f"{tools} that returned {format_value(wanted.result)}"
    return f"{tools} whose result matches {wanted.result_pattern}" if wanted.result_pattern else f"successful {tools}"
