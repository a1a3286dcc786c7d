"""A group of journal entries as the messages of one run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, zip_longest
from typing import NamedTuple

from goalpath.evaluator.effects import handed_to
from goalpath.evaluator.timeline import Call, timeline
from goalpath.formats.wire import is_json
from goalpath.recorder.journal import Entry
from goalpath.recorder.nesting import agent_of
from goalpath.schemas.run import Message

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
    main = max(outermost, key=_faces_user)
    ids = Counter(c["id"] for chain in chains for m in conversation(chain) for c in m.get("tool_calls", ()))
    fresh_ids = (name for number in count(1) if (name := f"call_{number}") not in ids)
    names: dict[str, str] = {}
    timed: list[Timed] = []
    for chain in chains:
        own = _timed(chain)
        messages = [message for _, message in own]
        if len(chains) > 1:
            _make_ids_unique(messages, ids, fresh_ids)
        if chain in outermost and agent_of(chain[0]) == agent_of(main[0]):
            _follow_hand_overs(messages)
        elif chain[0].after in numbers and not any(message["role"] == "tool" for message in messages[1:]):
            continue  # A reply that was asked for again, and of which nothing came.
        else:
            host = group.hosts.get(chain[0].number, Host(None, True))
            agent = host.tool or names.setdefault(agent_of(chain[0]), f"agent-{len(names) + 2}")
            for message in messages:
                message["agent"] = agent
                if message["role"] != "tool" and (host.answered or message["role"] != "assistant"):
                    message["internal"] = True
        timed += own
    # The user spoke first, even if a guardrail was the first to hear of it.
    first = min(chain[0].started for chain in outermost if agent_of(chain[0]) == agent_of(main[0]))
    return [message for _, message in sorted(timed, key=lambda pair: 0 if pair[0] == first else pair[0])]


def _chains(entries: list[Entry]) -> Iterator[list[Entry]]:
    """The conversations. Where one branches, the branch that went on last keeps the shared beginning."""
    left = {entry.number: entry for entry in entries}
    for entry in reversed(entries):
        chain, number = [], entry.number
        while number in left:
            chain.append(left.pop(number))
            number = chain[-1].after or 0
        if chain:
            yield chain[::-1]


def _timed(chain: Sequence[Entry]) -> list[Timed]:
    """Copies of the messages, each with the time at which it passed."""
    timed: list[Timed] = []
    for entry, following in zip_longest(chain, chain[1:]):
        if entry.failed:  # Nobody answered what the user said, but the tools did run.
            sent = [message for message in entry.sent if message["role"] == "tool"]
        else:
            sent = entry.system + entry.sent
        reply = list(entry.reply)
        if reply and following and (echo := following.echo) and echo.get("tool_calls"):
            reply[-1] = {**echo, "content": reply[-1]["content"] or echo["content"]}
        timed += [(entry.started, message.copy()) for message in sent]
        timed += [(entry.ended, message.copy()) for message in reply]
    return timed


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


def _follow_hand_overs(messages: list[Message]) -> None:
    """Name the agent of what follows a hand-over. What it says before handing back in the same turn is internal."""
    agent, since = None, 0
    hand_overs = {c.message: c for c in timeline(messages) if isinstance(c, Call) and handed_to(c)}
    call = None
    for place, message in enumerate(messages):
        if agent and message["role"] in ("assistant", "tool"):
            message["agent"] = agent
        since = place if message["role"] == "user" else since
        call = hand_overs.get(place, call)
        if call and place == call.result_message:
            if "back_to" in call.tool.lower():
                for earlier in messages[since:place]:
                    if earlier["role"] == "assistant" and "agent" in earlier:
                        earlier["internal"] = True
                agent = None
            else:
                agent, since = handed_to(call), place
