"""Wrong runs made from a right one. A case that passes any of them would let a wrong agent through."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from goalpath.generator.plan import Plan, Step
from goalpath.schemas.case import Case
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.run import Message


def messages_of(steps: Sequence[Step | str]) -> list[Message]:
    """The agent's side of a run. A text is a reply."""
    messages: list[Message] = []
    for number, step in enumerate(steps, 1):
        if isinstance(step, str):
            messages.append({"role": "assistant", "content": step})
            continue
        arguments = json.dumps(step.arguments, ensure_ascii=False)
        call_id = f"call_{number}"
        messages += [
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [
                    {"id": call_id, "type": "function", "function": {"name": step.tool, "arguments": arguments}}
                ],
            },
            {"role": "tool", "tool_call_id": call_id, "name": step.tool, "content": step.result},
        ]
    return messages


def mutants_of(plan: Plan, case: Case, writes: set[str]) -> Iterator[tuple[str, list[Step | str]]]:
    """What was done to the run, and the agent's side of it. The case has a goal for each step and the answer."""
    steps: list[Step | str] = [*plan.steps, plan.answer]
    for number, (step, goal) in enumerate(zip(plan.steps, case.goal_details, strict=False)):
        assert isinstance(goal, ToolGoal)
        before, after = steps[:number], steps[number + 1 :]
        yield f"without {step}", [*before, *after]
        if step.tool in writes:
            yield f"with {step} twice", [*before, step, step, *after]
        for key, value in step.arguments.items():
            is_compared = (goal.arg_matching or {}).get(key) != "ignore" or key in goal.goalpath.matchers
            if is_compared and "<IGNORE>" not in str((goal.args or {}).get(key)) and value not in (None, [], {}):
                changed = replace(step, arguments=step.arguments | {key: _changed(value)})
                yield f"with another {key} in {step}", [*before, changed, *after]
    place = {goal.name: number for number, goal in enumerate(case.named_goals)}
    for first, later in case.edges:
        moved = [step for number, step in enumerate(steps) if number != place[later]]
        moved.insert(place[first], steps[place[later]])
        yield f"with {later} before {first}", moved
    if plan.keywords:
        yield "with an answer that says nothing", [*plan.steps, "…"]


def _changed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _changed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_changed(item) for item in value]
    if isinstance(value, bool):
        return not value
    return value * 7 + 1013 if isinstance(value, int | float) else "zqxjv"
