"""Separates the requests that a client makes for itself from the conversation with its user.

Clients ask the model for a title, a safety check or a summary, and may then replace the history with that summary.
Under one session or trace id all of this would read as the user's turns. The rules here use only the structure of
the histories, never their language. A side request is always a dead end, which no later request continues, and it

- shows the conversation to another agent: one without the tools, or with unrelated instructions; or
- is a single prompt beside a conversation that goes on without it, or that it quotes; or
- gets a reply that opens a later history in place of the conversation. That is a summary, and the compacted history is
  joined to the conversation that it replaced.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from rapidfuzz import fuzz

from goalpath.recorder.journal import Entry
from goalpath.schemas.run import Message

_LOOK_BACK = 100
"""How many entries before a compacted history are searched for its summary and its conversation."""
_MIN_SUMMARY = 20
_MIN_QUOTED_LINE = 40
"""Shorter texts may recur by chance."""
_RELATED_PROMPTS = 75
"""The similarity, out of 100, from which two system prompts are versions of one."""


class SplitEntries(NamedTuple):
    conversation: list[Entry]
    side_requests: list[Entry]
    """Each with only its last message and its reply."""


def split_side_requests(entries: Sequence[Entry], sub_agents: Collection[int]) -> SplitEntries:
    """Split the entries of one run. `sub_agents` has the first entry number of each nested conversation."""
    if not any(entry.session or entry.trace for entry in entries):
        return SplitEntries(list(entries), [])
    splitter = _Splitter(entries, sub_agents)
    for entry in entries:
        splitter.add(entry)
    return SplitEntries(list(splitter.kept.values()), list(splitter.side_requests.values()))


class _Splitter:
    """Takes a run's entries in order. What comes after an entry is known from the start."""

    def __init__(self, entries: Sequence[Entry], sub_agents: Collection[int]) -> None:
        self.kept: dict[int, Entry] = {}
        self.side_requests: dict[int, Entry] = {}
        self._earlier: dict[int, Entry] = {}
        self._user_turns: dict[int | None, int] = defaultdict(int)
        """Of the conversation up to and including an entry."""
        self._prompts: dict[str, str] = {}
        self._last_continuation = {entry.after: entry.number for entry in entries if not entry.failed}
        self._lasting_agents = {(e.toolset, e.prompt) for e in entries if e.number in self._last_continuation}
        roots: dict[int | None, int] = {}
        conversations: dict[int, list[Entry]] = defaultdict(list)
        for entry in entries:
            roots[entry.number] = roots.get(entry.after, entry.number)
            conversations[roots[entry.number]].append(entry)
        self._nested = {number for number, root in roots.items() if root in sub_agents}
        self._conversations: dict[str, list[list[Entry]]] = defaultdict(list)
        """By agent, those of several exchanges."""
        for root, members in conversations.items():
            if len(members) > 1 and root not in sub_agents:
                self._conversations[members[0].agent_key].append(members)

    def add(self, entry: Entry) -> None:
        if entry.system:
            self._prompts[entry.prompt] = _join_texts(entry.system)
        joined = None if entry.failed or entry.number in self._nested else self._join_compacted(entry)
        self._earlier[entry.number] = entry
        self.kept[entry.number] = kept = joined or entry
        self._user_turns[entry.number] = self._user_turns[kept.after] + _has_role(kept.sent, "user")
        if not joined and self._is_dead_end(entry) and (self._changes_agent(entry) or self._is_lone_prompt(entry)):
            self._split_off(entry)

    def _split_off(self, entry: Entry) -> None:
        """Move an entry to the side requests. Results and user messages that came before its prompt stay."""
        self.side_requests[entry.number] = entry.model_copy(update={"after": None, "sent": entry.sent[-1:]})
        parent = self.kept.get(entry.after or 0)
        if parent and len(entry.sent) > 1:
            rest = {"sent": entry.sent[:-1], "reply": [], "system": []}
            self.kept[entry.number] = entry.model_copy(
                update=rest | {"toolset": parent.toolset, "prompt": parent.prompt}
            )
        else:
            self.kept.pop(entry.number, None)

    def _is_dead_end(self, entry: Entry) -> bool:
        return entry.number not in self._last_continuation and _is_prompt_and_answer(entry)

    def _changes_agent(self, entry: Entry) -> bool:
        """Whether an agent without tools, which never had a lasting turn, was shown the conversation."""
        parent = self._earlier.get(entry.after or 0)
        if not parent or entry.toolset or ("", entry.prompt) in self._lasting_agents:
            return False
        if parent.toolset:
            return bool(entry.system) or not _has_role(entry.sent, "tool")
        if not parent.after or parent.system:  # Some clients write a new system prompt for every turn.
            return False
        old, new = (self._prompts.get(one.prompt, "")[:1000] for one in (parent, entry))
        if not old and any(_locate_summary(other, new) for other in self._look_back() if other is not parent):
            return False
        return old != new and fuzz.partial_ratio(old, new) < _RELATED_PROMPTS

    def _is_lone_prompt(self, entry: Entry) -> bool:
        if entry.after or len(entry.sent) != 1 or entry.number in self._nested:
            return False
        conversations = self._conversations[entry.agent_key]
        index = bisect(conversations, entry.number, key=lambda members: members[0].number)
        return any(
            members[0].number < entry.number < members[-1].number
            or (any(_has_role(later.sent, "user") for later in members[1:]) and _quotes(entry, members))
            for members in conversations[max(index - 1, 0) : index + 1]
        )

    def _join_compacted(self, entry: Entry) -> Entry | None:
        """If the entry's history is a compacted one, the entry as the next turn of the conversation."""
        if not entry.after or (len(entry.sent) > 1 and _has_role(entry.sent, "user")):
            for summary in filter(self._is_dead_end, self._look_back()):
                if self._is_replaced_by(summary, entry) and (joined := self._join_after_summary(entry, summary)):
                    return joined
        if (parent := self._earlier.get(entry.after or 0)) and self._keeps_only_reply(entry, parent):
            return self._join_after_summary(entry.model_copy(update={"sent": parent.reply + entry.sent}), parent)
        if len(entry.sent) > 1 and (not entry.after or _has_role(entry.sent, "assistant")):
            # The summary was made elsewhere.
            latest = self._find_latest(entry, None)
            if latest and latest.number != entry.after and self._is_under_way(latest):
                return _continue_from(latest, entry, None)
        return None

    def _is_replaced_by(self, summary: Entry, entry: Entry) -> bool:
        """Whether the history of `entry` has the reply of `summary`, but not the prompt that it answered."""
        history = entry.system + entry.sent
        found = [message for message in history if _locate_summary(summary, _text(message))]
        if not found or _text(summary.sent[-1]) in _join_texts(history):
            return False
        if summary.after:
            # An ordinary reply that the client kept comes after the summary, and not in its place.
            return found[0]["role"] != "assistant" or found[0] is entry.sent[0] or summary.number in self.side_requests
        latest = self._find_latest(entry, summary)
        if not latest or not _quotes(summary, [self.kept[n] for n in islice(reversed(self.kept), _LOOK_BACK)]):
            return False
        # A client that sends each turn as one new prompt also repeats the last reply.
        return self._is_under_way(latest) or (summary.agent_key != latest.agent_key and found[0] is not history[-1])

    def _keeps_only_reply(self, entry: Entry, parent: Entry) -> bool:
        """Whether the history shrank to the parent's reply all at once. A sliding window does so at every turn."""
        shrank = entry.history_opens_with_reply and not parent.history_opens_with_reply
        return shrank and bool(parent.after) and _is_prompt_and_answer(parent)

    def _join_after_summary(self, entry: Entry, summary: Entry) -> Entry | None:
        if not (latest := self._find_latest(entry, summary)):
            return None
        self._split_off(summary)
        return _continue_from(self.kept.get(summary.number, latest), entry, summary)

    def _find_latest(self, entry: Entry, summary: Entry | None) -> Entry | None:
        """The last entry of the same agent's conversation, unless that goes on after `entry`."""
        in_prompt = bool(summary and _locate_summary(summary, _join_texts(entry.system)))
        for other in islice(reversed(self.kept.values()), _LOOK_BACK):
            if other.failed or other.number in self._nested or (summary and other.number == summary.number):
                continue
            if other.agent_key == entry.agent_key or (in_prompt and other.toolset == entry.toolset):
                return other if self._last_continuation.get(other.number, 0) <= entry.number else None
        return None

    def _is_under_way(self, entry: Entry) -> bool:
        """Whether the client has been sending a growing history, up to this entry."""
        return self._user_turns[entry.number] > 1 or not _ends_with_text(entry)

    def _look_back(self) -> Iterator[Entry]:
        return islice(reversed(self._earlier.values()), _LOOK_BACK)


