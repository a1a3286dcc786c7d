"""A group of journal entries as the messages of one run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, zip_longest
from typing import NamedTuple

from goalpath.formats.wire import is_json
from goalpath.recorder.hand_overs import follow_hand_overs
from goalpath.recorder.journal import Entry
from goalpath.recorder.nesting import agent_of
from goalpath.schemas.run import Message
from goalpath.trajectory import Call, timeline

Timed = tuple[float, Message]


class Host(NamedTuple):
    """The call inside which a conversation ran."""

    tool: str | None
    answered: bool
    """If not, the conversation's text went to the user and not back to the caller."""


@dataclass(frozen=True)
class Group:
    entries: list[Entry]
    hosts: dict[int, Host]
    """By the number of the conversation's first entry."""


def conversation(chain: Sequence[Entry]) -> list[Message]:
    """The messages of entries that each continue the one before."""
    return [message for _, message in _timed(chain)]


def assemble(group: Group) -> list[Message]:
    """All messages in the order of time. Those of sub-agents and guardrails name their agent and are internal."""
    chains = list(_chains(group.entries))
    numbers = {entry.number for entry in group.entries}
    outermost = [c for c in chains if c[0].after not in numbers and c[0].number not in group.hosts] or chains
    main = agent_of(max(outermost, key=_faces_user)[0])
    facing = [chain[0] for chain in outermost if agent_of(chain[0]) == main]
    ids = Counter(c["id"] for chain in chains for m in conversation(chain) for c in m.get("tool_calls", ()))
    fresh_ids = (name for number in count(1) if (name := f"call_{number}") not in ids)
    names: dict[str, str] = {}
    timed: list[Timed] = []
    for chain in chains:
        own = _timed(chain)
        messages = [message for _, message in own]
        if len(chains) > 1:
            _make_ids_unique(messages, ids, fresh_ids)
        if chain[0] in facing:
            follow_hand_overs(messages)
        else:
            host = group.hosts.get(chain[0].number, Host(None, answered=True))
            agent = host.tool or names.setdefault(agent_of(chain[0]), f"agent-{len(names) + 2}")
            _mark_as_internal(messages, agent, replies_too=host.answered)
        timed += own
    # The user spoke first, even if a guardrail was the first to hear of it.
    first = min(entry.started for entry in facing)
    return [message for _, message in sorted(timed, key=lambda pair: 0 if pair[0] == first else pair[0])]


def _chains(entries: list[Entry]) -> Iterator[list[Entry]]:
    """The conversations, without the replies that were asked for again and of which nothing came.

    Where one branches, the branch that went on last keeps the shared beginning.
    """
    by_number = {entry.number: entry for entry in entries}
    taken: set[int] = set()
    asked_later: set[tuple[str, str]] = set()
    for last in reversed(entries):
        if last.number in taken or _is_aside(last, by_number.get(last.after or 0)):
            continue
        chain = [last]
        while (number := chain[0].after) in by_number and number not in taken:
            chain.insert(0, by_number[number])
            taken.add(number)
        question = (agent_of(chain[0]), chain[0].keys.asked if chain[0].keys else "")
        if len(chain) > 1 or not (last.after in taken or (not last.after and question in asked_later)):
            yield chain
        asked_later.add(question)


def _is_aside(entry: Entry, before: Entry | None) -> bool:
    """Whether a guardrail or a title writer was shown the conversation: other instructions, no tools, no results."""
    if not before or not (entry.session or entry.trace) or any(message["role"] == "tool" for message in entry.sent):
        return False
    return bool(before.toolset and not entry.toolset and entry.system)


def _mark_as_internal(messages: list[Message], agent: str, *, replies_too: bool) -> None:
    for message in messages:
        message["agent"] = agent
        if message["role"] != "tool" and (replies_too or message["role"] != "assistant"):
            message["internal"] = True


def _timed(chain: Sequence[Entry]) -> list[Timed]:
    """Copies of the messages, each with the time at which it passed."""
    timed: list[Timed] = []
    for entry, following in zip_longest(chain, chain[1:]):
        if entry.failed:  # Nobody answered what the user said, but the tools did run.
            sent = [message for message in entry.sent if message["role"] == "tool"]
        else:  # A changed system prompt must not come between a call and its result.
            sent = entry.sent + entry.system if entry.after else entry.system + entry.sent
        reply = list(entry.reply)
        if reply and following and (echo := following.echo):
            reply[-1] = _as_echoed(reply[-1], echo)
        timed += [(entry.started, message.copy()) for message in sent]
        timed += [(entry.ended, message.copy()) for message in reply]
    return timed


def _as_echoed(reply: Message, echo: Message) -> Message:
    """The calls that the client went on with, under its ids. It may have dropped the text, or the arguments."""
    calls = list(echo["tool_calls"])
    for place, (call, made) in enumerate(zip(calls, reply.get("tool_calls", ()), strict=False)):
        if call["function"] == {"name": made["function"]["name"], "arguments": "{}"} and call["id"] == made["id"]:
            calls[place] = made
    return {**echo, "content": reply["content"] or echo["content"], "tool_calls": calls}


def _faces_user(chain: list[Entry]) -> tuple[int, ...]:
    """Higher for the conversation with the user than for a guardrail, a router or a title writer beside it."""
    messages = conversation(chain)
    turns = sum(any(message["role"] == "user" for message in entry.sent) for entry in chain)
    last = (messages[-1]["content"] or "") if messages else ""
    used_tools = any(message["role"] == "tool" for message in messages)
    return turns > 1, used_tools, bool(last) and not is_json(last), bool(chain[0].toolset), len(last)


def _make_ids_unique(messages: list[Message], ids: Counter[str], fresh_ids: Iterator[str]) -> None:
    """Results could go to the wrong call if conversations that reuse ids, or have none, were interleaved."""
    for call in timeline(messages):
        if isinstance(call, Call) and (not call.sent["id"] or ids[call.sent["id"]] > 1):
            calls = messages[call.message]["tool_calls"] = list(messages[call.message]["tool_calls"])
            calls[call.position] = {**call.sent, "id": next(fresh_ids)}
            if call.result_message not in (None, call.message):
                messages[call.result_message or 0]["tool_call_id"] = calls[call.position]["id"]
