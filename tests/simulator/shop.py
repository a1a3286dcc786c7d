"""A rule-based mock of a shop's agent, and its cases."""

import re

from tests.builders import call, case_data, goal, reply, text

CANCEL = case_data(goal("cancel_order", {"id": "A17"}), text("summarize"), edges="cancel_order>summarize") | {
    "story": "You want to cancel your order A17.",
    "starting_sentence": "Cancel my order",
    "user_prompts": ["It is A17"],
}
STATUS = case_data(goal("get_order", {"id": "A17"}), text("summarize", "shipped"), edges="get_order>summarize") | {
    "story": "You want to know where your order A17 is.",
    "starting_sentence": "Where is A17?",
}


def clerk(messages):
    said = " ".join(message["content"] for message in messages if message["role"] == "user")
    if not (order := re.search(r"[A-Z]\d+", said)):
        return reply("Which order?")
    if "Cancel" in said:
        return call("cancel_order", {"id": order[0]}) + reply("It is cancelled. Anything else?")
    return call("get_order", {"id": order[0]}, "shipped") + reply("It has shipped.")


def user_texts(run):
    return [message["content"] for message in run["messages"] if message["role"] == "user"]
