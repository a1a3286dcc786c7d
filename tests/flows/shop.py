"""Made-up conversations of a shop's agent."""

import json

from goalpath import Tool
from goalpath.schemas.run import dump_run
from tests.builders import call, reply, run, user


def _tool(name, **properties):
    return Tool(name=name, parameters={"type": "object", "properties": {"order_id": {"type": "string"}, **properties}})


TOOLS = [
    _tool("get_order"),
    _tool("get_policy"),
    _tool("cancel_order", reason={"enum": ["mistake", "too late"]}),
    _tool("refund_order"),
    _tool("transfer_to_human"),
]


def _chat(number, *steps, **fields):
    order = {"order_id": f"A-{1000 + number}"}
    calls = [call(tool, order | arguments, result) for tool, arguments, result in steps]
    return run(user(f"It is about {order['order_id']}."), *calls, reply("That is all."), id=f"r{number}", **fields)


LOOK = "get_order", {}, {"state": "packed", "carrier": "Post"}
POLICY = "get_policy", {}, {"days": 30}
CANCEL = "cancel_order", {"reason": "mistake"}, "Cancelled."
REFUND = "refund_order", {}, "Refunded."
REFUSED = "refund_order", {}, "Error: the order is too old"
HAND_OVER = "transfer_to_human", {}, "ok"
EMPTY = "get_order", {}, []
INVALID = "cancel_order", {"reason": "bored"}, "Cancelled."


def traffic(*mix, **fields):
    """`mix` has a count and then the steps, for each kind of run."""
    kinds = [steps for count, *steps in mix for _ in range(count)]
    return [_chat(number, *steps, **fields) for number, steps in enumerate(kinds)]


def write_log(path, runs):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(json.dumps(dump_run(one)) for one in runs), encoding="utf-8")
    return path
