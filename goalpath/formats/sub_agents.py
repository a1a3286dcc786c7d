"""Telling the agent that faces the user from those that work for it, where all of them share one list of messages."""

from goalpath.schemas.run import Message


def with_sub_agents(messages: list[Message]) -> list[Message]:
    """The messages, changed in place so that `agent` names only sub-agents.

    The first agent to speak leads. Another one's text was meant for it, if it speaks again before the user does.
    """
    spoken = (message for message in messages if message["role"] == "assistant" and not message.get("internal"))
    lead = next((message.get("agent") for message in spoken), None)
    lead_follows = False
    for message in reversed(messages):
        if message.get("agent") == lead:
            message.pop("agent", None)
        if message.get("internal"):
            continue
        if message["role"] == "user":
            lead_follows = False
        elif message["role"] == "assistant" and "agent" not in message:
            lead_follows = True
        elif message["role"] == "assistant" and lead_follows and message["content"]:
            message["internal"] = True
    return messages
