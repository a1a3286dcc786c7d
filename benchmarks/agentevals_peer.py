"""The airline runs under LangChain's agentevals. Runs in a Python that has it installed, and needs no goalpath.

agentevals_peer.py FOLDER RUNS MODE ARGUMENT_MODE KEPT prints whether each run passed, as JSON. KEPT is `all`, `writes`
(it is told which tools write), or `successful-writes` (and which calls failed).
"""

import json
import sys
from pathlib import Path

from agentevals.trajectory.match import create_trajectory_match_evaluator


def reference_of(case):
    goals = (goal for goal in case["goal_details"] if goal["type"] == "tool_call")
    calls = [{"function": {"name": goal["tool_name"], "arguments": json.dumps(goal["args"])}} for goal in goals]
    return [{"role": "assistant", "content": "", "tool_calls": calls}]


def with_only(writers, messages, *, successful):
    for message, following in zip(messages, [*messages[1:], {}], strict=True):
        refused = successful and (following.get("content") or "").startswith("Error")
        calls = [c for c in message.get("tool_calls") or () if c["function"]["name"] in writers and not refused]
        yield message | {"tool_calls": calls} if "tool_calls" in message else message


def main(folder, runs, mode, argument_mode, kept):
    references = {file.stem: reference_of(json.loads(file.read_text())) for file in Path(folder, "cases").iterdir()}
    listed = json.loads(Path(folder, "tools.json").read_text())
    tools = listed["tools"] if isinstance(listed, dict) else listed
    writers = {tool["name"] for tool in tools if not tool["annotations"]["readOnlyHint"]}
    matches = create_trajectory_match_evaluator(trajectory_match_mode=mode, tool_args_match_mode=argument_mode)
    passed = {}
    with Path(runs).open(encoding="utf-8") as lines:
        for run in map(json.loads, lines):
            messages = run["messages"]
            if kept != "all":
                messages = list(with_only(writers, messages, successful=kept == "successful-writes"))
            passed[run["id"]] = bool(matches(outputs=messages, reference_outputs=references[run["case"]])["score"])
    print(json.dumps(passed))


if __name__ == "__main__":
    main(*sys.argv[1:])
