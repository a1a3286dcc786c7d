"""Recognises a history when it comes back. Clients re-space arguments, change call ids and drop text beside calls."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from hashlib import blake2b

from rapidfuzz import fuzz

from goalpath.recorder.journal import EntryKeys
from goalpath.schemas.run import Message, ToolCall

_UNIQUE_ID = 16
_UNIQUE_TEXT = 100
"""Ids and texts of at least these lengths do not recur by chance."""
_MAX_CACHED_ARGUMENTS = 500


def digest(*parts: str) -> str:
    """Journals store these digests, so the method cannot change."""
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=10).hexdigest()


_digest_cached = lru_cache(16)(digest)


def digest_prompt(system: Sequence[Message]) -> str:
    """Cached, since a system prompt is long and comes with every request."""
    return _digest_cached(*[message["content"] or "" for message in system]) if system else ""


class HistoryDigests:
    """The messages of one request, without the system prompt, and the digests of each prefix of them."""

    def __init__(self, messages: Sequence[Message], session: str, prompt: str) -> None:
        self.messages = messages
        self._session = session
        self._contents, self._ids, self._user_turns, self._remarks = [session], [prompt], [session], [""]
        for message in messages:
            parts = _split_message(message, text_beside_calls=False)
            self._contents.append(digest(self._contents[-1], *parts))
            self._ids.append(_add_call_id(self._ids[-1], message))
            self._user_turns.append(digest(session, *parts) if message["role"] == "user" else self._user_turns[-1])
            self._remarks.append(_add_text_beside_calls(self._remarks[-1], message))

    def compute_keys(self, length: int, reply: Message | None) -> EntryKeys:
        """The keys of the exchange that answered the first `length` messages with `reply`."""
        first, *others = _split_message(reply, text_beside_calls=False) if reply else [""]
        plain = digest(self._contents[length], first)
        exact = digest(plain, _add_call_id(self._ids[length], reply) if reply else "")
        remarks = _add_text_beside_calls(self._remarks[length], reply) if reply else ""
        unique = _find_unique_part(reply) if reply else None
        return EntryKeys(
            exact=exact,
            plain=plain,
            asked=self._contents[length],
            turn=digest(self._user_turns[length], first),
            reply=unique and digest(self._session, first, unique),
            verbatim=digest(exact, remarks, *others) if remarks or others else None,
        )


def _find_unique_part(reply: Message) -> str | None:
    calls = reply.get("tool_calls")
    part, minimum = (calls[0]["id"], _UNIQUE_ID) if calls else ((reply["content"] or "").strip(), _UNIQUE_TEXT)
    return part if len(part) >= minimum else None


def _add_call_id(previous: str, message: Message) -> str:
    calls = message.get("tool_calls")
    return digest(previous, calls[0]["id"]) if calls else previous


def _add_text_beside_calls(previous: str, message: Message) -> str:
    text = (message["content"] or "").strip() if "tool_calls" in message else ""
    return digest(previous, text) if text else previous


def _split_message(message: Message, *, text_beside_calls: bool = True) -> list[str]:
    """The message's text and each of its calls, in a form that is the same however the client spelled them."""
    calls = message.get("tool_calls", ())
    text = (message["content"] or "").strip()
    parts = [f"{message['role']} {text}"] if not calls or (text and text_beside_calls) else []
    return [*parts, *map(_format_call, calls)] if calls else parts


def _format_call(call: ToolCall) -> str:
    arguments = call["function"]["arguments"]
    normalize = _normalize_cached if len(arguments) < _MAX_CACHED_ARGUMENTS else _normalize_arguments
    return f"call {call['function']['name']} {normalize(arguments)}"


def _normalize_arguments(arguments: str) -> str:
    try:
        return _ENCODER.encode(_DECODER.decode(arguments))
    except (ValueError, RecursionError):
        return arguments


_normalize_cached = lru_cache(1024)(_normalize_arguments)


def _parse_number(text: str) -> float:
    """Some clients send 5 back as 5.0."""
    return int(number) if (number := float(text)).is_integer() else number


# `json.loads` and `json.dumps` would build these anew for each call.
_DECODER = json.JSONDecoder(parse_float=_parse_number)
_ENCODER = json.JSONEncoder(sort_keys=True)


def is_subsequence(excerpt: Iterable[Message], whole: Iterable[Message]) -> bool:
    """Whether `excerpt` is what is left of `whole` when some messages are dropped."""
    remaining = (part for message in whole for part in _split_message(message))
    return all(part in remaining for message in excerpt for part in _split_message(message))


def is_same_turn(one: Iterable[Message], other: Iterable[Message]) -> bool:
    """Whether the last user message of one contains that of the other, as when the client added documents to it."""
    ours, theirs = ([m["content"] or "" for m in messages if m["role"] == "user"] for messages in (one, other))
    return not ours or not theirs or ours[-1] in theirs[-1] or theirs[-1] in ours[-1]


def is_edited_reply(echo: Message, reply: Message) -> bool:
    """Whether the client may have made `echo` from `reply`, by fixing or reordering calls or by trimming text."""
    if calls := reply.get("tool_calls"):
        return any(
            _format_call(echoed) == _format_call(call)
            or (echoed["function"]["name"] == call["function"]["name"] and call["id"] in ("", echoed["id"]))
            for echoed in echo.get("tool_calls", ())
            for call in calls
        )
    return fuzz.partial_ratio((echo["content"] or "")[:1000], (reply["content"] or "")[:1000]) >= 90


def find_new_messages(thread: Sequence[Message], known: Sequence[Message]) -> list[Message]:
    """The messages of a thread, as fetched from its server, that come after the known ones."""
    known_turns, turns = _index_user_turns(known), _index_user_turns(thread)
    matcher = SequenceMatcher(None, list(known_turns.values()), list(turns.values()), autojunk=False)
    start = known_start = 0
    if shared := matcher.get_matching_blocks()[:-1]:
        known_start = list(known_turns)[shared[-1].a + shared[-1].size - 1]
        start = list(turns)[shared[-1].b + shared[-1].size - 1]
    end = next((index for index in turns if index > start or not shared), len(thread))
    # The last shared turn may be known only in part.
    seen = Counter(part for message in known[known_start:] for part in _split_message(message))
    new = []
    for message in thread[start:end]:
        parts = Counter(_split_message(message, text_beside_calls=False))
        if not parts <= seen:
            new.append(message)
        seen -= parts
    return new + list(thread[end:])


def _index_user_turns(messages: Sequence[Message]) -> dict[int, str | None]:
    return {index: message["content"] for index, message in enumerate(messages) if message["role"] == "user"}
