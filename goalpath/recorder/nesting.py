"""Whether a conversation that opened during a call is that call's sub-agent."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from goalpath.recorder.journal import Entry
from goalpath.schemas.run import Message, ToolCall
from goalpath.text.values import leaves, parse

_BETWEEN = "\n"
_PHRASE = 4
"""An argument of this many words does not stand in another agent's prompt by chance."""
_WORD = 4
"""One of fewer characters than this says nothing by standing there."""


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


class Fit(NamedTuple):
    """The signs that a conversation is a call's, the surest first."""

    returned: bool
    """Its last words are in the call's result."""
    whole: bool
    """Its prompt is an argument, and does not merely hold one."""


def fit(
    call: ToolCall, outer: Opening, inner: Opening, results: Sequence[Message], ending: Callable[[], str]
) -> Fit | None:
    """None if `inner` is not the call's. `outer` made the call, and `ending` gives the last words of `inner`."""
    if inner == outer:  # Another user with the same opening line, which the agent passed to a tool as it was.
        return None
    texts = [text for text in _texts_in(call["function"]["arguments"]) if text and text in inner.text]
    if not texts:
        return None
    whole = not set(texts).isdisjoint(inner.text.split(_BETWEEN))
    last = _plain(ending())
    returned = bool(last) and any(last in text for result in results for text in _texts_in(result["content"] or ""))
    words = max(len(text.split()) for text in texts)
    if inner.agent and inner.agent == outer.agent:  # Most likely another user of the same agent.
        fits = whole and returned
    elif inner.agent == outer.agent:  # Neither has tools or a system prompt to be told by.
        fits = whole or (returned and words >= _PHRASE)
    else:
        fits = whole or words >= _PHRASE or (returned and max(map(len, texts)) >= _WORD)
    return Fit(returned, whole) if fits else None


def _texts_in(raw: str) -> list[str]:
    """A text, and the texts inside it if it is JSON."""
    return [_plain(raw), *(_plain(leaf) for _, leaf in leaves(parse(raw)) if isinstance(leaf, str))]


def _plain(text: str) -> str:
    return " ".join(text.split())
