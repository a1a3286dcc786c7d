"""Small builders of cases and runs."""

import json
from itertools import pairwise

from goalpath import Case, Run


def user(text):
    return [{"role": "user", "content": text}]


def reply(text):
    return [{"role": "assistant", "content": text}]


def call(tool, args=None, result="ok"):
    """An assistant message with one call, and its result."""
    return together((tool, args, result))


def together(*calls):
    """One assistant message with several (tool, args, result) calls, and their results."""
    sent = [
        {"id": f"c{n}", "type": "function", "function": {"name": tool, "arguments": json.dumps(args or {})}}
        for n, (tool, args, _) in enumerate(calls)
    ]
    results = [
        {"role": "tool", "tool_call_id": f"c{n}", "content": result if isinstance(result, str) else json.dumps(result)}
        for n, (_, _, result) in enumerate(calls)
    ]
    return [{"role": "assistant", "content": None, "tool_calls": sent}, *results]


def run(*steps, **fields):
    return Run(messages=[message for step in steps for message in step], **fields)


def goal(name, args=None, arg_matching=None, **rules):
    """A tool goal. `pay-2` is a goal for the tool `pay`."""
    detail = {"type": "tool_call", "name": name, "tool_name": name.split("-")[0], "args": args or {}}
    return detail | ({"arg_matching": arg_matching} if arg_matching else {}) | ({"goalpath": rules} if rules else {})


def text(name, *keywords, **rules):
    detail = {"type": "text", "name": name, "response": " ".join(map(str, keywords)), "keywords": list(keywords)}
    return detail | ({"goalpath": rules} if rules else {})


def case_data(*goals, edges="", **rules):
    """A case's JSON. `edges` reads like `a>b>c a>d`."""
    graph = {detail["name"]: [] for detail in goals if "name" in detail}
    for chain in edges.split():
        names = chain.split(">")
        for first, later in pairwise(names):
            graph.setdefault(first, []).append(later)
    data = {"agent": "a", "goals": graph, "goal_details": list(goals), "story": "A story.", "starting_sentence": "Hi"}
    return data | ({"goalpath": rules} if rules else {})


def case(*goals, edges="", **rules):
    return Case.model_validate(case_data(*goals, edges=edges, **rules))


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")
    return path
