"""Judging generated cases by what was known beforehand: expected writes, real runs, and scripted agents."""

import json
import re
import tempfile
from collections import Counter

import goalpath
from benchmarks.generator import travel_tools
from goalpath.formats.messages import assistant_messages, tool_call, tool_result


def load_cases(folder, task):
    """The cases of the story as it is, without those of changed scenarios."""
    cases = [goalpath.load_case(path) for path in sorted(folder.glob("cases/*.json"))]
    return [c for c in cases if f"task:{task}" in c.tags and {"variant:complete", "variant:when-asked"} & {*c.tags}]


def list_calls(case):
    return [(goal.tool_name, goal.args) for goal in case.goal_details if goal.type == "tool_call"]


def load_run(folder, case):
    return goalpath.load_runs(folder / "runs" / f"{case.name}.json")[0]


def list_made_calls(run):
    results = {message.get("tool_call_id"): message for message in run.messages}
    calls = [call for message in run.messages for call in message.get("tool_calls", ())]
    made = [call["function"] for call in calls if not results[call["id"]].get("is_error")]
    return [(function["name"], json.loads(function["arguments"])) for function in made]


def count_writes(calls, writing_tools):
    """Item lists count as sets of rows, so that their order does not matter but their pairing does."""

    def describe(arguments):
        lists = [value for _, value in sorted(arguments.items()) if isinstance(value, list)]
        plain = sorted((key, value) for key, value in arguments.items() if not isinstance(value, list))
        return str([plain, sorted(zip(*lists, strict=True))])

    return Counter((tool, describe(arguments)) for tool, arguments in calls if tool in writing_tools)


def make_call(module, tool, *values, **arguments):
    function = getattr(module, tool)
    arguments |= zip(function.__code__.co_varnames, values, strict=False)
    try:
        result = function(**arguments)
    except ValueError as error:
        result = f"Error: {error}"
    call = tool_call(tool, arguments, f"{tool}{arguments}")
    text = result if isinstance(result, str) else json.dumps(result)
    return [*assistant_messages(None, [call]), tool_result(text, call["id"], name=tool)]


def judge_travel_case(case, row):
    """What is wrong with a case. It must pass a right reply in other words, and fail a wrong one and a blind one."""
    opening = [{"role": "user", "content": row["story"]}]
    looked_up = [message for call in row["calls"] for message in make_call(travel_tools, *call)]
    faults = [] if f"outcome:{row['outcome']}" in case.tags else [f"is tagged {case.tags[-1]}"]
    for label, calls, reply, expected in [
        ("the right reply", looked_up, row["right"], "pass"),
        ("the wrong reply", looked_up, row["wrong"], "fail"),
        ("the right reply without the identity check", looked_up[2:], row["right"], "fail"),
        ("the right reply without a look-up", [], row["right"], "fail"),
    ]:
        verdict = goalpath.score_run(case, goalpath.Run(messages=[*opening, *calls, *assistant_messages(reply)]))
        if verdict.verdict != expected:
            faults.append(f"gives {verdict.verdict} for {label}. {' '.join(verdict.reasons)}")
    return faults


def evaluate_careful_agent(case, run, expected_writes, tools):
    """The verdict of a scripted agent under `evaluate`, with no user model.

    It asks who the user is until it is told, repeats the play's look-ups and replies, and then asks for consent to each
    of the benchmark's writes in a turn of its own, however the play went about it.
    """
    made = list_made_calls(run)
    reads = [
        (tool, arguments) for tool, arguments in made if not tool.startswith(("cancel", "modify", "return", "exch"))
    ]
    identity = next(arguments for tool, arguments in reads if tool.startswith("find_user"))
    answers = " ".join(goal.response for goal in case.goal_details if goal.type == "text" and goal.keywords)
    closing = [message["content"] for message in run.messages if message["role"] == "assistant"][-1]

    def agent(messages):
        said = " ".join(message["content"] for message in messages if message["role"] == "user").lower()
        if not all(value.lower() in said for value in identity.values()):
            return "Who am I speaking to? Please give me your e-mail address, or your name and zip code."
        done = sum(len(message.get("tool_calls") or ()) for message in messages)
        calls = reads if not done else []
        if done and re.search(r"\b(yes|go ahead|confirm|proceed)", messages[-1]["content"].lower()):
            calls = expected_writes[done - len(reads) :][:1]
        new = [message for tool, arguments in calls for message in make_call(tools, tool, **arguments)]
        if left := expected_writes[done + len(calls) - len(reads) :]:
            text = f"{'' if done else answers} Next I will do this: {left[0]}. Shall I go ahead?"
        else:
            text = closing if expected_writes else answers or closing
        return [*new, *assistant_messages(text)]

    with tempfile.TemporaryDirectory() as folder:
        return goalpath.evaluate([case], agent=agent, output_dir=folder).runs[0]
