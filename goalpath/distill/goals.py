"""Choosing the calls and replies that become goals, and the edges between them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import networkx as nx

from goalpath.distill.answers import Answer
from goalpath.distill.arguments import Reading, declared_arguments, topic_pattern, written_out
from goalpath.distill.conversation import Conversation
from goalpath.distill.kinds import adds
from goalpath.distill.searches import marks_of_used
from goalpath.distill.sources import binding_to
from goalpath.distill.subjects import same_thing_edges
from goalpath.text.values import format_path, leaves, to_text
from goalpath.trajectory import Call

Detail = dict[str, Any]


def goal_names(calls: Sequence[Call]) -> dict[Call, str]:
    seen: Counter[str] = Counter()
    names = {}
    for call in calls:
        seen[call.tool] += 1
        names[call] = f"{call.tool}-{seen[call.tool]}"
    return names


def tool_goal(
    chat: Conversation,
    call: Call,
    readings: Mapping[Call, Reading],
    names: Mapping[Call, str],
    answers: Sequence[Answer],
) -> Detail:
    reading, arguments = readings[call], declared_arguments(chat, call)
    matchers: dict[str, Any] = {format_path(path): {"pattern": pattern} for path, pattern in reading.patterns.items()}
    for path, rule in reading.dates.items():
        matchers[format_path(path)] = {"run_date": rule.model_dump(exclude_unset=True)}
    for path, (source, value) in reading.bound.items():
        if binding := binding_to(source, names[source.call], value):
            matchers[format_path(path)] = {"from_result": binding.model_dump(exclude_unset=True)}
    found = _must_find(chat, call, readings, answers) if reading.queries else []
    for path, value in leaves(arguments) if not found else ():
        if path in reading.queries and (pattern := topic_pattern(value)):
            matchers[format_path(path)] = {"pattern": pattern}

    tool = chat.tools.get(call.tool)
    defaults = tool.defaults if tool else {}
    # To a call that changes something, an empty value may mean "clear it".
    empty = {key: value for key, value in arguments.items() if value in ("", [], {})} if adds(call.tool) else {}
    args, strategies = written_out(arguments, reading.loose, empty | defaults)
    is_closed = chat.is_write(call) and call.arguments is not None and not call.arguments_unknown
    rules = {
        "matchers": matchers,
        "result_contains": found,
        "extra_args": "forbid" if is_closed else None,
        "defaults": {key: value for key, value in defaults.items() if is_closed and value is not None},
    }
    goal = {"type": "tool_call", "name": names[call], "tool_name": call.tool, "args": args}
    return goal | _filled({"arg_matching": strategies, "goalpath": _filled(rules)})


def _must_find(
    chat: Conversation, call: Call, readings: Mapping[Call, Reading], answers: Sequence[Answer]
) -> list[str]:
    """The values that later calls took from a search, or else the documents that an answer drew on."""
    taken = [to_text(value) for reading in readings.values() for source, value in reading.flows if source.call is call]
    if taken or call.result is None or call in chat.delegations:
        return list(dict.fromkeys(taken))
    used_in = "\n".join(answer.reply.text for answer in answers if call in answer.reads)
    return marks_of_used(call.value, used_in, "\n".join(chat.said_before(call.message)))


def text_goal(chat: Conversation, name: str, answer: Answer, names: Mapping[Call, str]) -> Detail:
    keywords, bound = [], []
    for word, source in answer.keywords.items():
        if not (source and chat.is_write(source.call)):
            keywords.append(word)
        elif binding := binding_to(source, names[source.call], word):
            bound.append({"from_result": binding.model_dump(exclude_unset=True)})
    goal = {"type": "text", "name": name, "response": answer.reply.text, "keywords": keywords}
    return goal | _filled({"goalpath": _filled({"bound_keywords": bound})})


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def call_edges(
    chat: Conversation, readings: Mapping[Call, Reading], names: Mapping[Call, str]
) -> Iterator[tuple[str, str]]:
    for call, reading in readings.items():
        yield from ((names[source.call], names[call]) for source, _ in reading.flows)
    yield from ((names[first], names[later]) for first, later in same_thing_edges(chat, list(readings)))


def graph_without_implied_edges(names: Sequence[str], edges: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    """A case's `goals`. A last goal that another leads to is not a key."""
    graph: nx.DiGraph[str] = nx.DiGraph(edges)
    graph.add_nodes_from(names)
    graph = nx.transitive_reduction(graph)
    return {name: sorted(graph[name], key=names.index) for name in names if graph[name] or not graph.pred[name]}
