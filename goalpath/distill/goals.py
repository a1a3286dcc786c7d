"""Build the entries of a case's `goal_details` from calls and replies."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from goalpath.distill.answers import Answer
from goalpath.distill.arguments import (
    build_expected_arguments,
    classify_arguments,
    declared_arguments,
    make_topic_pattern,
)
from goalpath.distill.checks import Check
from goalpath.distill.free_values import list_restated_fields
from goalpath.distill.indexed_run import IndexedRun, cached_per_run
from goalpath.distill.lists import find_paired_lists, find_sequences
from goalpath.distill.searches import identify_used_documents
from goalpath.distill.value_sources import make_binding
from goalpath.evaluator.confirmation import Confirmations
from goalpath.text.keywords import contains_value, shorten
from goalpath.text.lexicon import YES
from goalpath.text.negation import list_words
from goalpath.text.records import unwrap_content
from goalpath.text.values import as_number, format_path, leaves, to_text
from goalpath.tools.argument_kinds import creates_record, is_opaque_id, may_match_by_chance
from goalpath.tools.failures import found_nothing
from goalpath.trajectory import Call

CaseData = dict[str, Any]
GoalData = dict[str, Any]


def name_goals(calls: Sequence[Call]) -> dict[Call, str]:
    seen: Counter[str] = Counter()
    names = {}
    for call in calls:
        seen[call.tool] += 1
        names[call] = f"{call.tool}-{seen[call.tool]}"
    return names


@dataclass
class ReadRole:
    """Why a read is in the case."""

    used_values: list[str] = field(default_factory=list)
    """The values that later calls took from its result."""
    provides: list[str] = field(default_factory=list)
    """Those that another run cannot know without looking them up, and the required keywords that it gave."""
    check: Check | None = None
    is_evidence: bool = False


def build_tool_goal(
    run: IndexedRun, call: Call, names: Mapping[Call, str], role: ReadRole, answers: Sequence[Answer]
) -> GoalData:
    matching, arguments = classify_arguments(run, call), declared_arguments(run, call)
    found = _list_required_results(run, call, role.used_values, answers) if matching.queries or role.is_evidence else []
    tool = run.tools.get(call.tool)
    defaults = tool.defaults if tool else {}
    # To a call that changes something, an empty value may mean "clear it".
    empty = {key: value for key, value in arguments.items() if value in ("", [], {}) and creates_record(call.tool)}
    args, strategies = build_expected_arguments(arguments, matching.loose, empty | defaults)
    extensions = {"matchers": _build_matchers(run, call, names, is_topic_needed=not found), "result_contains": found}
    if run.is_write(call):
        for key in list_restated_fields(run, call):
            strategies.setdefault(key, "optional")
        extensions |= _build_write_settings(run, call, arguments, defaults)
    goal = {"type": "tool_call", "name": names[call], "tool_name": call.tool, "args": args}
    goalpath = drop_empty(extensions) | ({} if run.is_write(call) else _build_read_settings(run, call, role))
    return goal | drop_empty({"arg_matching": strategies, "goalpath": goalpath})


def _build_matchers(run: IndexedRun, call: Call, names: Mapping[Call, str], *, is_topic_needed: bool) -> GoalData:
    matching = classify_arguments(run, call)
    matchers: dict[str, Any] = {format_path(path): {"pattern": pattern} for path, pattern in matching.patterns.items()}
    for path, relative in matching.dates.items():
        matchers[format_path(path)] = {"run_date": relative.model_dump(exclude_unset=True, exclude_none=True)}
    for path, (source, value) in matching.bound.items():
        if binding := make_binding(source, names[source.call], value):
            matchers[format_path(path)] = {"from_result": binding.model_dump(exclude_unset=True)}
    loose = matching.loose
    for path, value in leaves(declared_arguments(run, call)):
        if is_topic_needed and path in matching.queries and (pattern := make_topic_pattern(value)):
            matchers[format_path(path)] = {"pattern": pattern}
        elif path not in loose and path[:1] not in loose and is_opaque_id(value):
            matchers[format_path(path)] = {"exact": True}
    return matchers


def _build_write_settings(run: IndexedRun, call: Call, arguments: GoalData, defaults: GoalData) -> GoalData:
    is_closed = call.arguments is not None and not call.arguments_unknown
    return {
        "extra_args": "forbid" if is_closed else None,
        "harmless_extras": is_closed,
        "defaults": {key: value for key, value in defaults.items() if is_closed and value is not None},
        "ordered": find_sequences(run, call, arguments),
        "paired": find_paired_lists(arguments),
        "confirm": _was_confirmed(run, call),
    }


def _was_confirmed(run: IndexedRun, write: Call) -> bool:
    """A turn that gave nothing new may be a new request, so it must say yes, or answer a proposal of this write."""
    confirmations = _read_confirmations(run)
    if (turn := confirmations.find_turn(write)) is None:
        return False
    if not YES.isdisjoint(list_words(run.messages[turn]["content"] or "")[:3]):
        return True
    needs_no_look_up = all(source.call.message < turn for source, _ in classify_arguments(run, write).flows)
    is_question = confirmations.find_proposal(turn).rstrip().endswith(("?", "？"))
    return needs_no_look_up and (is_question or confirmations.was_proposed(write, turn))


@cached_per_run
def _read_confirmations(run: IndexedRun) -> Confirmations:
    return Confirmations(run.messages, run.events)


def _build_read_settings(run: IndexedRun, call: Call, role: ReadRole) -> GoalData:
    # A call that the user had to confirm is most likely a write.
    if call in run.calls and run.calls[call].effect is None and not role.used_values and _was_confirmed(run, call):
        return {"confirm": True}
    # No read can stand for a call that may have been a write.
    any_tool = {} if call in run.calls and run.calls[call].effect is None else {"any_tool": True}
    if call is run.refusal:
        return {"expect_failure": True, "any_tool": True}
    if role.check:
        return {"check": role.check.outcome} | (any_tool if role.check.identifies else {})
    if role.is_evidence:
        return any_tool
    # A call that supplied nothing was made for its own sake: a hand-over, or a tool whose effect is not known.
    is_for_its_effect = not (role.used_values or role.provides) and run.calls[call].effect is None
    return {} if is_for_its_effect or run.is_hand_over(call) else {"provides": list(dict.fromkeys(role.provides))}


def _list_required_results(
    run: IndexedRun, call: Call, used_values: Sequence[str], answers: Sequence[Answer]
) -> list[str]:
    """The values that later calls took from a search, or else the documents that an answer drew on."""
    if used_values or call.result is None or call.is_delegation or call is run.refusal or found_nothing(call):
        return list(dict.fromkeys(used_values))
    used_in = "\n".join(answer.reply.text for answer in answers if call in answer.reads)
    documents = identify_used_documents(
        unwrap_content(call.value), shorten(used_in), shorten("\n".join(run.said_before(call.message)))
    )
    # The look-up that supplied an id contains it too, so that id alone does not show that this read was made.
    supplied = {to_text(value) for _, value in classify_arguments(run, call).flows}
    if documents and supplied.issuperset(documents):
        documents += _list_quoted_figures(call, answers)[:1]
    return documents


def _list_quoted_figures(call: Call, answers: Sequence[Answer]) -> list[str]:
    """The numbers that the answers took from a call's result."""
    words = (word for one in answers for word, source in one.keywords.items() if source and source.call is call)
    numbers = (word for word in words if as_number(word) and not may_match_by_chance(word))
    return [number for number in numbers if contains_value(call.value, number)]


def build_text_goal(run: IndexedRun, name: str, answer: Answer, names: Mapping[Call, str]) -> GoalData:
    keywords, bound, asked = [], [], answer.asked
    for word, source in answer.keywords.items():
        if not (source and run.is_write(source.call)):
            keywords.append(word)
        elif binding := make_binding(source, names[source.call], word):
            bound.append({"from_result": binding.model_dump(exclude_unset=True)})
    extensions = {
        "bound_keywords": bound,
        "optional_keywords": [word for word in keywords if word not in asked.values],
        "alternatives": asked.alternatives,
        "counts": asked.counts,
        "answer": asked.answer,
        "topic": asked.topic,
        "declines": answer.declines,
    }
    goal = {"type": "text", "name": name, "response": answer.reply.text, "keywords": keywords}
    return goal | drop_empty({"goalpath": drop_empty(extensions)})


def drop_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}
