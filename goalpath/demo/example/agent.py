"""A scripted agent for the demo. It follows fixed rules, uses no model, and can only book tomorrow off.

`agent` has the shape that `goalpath evaluate --agent python:agent.py:agent` expects.
"""

import json
import re
import runpy
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import Any

Message = dict[str, Any]

_TOOLS = runpy.run_path(str(Path(__file__).with_name("tools.py")))


def next_message(messages: list[Message], today: date | None = None) -> Message:
    """What a model would say next."""
    said = " ".join(message["content"] for message in messages if message["role"] == "user")
    seen = {message["name"]: json.loads(message["content"]) for message in messages if message["role"] == "tool"}
    if not (username := re.search(r"\buser\d+\b", said)):
        return _say("Gladly. What is your username?")
    if "get_employee" not in seen:
        return _call("get_employee", username=username[0])
    if "error" in (employee := seen["get_employee"]):
        return _say("I cannot find that username.")
    if "get_days_left" not in seen:
        return _call("get_days_left", employee_id=employee["employee_id"])
    if "request_day_off" not in seen:
        tomorrow = (today or date.today()) + timedelta(1)
        return _call("request_day_off", employee_id=employee["employee_id"], day=tomorrow.isoformat())
    request_id = seen["request_day_off"]["request_id"]
    if "notify_manager" not in seen:
        return _call("notify_manager", manager_id=employee["manager_id"], request_id=request_id)
    return _say(f"Done. Request {request_id} is with your manager.")


def agent(messages: list[Message], model: Callable[[list[Message]], Message] = next_message) -> list[Message]:
    """The new messages of one turn: calls and their results, and at last a reply."""
    new = [model(messages)]
    while calls := new[-1].get("tool_calls"):
        new += [_result_of(call) for call in calls]
        new.append(model(messages + new))
    return new


def _say(text: str) -> Message:
    return {"role": "assistant", "content": text}


def _call(tool: str, **arguments: str) -> Message:
    call = {"id": f"call_{tool}", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def _result_of(call: Message) -> Message:
    name = call["function"]["name"]
    try:
        result = _TOOLS[name](**json.loads(call["function"]["arguments"]))
    except LookupError as error:
        result = {"error": str(error)}
    return {"role": "tool", "tool_call_id": call["id"], "name": name, "content": json.dumps(result)}
