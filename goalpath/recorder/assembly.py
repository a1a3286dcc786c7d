"""Builds a run's messages from its journal entries.

The order never depends on the clock. A conversation is in the order of its history, and several conversations are
interleaved in the order of the journal, where an entry always comes after the one that it continues.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, zip_longest
from typing import NamedTuple

from goalpath.formats.messages import is_json
from goalpath.recorder.journal import Entry
from goalpath.recorder.side_requests import split_side_requests
from goalpath.schemas.run import Message
from goalpath.schemas.usage import ModelUsage, sum_by_model
from goalpath.tools.effects import hand_over_target
from goalpath.trajectory import list_calls

_Chain = list[Entry]
"""Entries that each continue the one before."""
_Numbered = tuple[int, Message]
"""A message, and the number of its entry."""


class ParentCall(NamedTuple):
    """The call inside which a sub-agent's conversation ran."""

    tool: str | None
    answered: bool
    """If not, the sub-agent's text went to the user and not back to the caller."""


@dataclass(frozen=True)
class RunEntries:
    """The journal entries of one run."""

    entries: list[Entry]
    parent_calls: dict[int, ParentCall]
    """By the number of the first entry of a sub-agent's conversation."""


def list_messages(chain: Sequence[Entry]) -> list[Message]:
    """The messages of entries that each continue the one before."""
    return [message for _, message in _number_messages(chain)]


def sum_usage(entries: Sequence[Entry]) -> tuple[ModelUsage, ...] | None:
    """A reply without counts is listed under no model, which makes the run's cost unknown instead of too low."""
    if not any(entry.usage for entry in entries):
        return None
    return sum_by_model(entry.usage or ModelUsage() for entry in entries if entry.usage or entry.reply)


def assemble_run(run: RunEntries) -> list[Message]:
    """All messages of a run. Those of sub-agents, guardrails and side requests name their agent and are internal."""
    entries, side_requests = split_side_requests(run.entries, run.parent_calls)
    chains = list(_find_chains(entries))
    user_facing = _select_user_facing(chains, run)
    chains += [[entry] for entry in side_requests]
    numbered = [_number_messages(chain) for chain in chains]
    conversations = [[message for _, message in own] for own in numbered]
    if len(chains) > 1:
        _make_ids_unique(conversations)
    names: dict[str, str] = {}
    side_numbers = {entry.number for entry in side_requests}
    for (first, *_), messages in zip(chains, conversations, strict=True):
        if first.number in user_facing:
            _mark_hand_overs(messages)
        else:
            parent = run.parent_calls.get(first.number, ParentCall(None, answered=True))
            agent = parent.tool or names.setdefault(first.agent_key, f"agent-{len(names) + 2}")
            _mark_internal(messages, agent, replies_too=parent.answered or first.number in side_numbers)
    # The user spoke first, even if a guardrail answered before the agent did.
    opening = min(user_facing, default=0)
    everything = (pair for own in numbered for pair in own)
    return [message for _, message in sorted(everything, key=lambda pair: 0 if pair[0] == opening else pair[0])]


def _select_user_facing(chains: list[_Chain], run: RunEntries) -> set[int]:
    """The first entry numbers of the conversations that the user took part in. They all have one agent."""
    numbers = {entry.number for entry in run.entries}
    outermost = [c for c in chains if c[0].after not in numbers and c[0].number not in run.parent_calls] or chains
    if not outermost:
        return set()
    agent = max(outermost, key=_rank_as_user_facing)[0].agent_key
    return {chain[0].number for chain in outermost if chain[0].agent_key == agent}


def _rank_as_user_facing(chain: _Chain) -> tuple[int, ...]:
    """Higher for the conversation with the user than for a guardrail, a router or a title writer beside it."""
    messages = list_messages(chain)
    turns = sum(any(message["role"] == "user" for message in entry.sent) for entry in chain)
    last = (messages[-1]["content"] or "") if messages else ""
    used_tools = any(message["role"] == "tool" for message in messages)
    return turns > 1, used_tools, bool(last) and not is_json(last), bool(chain[0].toolset), len(last)


