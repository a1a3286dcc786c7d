"""Telling a sub-agent's conversation from the user's, in a trace whose spans do not say which agent is which."""

import re
from collections.abc import Hashable
from dataclasses import replace

from goalpath.formats.messages import UNNAMED_AGENT
from goalpath.formats.traces.attributes import ModelCall
from goalpath.formats.traces.spans import Span
from goalpath.schemas.run import Message

_QUOTED = re.compile(r"""["']([^"'\n]{12,})["']""")


def mark_delegated(calls: list[ModelCall]) -> list[ModelCall]:
    """Hide each conversation that starts from other words than the user's while the first conversation waits."""
    visible = [call for call in calls if not call.container and _user_texts(call)]
    if not visible:
        return calls
    lead = visible[0]
    resumed = [call for call in visible if _thread(call) == _thread(lead) and len(call.prompt) > len(lead.prompt)]
    changed: dict[ModelCall, ModelCall] = {}
    containers: dict[Hashable, Span] = {}
    for call in visible[: visible.index(resumed[-1])] if resumed else ():
        if _thread(call) == _thread(lead):
            lead = call
        elif (brief := _user_texts(call)[0]) not in _user_texts(lead):
            agent = call.agent if call.agent != lead.agent else UNNAMED_AGENT
            changed[call] = replace(call, container=containers.setdefault(_thread(call), call.span), agent=agent)
            if _has_written(lead, brief):
                changed[lead] = replace(lead, output=[_hide(message) for message in lead.output])
    return [changed.get(call, call) for call in calls]


def hide_delegation_prompt(
    calls: list[ModelCall], question: str | None, *, is_nested: bool
) -> tuple[list[ModelCall], str | None]:
    """The calls and the user's request, where the first call in the user's sight was given an agent's words instead.

    That is so if an earlier model wrote them, or if the call `is_nested` in an agent that was asked something else.
    """
    first = next((call for call in calls if not call.container), None)
    if not (first and _user_texts(first)):
        return calls, question
    brief = _user_texts(first)[-1]
    authors = [call for call in calls[: calls.index(first)] if _user_texts(call) and _has_written(call, brief)]
    question = question or (_user_texts(authors[0])[-1] if authors else None)
    if not (question and question not in brief and (authors or is_nested)):
        return calls, question
    return [
        replace(call, prompt=[_hide(m) if (m["role"], m["content"]) == ("user", brief) else m for m in call.prompt])
        for call in calls
    ], question


def _user_texts(call: ModelCall) -> list[str]:
    return [message["content"] for message in call.prompt if message["role"] == "user" and message["content"]]


def _thread(call: ModelCall) -> Hashable:
    """What all calls of one conversation have in common."""
    return *call.instructions, _user_texts(call)[0]


def _has_written(call: ModelCall, brief: str) -> bool:
    """Whether the output has the brief, or quotes the task that a framework wrapped in it."""
    arguments = [sent["function"]["arguments"] for message in call.output for sent in message.get("tool_calls", ())]
    written = "\n".join([*(message["content"] or "" for message in call.output), *arguments])
    given = "\n".join(message["content"] or "" for message in call.prompt)
    # A guardrail is given the whole output, with all that it quotes.
    quoted = [] if written in brief else _QUOTED.findall(written)
    return any(text in written and text in brief and text not in given for text in (brief, *quoted))


def _hide(message: Message) -> Message:
    return message | {"internal": True} if message["content"] else message
