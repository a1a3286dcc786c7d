"""LangChain's agentevals on pairs of runs. Runs in a Python that has it installed, and needs no goalpath.

Reads a JSON list of [the reference's tool calls, the run's tool calls], and prints for each mode whether each passed.
"""

import json
import sys
from itertools import product

from agentevals.trajectory.match import create_trajectory_match_evaluator


def as_messages(calls):
    return [{"role": "assistant", "content": "", "tool_calls": calls}]


def judge(pairs, mode, argument_mode):
    match = create_trajectory_match_evaluator(trajectory_match_mode=mode, tool_args_match_mode=argument_mode)
    return [bool(match(outputs=as_messages(run), reference_outputs=as_messages(ref))["score"]) for ref, run in pairs]


if __name__ == "__main__":
    given = json.load(sys.stdin)
    print(
        json.dumps(
            [judge(given, *modes) for modes in product(("unordered", "superset"), ("exact", "superset", "ignore"))]
        )
    )