def _continue_from(latest: Entry, entry: Entry, summary: Entry | None) -> Entry:
    """`entry` as the continuation of `latest`, without the summary and the old messages that its history repeats."""
    spans = [summary and _locate_summary(summary, _text(message)) for message in entry.sent]
    old = [index for index, message in enumerate(entry.sent) if spans[index] or message["role"] == "assistant"]
    new = entry.sent[old[-1] + 1 :] if old else entry.sent if summary else entry.sent[-1:]
    if not _ends_with_text(latest):
        # The agent was in the middle of a task, so a user message is the client's request to carry on.
        awaited = {"tool"} if latest.reply else set()
        new = [message for message in new if message["role"] in (awaited if summary else {"user", *awaited})]
    elif end := spans[-1]:  # The user's turn is in one message with the summary.
        new = [{"role": "user", "content": rest}] if (rest := _text(entry.sent[-1])[end:].strip()) else []
    system = [] if entry.prompt == latest.prompt else entry.system
    return entry.model_copy(update={"after": latest.number, "system": system, "sent": new, "echo": None})


def _locate_summary(summary: Entry, text: str) -> int | None:
    """Where the reply of `summary` ends in `text`. Clients may keep only a part of it, such as one tagged section."""
    reply = _text(summary.reply[-1]) if summary.reply else ""
    if len(reply) >= _MIN_SUMMARY and reply in text:
        return text.rindex(reply) + len(reply)
    lines = [line for line in map(str.strip, reply.splitlines()) if len(line) >= _MIN_QUOTED_LINE and line in text]
    return text.rindex(lines[-1]) + len(lines[-1]) if lines and 4 * sum(map(len, lines)) >= len(reply) else None


def _quotes(entry: Entry, others: Sequence[Entry]) -> bool:
    """Whether the entry's request contains, word for word, a user's message or a result from one of the others."""
    prompt = _join_texts(entry.system + entry.sent)
    texts = (_text(message) for other in others if other.number != entry.number for message in other.sent)
    return any(text and text != prompt and text in prompt for text in texts)


def _is_prompt_and_answer(entry: Entry) -> bool:
    return bool(entry.sent) and entry.sent[-1]["role"] == "user" and _ends_with_text(entry)


def _ends_with_text(entry: Entry) -> bool:
    return bool(entry.reply) and "tool_calls" not in entry.reply[-1]


def _has_role(messages: Sequence[Message], role: str) -> bool:
    return any(message["role"] == role for message in messages)


def _text(message: Message) -> str:
    return (message["content"] or "").strip()


def _join_texts(messages: Sequence[Message]) -> str:
    return "\n".join(map(_text, messages))
