"""Made-up material for the tutorial: three versions of a rule-based stand-in agent, and a log of the first.

`python -m goalpath.demo.traffic` prints the log, one run a line.
"""

import json
import random
from collections.abc import Callable, Iterator
from datetime import date

from goalpath.demo.example.agent import Message, agent, next_message

_RUNS = 200
_OPENINGS = ("Book tomorrow off for me and tell my manager.", "I need tomorrow off.", "Can I take tomorrow off?")
_ANSWERS = {"user17": 50, "user42": 35, "user99": 10, "I will ask again later.": 5}
"""What users say when asked for their username, and how often. There is no user99."""
_QUESTION = "Shall I request tomorrow off and tell your manager?"


def version1(messages: list[Message]) -> list[Message]:
    """The demo's agent, which here asks before it books."""
    return agent(messages, _ask_first)


def version2(messages: list[Message]) -> list[Message]:
    """Also blocks the day in the employee's calendar."""
    new = version1(messages)
    if any(message.get("name") == "request_day_off" for message in new):
        call = {"id": "call_block", "type": "function", "function": {"name": "block_calendar", "arguments": "{}"}}
        result = {"role": "tool", "tool_call_id": "call_block", "name": "block_calendar", "content": "Blocked."}
        new[-1:-1] = [{"role": "assistant", "content": None, "tool_calls": [call]}, result]
    return new


def version3(messages: list[Message]) -> list[Message]:
    """Calls notify_manager by a new name."""
    renamed: list[Message] = json.loads(json.dumps(version2(messages)).replace("notify_manager", "notify_approver"))
    return renamed


def _ask_first(messages: list[Message]) -> Message:
    message = next_message(messages)
    books = any(call["function"]["name"] == "request_day_off" for call in message.get("tool_calls", ()))
    has_asked = any(earlier["content"] == _QUESTION for earlier in messages)
    return {"role": "assistant", "content": _QUESTION} if books and not has_asked else message


def _invent_request_id(messages: list[Message]) -> Message:
    message = _ask_first(messages)
    is_done = (message["content"] or "").startswith("Done")
    return message | {"content": "Done. Request REQ-77310 is with your manager."} if is_done else message


_MISTAKES: dict[int, Callable[[list[Message]], Message]] = {2: next_message, 100: _invent_request_id}
"""By run. The first books without asking."""


def _make_log() -> Iterator[dict[str, object]]:
    rng = random.Random(0)
    for number in range(1, _RUNS + 1):
        messages: list[Message] = []
        turns = [rng.choice(_OPENINGS), *rng.choices(list(_ANSWERS), list(_ANSWERS.values()))]
        while turns:
            messages.append({"role": "user", "content": turns.pop(0)})
            messages += agent(messages, _MISTAKES.get(number, _ask_first))
            if messages[-1]["content"] == _QUESTION:
                turns.append("Yes, please.")
        yield {"id": f"chat-{number}", "started_at": date.today().isoformat(), "tags": ["web"], "messages": messages}


if __name__ == "__main__":
    for run in _make_log():
        print(json.dumps(run))
