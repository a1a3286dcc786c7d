"""When two histories are the same. Clients re-space arguments, change call ids, and drop the text beside a call."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from hashlib import blake2b

from rapidfuzz import fuzz

from goalpath.recorder.journal import Keys
from goalpath.schemas.run import Message, ToolCall

_UNIQUE_ID = 16
_UNIQUE_TEXT = 100
"""Ids and texts of at least these lengths do not recur by chance."""


def digest(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=10).hexdigest()


class History:
    """The messages of one request, without the system prompt, and a digest of each beginning of them."""

    def __init__(self, messages: Sequence[Message], scope: str, prompt: str) -> None:
        self.messages = messages
        self._scope = scope
        self._plain, self._exact, self._turn = [scope], [prompt], [scope]
        for message in messages:
            atoms = list(_atoms(message, beside_calls=False))
            self._plain.append(digest(self._plain[-1], *atoms))
            self._exact.append(_with_ids(self._exact[-1], message))
            self._turn.append(digest(scope, *atoms) if message["role"] == "user" else self._turn[-1])

    def keys(self, place: int, reply: Message | None) -> Keys:
        """The keys of the exchange that answered the first `place` messages with `reply`.

        `asked` stands for the request, `plain` adds the reply, and `exact` adds call ids and the system prompt. For a
        history that was rewritten, `turn` stands for the user's last words and the reply, and `reply` for the reply
        alone if it can hardly recur.
        """
        gist = next(_atoms(reply, beside_calls=False)) if reply else ""
        plain = digest(self._plain[place], gist)
        mark = _mark(reply) if reply else None
        return Keys(
            exact=digest(plain, _with_ids(self._exact[place], reply) if reply else ""),
            plain=plain,
            asked=self._plain[place],
            turn=digest(self._turn[place], gist),
            reply=mark and digest(self._scope, gist, mark),
        )


def _mark(reply: Message) -> str | None:
    calls = reply.get("tool_calls")
    mark, least = (calls[0]["id"], _UNIQUE_ID) if calls else ((reply["content"] or "").strip(), _UNIQUE_TEXT)
    return mark if len(mark) >= least else None


def _with_ids(so_far: str, message: Message) -> str:
    calls = message.get("tool_calls")
    return digest(so_far, calls[0]["id"]) if calls else so_far


def _atoms(message: Message, *, beside_calls: bool = True) -> Iterator[str]:
    calls = message.get("tool_calls", ())
    text = (message["content"] or "").strip()
    if not calls or (text and beside_calls):
        yield f"{message['role']} {text}"
    yield from map(_call, calls)


def _call(call: ToolCall) -> str:
    arguments = call["function"]["arguments"]
    return f"call {call['function']['name']} {(_remembered if len(arguments) < 500 else _canonical)(arguments)}"


def _canonical(arguments: str) -> str:
    try:
        return json.dumps(json.loads(arguments, parse_float=_number), sort_keys=True)
    except (ValueError, RecursionError):
        return arguments


def _number(text: str) -> float:
    """Some clients send 5 back as 5.0."""
    return int(number) if (number := float(text)).is_integer() else number


_remembered = lru_cache(1024)(_canonical)


def is_excerpt(part: Iterable[Message], whole: Iterable[Message]) -> bool:
    """Whether `part` is what is left of `whole` when some messages are dropped."""
    remaining = (atom for message in whole for atom in _atoms(message))
    return all(atom in remaining for message in part for atom in _atoms(message))


def is_same_turn(one: Iterable[Message], other: Iterable[Message]) -> bool:
    """Whether the user's last words in one are within those in the other, as when documents were added to them."""
    said = [
        [message["content"] or "" for message in messages if message["role"] == "user"] for messages in (one, other)
    ]
    return not all(said) or said[0][-1] in said[1][-1] or said[1][-1] in said[0][-1]


def is_rewording(echo: Message, reply: Message) -> bool:
    """Whether the client may have made `echo` of `reply`, by mending or reordering calls or by trimming text."""
    if made := reply.get("tool_calls"):
        return any(
            _call(echoed) == _call(call)
            or (echoed["function"]["name"] == call["function"]["name"] and call["id"] in ("", echoed["id"]))
            for echoed in echo.get("tool_calls", ())
            for call in made
        )
    return fuzz.partial_ratio((echo["content"] or "")[:1000], (reply["content"] or "")[:1000]) >= 90


def unseen(fetched: Sequence[Message], known: Sequence[Message]) -> list[Message]:
    """The messages of a thread, as its server holds it, that come after those that are known."""
    known_turns, turns = _turns(known), _turns(fetched)
    blocks = SequenceMatcher(None, list(known_turns.values()), list(turns.values()), autojunk=False)
    start = known_start = 0
    if shared := blocks.get_matching_blocks()[:-1]:
        known_start = list(known_turns)[shared[-1].a + shared[-1].size - 1]
        start = list(turns)[shared[-1].b + shared[-1].size - 1]
    end = next((place for place in turns if place > start or not shared), len(fetched))
    seen = Counter(atom for message in known[known_start:] for atom in _atoms(message))
    new = []
    for message in fetched[start:end]:
        atoms = Counter(_atoms(message, beside_calls=False))
        if not atoms <= seen:
            new.append(message)
        seen -= atoms
    return new + list(fetched[end:])


def _turns(messages: Sequence[Message]) -> dict[int, str | None]:
    return {place: message["content"] for place, message in enumerate(messages) if message["role"] == "user"}
