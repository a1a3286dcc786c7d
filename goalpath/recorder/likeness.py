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
        self._plain, self._exact = [scope], [prompt]
        for message in messages:
            self._plain.append(digest(self._plain[-1], *_atoms(message, beside_calls=False)))
            self._exact.append(_with_ids(self._exact[-1], message))

    def keys(self, place: int, reply: Message | None) -> Keys:
        """The keys of the exchange that answered the first `place` messages with `reply`.

        `asked` stands for the request, `reply` for the reply, `plain` for both, and `exact` adds ids and system prompt.
        """
        gist = next(_atoms(reply, beside_calls=False), "") if reply else ""
        plain = digest(self._plain[place], gist)
        exact = digest(plain, _with_ids(self._exact[place], reply) if reply else "")
        return Keys(exact=exact, plain=plain, asked=self._plain[place], reply=digest(self._scope, gist))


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
        return json.dumps(json.loads(arguments, parse_int=float), sort_keys=True)
    except (ValueError, RecursionError):
        return arguments


_remembered = lru_cache(1024)(_canonical)


def is_excerpt(part: Iterable[Message], whole: Iterable[Message]) -> bool:
    """Whether `part` is what is left of `whole` when some messages are dropped."""
    remaining = (atom for message in whole for atom in _atoms(message))
    return all(atom in remaining for message in part for atom in _atoms(message))


def is_unmistakable(echo: Message, reply: Message) -> bool:
    """Whether an echo that reads as `reply` can only be of that one."""
    if calls := echo.get("tool_calls"):
        return len(calls[0]["id"]) >= _UNIQUE_ID and calls[0]["id"] in [c["id"] for c in reply.get("tool_calls", ())]
    return len(echo["content"] or "") >= _UNIQUE_TEXT


def is_rewording(echo: Message, reply: Message) -> bool:
    """Whether the client may have made `echo` of `reply`, by mending arguments or trimming text."""
    echoed, made = echo.get("tool_calls"), reply.get("tool_calls")
    if echoed and made:
        ids = echoed[0]["id"], made[0]["id"]
        return echoed[0]["function"]["name"] == made[0]["function"]["name"] and (ids[0] == ids[1] or not ids[1])
    return not made and fuzz.partial_ratio((echo["content"] or "")[:1000], (reply["content"] or "")[:1000]) >= 90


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
