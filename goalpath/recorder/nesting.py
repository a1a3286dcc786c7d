"""Whether a conversation that opened during a call is that call's sub-agent."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from goalpath.evaluator.values import leaves, parse
from goalpath.recorder.journal import Entry
from goalpath.schemas.run import Message, ToolCall

_BETWEEN = "\n"
_PHRASE = 4
"""An argument of this many words does not stand in another agent's prompt by chance."""


class Opening(NamedTuple):
    agent: str
    text: str
    """The user messages of the first request, one a line."""


def agent_of(entry: Entry) -> str:
    """What tells agents apart. Tools come first, since a system prompt may hold the time or the user's name."""
    return entry.toolset or entry.prompt


def opening_of(entry: Entry) -> Opening:
    texts = [_plain(message["content"] or "") for message in entry.sent if message["role"] == "user"]
    return Opening(agent_of(entry), _BETWEEN.join(texts))


def fit(call: ToolCall, outer: Opening, inner: Opening, results: Sequence[Message], ending: Callable[[], str]) -> int:
    """0 if `inner` is not the call's, else higher the surer. `ending` gives its last words, sought in `results`."""
    if inner == outer:  # Another user with the same opening line, which the agent passed to a tool as it was.
        return 0
    texts = [text for text in _texts_in(call["function"]["arguments"]) if text and text in inner.text]
    whole = not set(texts).isdisjoint(inner.text.split(_BETWEEN))
    if not texts or (inner.agent == outer.agent and not whole):
        return 0
    last = _plain(ending())
    returned = bool(last) and any(last in text for result in results for text in _texts_in(result["content"] or ""))
    phrase = any(len(text.split()) >= _PHRASE for text in texts)
    return 4 * returned + 2 * whole + phrase


def _texts_in(raw: str) -> list[str]:
    """A text, and the texts inside it if it is JSON."""
    return [_plain(raw), *(_plain(leaf) for _, leaf in leaves(parse(raw)) if isinstance(leaf, str))]


def _plain(text: str) -> str:
    return " ".join(text.split())