def _find_chains(entries: list[Entry]) -> Iterator[_Chain]:
    """The conversations, without replies that were regenerated and never continued.

    Where a conversation branches, the branch that was continued last gets the shared beginning.
    """
    by_number = {entry.number: entry for entry in entries}
    taken: set[int] = set()
    asked_later: set[tuple[str, str]] = set()
    for last in reversed(entries):
        if last.number in taken:
            continue
        chain = [last]
        while (number := chain[-1].after) in by_number and number not in taken:
            chain.append(by_number[number])
            taken.add(number)
        chain.reverse()
        request = (chain[0].agent_key, chain[0].keys.asked if chain[0].keys else "")
        regenerated = last.after in taken if last.after else request in asked_later
        if len(chain) > 1 or not regenerated:
            yield chain
        asked_later.add(request)


def _number_messages(chain: Sequence[Entry]) -> list[_Numbered]:
    """Copies of a conversation's messages."""
    numbered: list[_Numbered] = []
    for entry, following in zip_longest(chain, chain[1:]):
        if entry.failed:  # The user's message went unanswered, but the tools did run.
            sent = [message for message in entry.sent if message["role"] == "tool"]
        else:  # A changed system prompt must not come between a call and its result.
            sent = entry.sent + entry.system if entry.after else entry.system + entry.sent
        reply = list(entry.reply)
        if reply and following and (echo := following.echo):
            reply[-1] = _apply_echo(reply[-1], echo)
        numbered += [(entry.number, message.copy()) for message in sent + reply]
    return numbered


def _apply_echo(reply: Message, echo: Message) -> Message:
    """The reply with the calls and ids that the client sent back. Text or arguments that it dropped are restored."""
    calls = list(echo["tool_calls"])
    for index, (call, original) in enumerate(zip(calls, reply.get("tool_calls", ()), strict=False)):
        emptied = {"name": original["function"]["name"], "arguments": "{}"}
        if call["function"] == emptied and call["id"] == original["id"]:
            calls[index] = original
    return {**echo, "content": reply["content"] or echo["content"], "tool_calls": calls}


def _make_ids_unique(conversations: list[list[Message]]) -> None:
    """Give a new id to each call whose id is empty or reused. Once interleaved, its result could go to another."""
    uses = Counter(call["id"] for messages in conversations for m in messages for call in m.get("tool_calls", ()))
    new_ids = (name for number in count(1) if (name := f"call_{number}") not in uses)
    for messages in conversations:
        for call in list_calls(messages):
            if not call.sent["id"] or uses[call.sent["id"]] > 1:
                calls = messages[call.message]["tool_calls"] = list(messages[call.message]["tool_calls"])
                calls[call.position] = {**call.sent, "id": next(new_ids)}
                if call.result_message not in (None, call.message):
                    messages[call.result_message or 0]["tool_call_id"] = calls[call.position]["id"]


def _mark_internal(messages: list[Message], agent: str, *, replies_too: bool) -> None:
    for message in messages:
        message["agent"] = agent
        if message["role"] != "tool" and (replies_too or message["role"] != "assistant"):
            message["internal"] = True


def _mark_hand_overs(messages: list[Message]) -> None:
    """Name the agent that takes over a conversation. What it says before handing back in the same turn is internal.

    It hands back with a call that says so, or when the first system prompt returns.
    """
    calls = (call for call in list_calls(messages) if hand_over_target(call) and not call.is_error)
    hand_overs = {call.result_message: call for call in calls}
    agent: str | None = None
    reports: list[Message] = []
    for index, message in enumerate(messages):
        if message["role"] == "user":
            reports = []
        elif agent and message["role"] != "system":
            message["agent"] = agent
            reports += [message] if message["role"] == "assistant" and message["content"] else []
        call = hand_overs.get(index)
        is_first_prompt = message["role"] == "system" and message == messages[0]
        if is_first_prompt or (call and "back_to" in call.tool.lower()):
            for report in reports:
                report["internal"] = True
            agent, reports = None, []
        elif call:
            agent, reports = hand_over_target(call), []
