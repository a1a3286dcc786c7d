"""Agents that take over a conversation, history and all, instead of opening one of their own."""

from goalpath.schemas.run import Message
from goalpath.tools.effects import handed_to
from goalpath.trajectory import Call, timeline


def follow_hand_overs(messages: list[Message]) -> None:
    """Name the agent of what follows a hand-over. What it says before handing back in the same turn is internal.

    It hands back with a call that says so, or when the first system prompt returns.
    """
    made = (call for call in timeline(messages) if isinstance(call, Call) and handed_to(call) and not call.is_error)
    hand_overs = {call.result_message: call for call in made}
    agent: str | None = None
    said: list[Message] = []
    for place, message in enumerate(messages):
        if message["role"] == "user":
            said = []
        elif agent and message["role"] != "system":
            message["agent"] = agent
            said += [message] if message["role"] == "assistant" and message["content"] else []
        call = hand_overs.get(place)
        first_prompt = message["role"] == "system" and message == messages[0]
        if first_prompt or (call and "back_to" in call.tool.lower()):
            for report in said:
                report["internal"] = True
            agent, said = None, []
        elif call:
            agent, said = handed_to(call), []
