"""What a challenge is judged in the light of: the policy, the runs, and where the label's own values came from."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from goalpath.audit.case_runs import CaseRuns
from goalpath.audit.value_support import find_support_in_any_run, search_case
from goalpath.schemas.goal import TextGoal, ToolGoal
from goalpath.schemas.run import Message, Run
from goalpath.text.values import format_path, format_value, leaves, to_text
from goalpath.tools.argument_kinds import may_match_by_chance
from goalpath.versions.entries import Evidence

_NO_SOURCE = "no source"
_SHORTEST_SHARED = 200
"""A shorter result is repeated, since that reads better than a reference to it."""


@dataclass(frozen=True)
class EvidenceContext:
    """The policy and the runs of one case, with secrets masked. Both are empty for a row of a table."""

    policy: str = ""
    runs: Sequence[Run] = ()

    def locate(self, evidence: Evidence) -> tuple[Run, int | None] | None:
        """The run that a piece of evidence is from, and the index of its message if it names one."""
        place, number = evidence.source, None
        if match := re.fullmatch(r"(.*), message (\d+)(?: \(\w+\))?", place, re.DOTALL):
            place, number = match[1], int(match[2]) - 1
        names = (place, re.sub(r"^the \w+ in ", "", place))
        run = next((run for name in names for run in self.runs if run.id == name), None)
        return (run, number if number is not None and number < len(run.messages) else None) if run else None


def find_policy(runs: Sequence[Run]) -> str:
    """The system prompt of the first run that has one."""
    prompts = ("\n\n".join(m["content"] or "" for m in run.messages if m["role"] == "system") for run in runs)
    return next(filter(None, prompts), "")


def format_messages(run: Run) -> Iterator[tuple[str, str]]:
    """The place and the whole text of each message other than the system prompt."""
    for number, message in enumerate(run.messages, 1):
        if message["role"] != "system":
            yield f"{run.id}, message {number} ({message['role']})", _format_message(message)


def _format_message(message: Message) -> str:
    functions = (call["function"] for call in message.get("tool_calls", ()))
    calls = (f"{function['name']}({function['arguments']})" for function in functions)
    return " ".join([message["content"] or "", *calls]).strip()


def fit_transcripts(runs: Sequence[Run], budget: int) -> dict[str, str]:
    """By place, the messages of as many of `runs` as fit in `budget` characters. No message is cut short.

    A result that was shown before is only referred to. If the first run is too long, its longest messages go.
    """
    shown: dict[str, str] = {}
    first_place: dict[str, str] = {}
    for run in runs:
        messages, places = {}, dict(first_place)
        for place, text in format_messages(run):
            earlier = places.setdefault(text, place) if len(text) >= _SHORTEST_SHARED else place
            messages[place] = text if earlier == place else f"[The same as {earlier}.]"
        size = sum(map(len, messages.values()))
        if shown and size > budget:
            continue
        for place in sorted(messages, key=lambda place: -len(messages[place])):
            if size > budget:
                size -= len(messages[place])
                messages[place] = f"[Left out: {len(messages[place]):,} characters.]"
        shown, first_place, budget = shown | messages, places, budget - size
    return shown


def collect_label_evidence(subject: CaseRuns) -> tuple[Evidence, ...]:
    """The label's side of a dispute: for each source, the values of the case that appear in it."""
    by_source: dict[str, list[str]] = defaultdict(list)
    for goal, place, value in _list_demanded_values(subject):
        in_case = next(search_case(to_text(value), subject.case, goal), None)
        support = in_case or find_support_in_any_run(value, subject, skip_goal=goal)
        # A small value is often a count or a choice of the tool's, which appears nowhere.
        if support.level or not may_match_by_chance(value):
            by_source[support.source or _NO_SOURCE].append(f"{goal}.{place} = {format_value(value)}")
    where = "the story or the runs, and may be computed" if subject.runs else "the story, and there are no runs"
    missing = by_source.pop(_NO_SOURCE, None)
    evidence = [Evidence(source=source, text=", ".join(values), against=True) for source, values in by_source.items()]
    if missing:
        evidence.append(Evidence(source=_NO_SOURCE, text=f"{', '.join(missing)}. Not in {where}."))
    return tuple(evidence)


def _list_demanded_values(subject: CaseRuns) -> Iterator[tuple[str, str, Any]]:
    for goal in subject.case.named_goals:
        if isinstance(goal, TextGoal):
            yield from ((goal.name, "keywords", keyword) for keyword in goal.required_keywords)
        elif isinstance(goal, ToolGoal):
            ignored = {place for place, strategy in (goal.arg_matching or {}).items() if strategy == "ignore"}
            for path, value in leaves(goal.args or {}):
                is_compared = not {str(path[0]), format_path(path)} & ignored if path else False
                if is_compared and isinstance(value, str | int | float) and not isinstance(value, bool):
                    yield goal.name, format_path(path), value
