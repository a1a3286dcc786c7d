"""Build the entries of a case's `goal_details` from calls and replies."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from goalpath.distill.answers import Answer
from goalpath.distill.arguments import (
    build_expected_arguments,
    classify_arguments,
    declared_arguments,
    make_topic_pattern,
)
from goalpath.distill.conversation import Conversation
from goalpath.distill.kinds import creates_record
from goalpath.distill.searches import identify_used_documents
from goalpath.distill.sources import make_binding
from goalpath.text.keywords import shorten
from goalpath.text.values import format_path, leaves
from goalpath.trajectory import Call

GoalData = dict[str, Any]


def name_goals(calls: Sequence[Call]) -> dict[Call, str]:
    seen: Counter[str] = Counter()
    names = {}
    for call in calls:
        seen[call.tool] += 1
        names[call] = f"{call.tool}-{seen[call.tool]}"
    return names


def build_tool_goal(
    chat: Conversation,
    call: Call,
    names: Mapping[Call, str],
    used_values: Sequence[str],
    answers: Sequence[Answer],
) -> GoalData:
    """`used_values` are those that later goals took from this call's result."""
    rules, arguments = classify_arguments(chat, call), declared_arguments(chat, call)
    matchers: dict[str, Any] = {format_path(path): {"pattern": pattern} for path, pattern in rules.patterns.items()}
    for path, rule in rules.dates.items():
        matchers[format_path(path)] = {"run_date": rule.model_dump(exclude_unset=True)}
    for path, (source, value) in rules.bound.items():
        if binding := make_binding(source, names[source.call], value):
            matchers[format_path(path)] = {"from_result": binding.model_dump(exclude_unset=True)}
    found = _list_required_results(chat, call, used_values, answers) if rules.queries else []
    for path, value in leaves(arguments) if not found else ():
        if path in rules.queries and (pattern := make_topic_pattern(value)):
            matchers[format_path(path)] = {"pattern": pattern}

    tool = chat.tools.get(call.tool)
    defaults = tool.defaults if tool else {}
    # To a call that changes something, an empty value may mean "clear it".
    empty = (
        {key: value for key, value in arguments.items() if value in ("", [], {})} if creates_record(call.tool) else {}
    )
    args, strategies = build_expected_arguments(arguments, rules.loose, empty | defaults)
    is_closed = chat.is_write(call) and call.arguments is not None and not call.arguments_unknown
    extensions = {
        "matchers": matchers,
        "result_contains": found,
        "extra_args": "forbid" if is_closed else None,
        "defaults": {key: value for key, value in defaults.items() if is_closed and value is not None},
    }
    goal = {"type": "tool_call", "name": names[call], "tool_name": call.tool, "args": args}
    return goal | _drop_empty({"arg_matching": strategies, "goalpath": _drop_empty(extensions)})


def _list_required_results(
    chat: Conversation, call: Call, used_values: Sequence[str], answers: Sequence[Answer]
) -> list[str]:
    """The values that later calls took from a search, or else the documents that an answer drew on."""
    if used_values or call.result is None or call in chat.delegations:
        return list(dict.fromkeys(used_values))
    used_in = "\n".join(answer.reply.text for answer in answers if call in answer.reads)
    return identify_used_documents(call.value, shorten(used_in), shorten("\n".join(chat.said_before(call.message))))


def build_text_goal(chat: Conversation, name: str, answer: Answer, names: Mapping[Call, str]) -> GoalData:
    keywords, bound = [], []
    for word, source in answer.keywords.items():
        if not (source and chat.is_write(source.call)):
            keywords.append(word)
        elif binding := make_binding(source, names[source.call], word):
            bound.append({"from_result": binding.model_dump(exclude_unset=True)})
    goal = {"type": "text", "name": name, "response": answer.reply.text, "keywords": keywords}
    return goal | _drop_empty({"goalpath": _drop_empty({"bound_keywords": bound})})


def _drop_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}
