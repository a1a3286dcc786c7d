"""A LangGraph `interrupt()` as a question to the user, and their answer as the value that resumes the graph."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from goalpath.formats.messages import tool_call
from goalpath.simulator.agents.approvals import ask_for_approval, is_approval
from goalpath.text.values import format_value

_Review = tuple[dict[str, Any], Collection[str]]
"""A call that LangChain's `HumanInTheLoopMiddleware` holds back, and the decisions that it allows."""


def describe_interrupt(interrupt: Any) -> str:
    if reviews := _list_reviews(interrupt):
        return ask_for_approval([tool_call(action["name"], action["args"]) for action, _ in reviews])
    return interrupt.value if isinstance(interrupt.value, str) else format_value(interrupt.value, 2000)


def answer_interrupts(interrupts: Sequence[Any], answer: str) -> dict[str, Any] | None:
    """The resume value of each interrupt, by its id. None if the answer amounts to a decision that is not allowed."""
    values: dict[str, Any] = {}
    for interrupt in interrupts:
        decisions = [_decide(allowed, answer) for _, allowed in _list_reviews(interrupt)]
        if None in decisions:
            return None
        if not decisions:
            values[interrupt.id] = answer
        else:
            values[interrupt.id] = {"decisions": decisions} if "action_requests" in interrupt.value else decisions[0]
    return values


def _list_reviews(interrupt: Any) -> list[_Review]:
    match interrupt.value:
        case {"action_requests": [*actions], "review_configs": [*configs]}:
            allowed = {config["action_name"]: config["allowed_decisions"] for config in configs}
            return [(action, allowed[action["name"]]) for action in actions]
        case {"type": "tool_approval", "name": _, "args": _} as action:
            # In the middleware's `per_call` mode, only the schema of the answer lists the decisions.
            schema = json.dumps(getattr(interrupt, "response_schema", None), default=str)
            return [(action, [kind for kind in ("approve", "reject", "respond") if f'"const": "{kind}"' in schema])]
    return []


def _decide(allowed: Collection[str], answer: str) -> dict[str, str] | None:
    if "approve" in allowed and is_approval(answer):
        return {"type": "approve"}
    # `respond` makes the answer the tool's result, which for a declined write would look like a success.
    if "respond" in allowed and "approve" not in allowed:
        return {"type": "respond", "message": answer}
    return {"type": "reject", "message": answer} if "reject" in allowed else None
