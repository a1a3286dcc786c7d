"""A run, sorted into what the user said, what was done, and what was answered."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

from goalpath.schemas.run import Message, Run
from goalpath.schemas.tool import Tool
from goalpath.text.tokens import tokenize
from goalpath.text.values import Path, leaves, parse, to_text
from goalpath.tools.effects import Known, declared_effects, effect_of, handed_to, words_of
from goalpath.tools.failures import failed
from goalpath.trajectory import Call, Reply, timeline

_OWN_WORDS = (["think"], ["final", "answer"])
_SUMS = (["calculate"], ["calculator"], ["calc"])


class Turn(NamedTuple):
    message: int
    text: str


@dataclass(frozen=True, eq=False)
class Conversation:
    turns: list[Turn]
    """The user's."""
    instructions: str
    """The system messages."""
    calls: dict[Call, Known]
    """Those that did not fail, in order, with their effect."""
    delegations: frozenset[Call]
    """The calls that a sub-agent answered, in its own words."""
    replies: list[Reply]
    tools: Mapping[str, Tool]
    day: date | None

    @cached_property
    def writes(self) -> list[Call]:
        return [call for call, known in self.calls.items() if known.effect == "write"]

    def is_write(self, call: Call) -> bool:
        return self.calls[call].effect == "write"

    def is_hand_over(self, call: Call) -> bool:
        return not self.is_write(call) and handed_to(call) is not None

    def informs(self, call: Call) -> bool:
        """Whether a call's result tells of the world. A model's own words and sums do not."""
        words = words_of(call.tool)
        is_scratch_work = words in _OWN_WORDS or (words in _SUMS and bool(self.writes))
        return not (is_scratch_work or call in self.delegations or self.is_hand_over(call))

    def said_before(self, message: int) -> list[str]:
        return [turn.text for turn in self.turns if turn.message < message]

    def results_before(self, message: int, holding: Any = "") -> Iterator[Call]:
        """The calls that had told of the world by then, the earliest first, without those that cannot hold a value."""
        tokens = tokenize(to_text(holding))
        calls = self._by_meaning.get(tokens[0].meanings[0], {}) if tokens else self.results
        return takewhile(lambda call: (call.result_message or 0) < message, calls)

    @cached_property
    def results(self) -> dict[Call, list[tuple[Path, Any]]]:
        """The leaves of each result that tells of the world, the earliest result first."""
        known = [call for call in self.calls if call.result_message is not None and self.informs(call)]
        return {call: list(_unpacked(call.value)) for call in sorted(known, key=lambda call: call.result_message or 0)}

    @cached_property
    def _by_meaning(self) -> dict[Hashable, dict[Call, None]]:
        index: dict[Hashable, dict[Call, None]] = {}
        for call, found in self.results.items():
            texts = {to_text(leaf) for _, leaf in found}
            keys = {step for path, _ in found for step in path if isinstance(step, str)}
            for meaning in {one for text in texts | keys for token in tokenize(text) for one in token.meanings}:
                index.setdefault(meaning, {})[call] = None
        return index


def _unpacked(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Also the leaves of JSON that stands in a text, as in MCP's content blocks."""
    for place, leaf in leaves(value, path):
        inner = parse(leaf) if isinstance(leaf, str) else leaf
        yield from _unpacked(inner, place) if isinstance(inner, dict | list) else [(place, leaf)]


def conversation_of(run: Run, tools: Iterable[Tool]) -> Conversation:
    by_name = {tool.name: tool for tool in tools}
    declared = declared_effects(by_name.values(), {})
    events = timeline(run.messages)
    calls = [event for event in events if isinstance(event, Call) and not failed(event.result, is_error=event.is_error)]
    return Conversation(
        turns=[
            Turn(index, text)
            for index, message in enumerate(run.messages)
            if message["role"] == "user" and not message.get("internal") and (text := message["content"] or "").strip()
        ],
        instructions="\n".join(message["content"] or "" for message in run.messages if message["role"] == "system"),
        calls={call: effect_of(call, declared) for call in calls},
        delegations=frozenset(call for call in calls if _is_delegation(call, run.messages)),
        replies=[event for event in events if isinstance(event, Reply) and event.text.strip()],
        tools=by_name,
        day=run.day,
    )


def _is_delegation(call: Call, messages: Sequence[Message]) -> bool:
    """The conversation of a sub-agent stands just before the result that it gave."""
    earlier = (messages[index] for index in reversed(range(call.message + 1, call.result_message or 0)))
    last = next((message for message in earlier if message["role"] != "tool"), None)
    return bool(last and last.get("internal") and last.get("agent") != messages[call.message].get("agent"))
