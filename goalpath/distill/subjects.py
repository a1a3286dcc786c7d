"""Which calls concern the same thing, so that their order matters."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from goalpath.distill.conversation import Conversation
from goalpath.distill.kinds import is_filler, is_id_key, is_prose, is_small, key_words
from goalpath.evaluator.effects import words_of
from goalpath.evaluator.timeline import Call
from goalpath.evaluator.values import same

_ADDING = frozenset(
    """add attach book buy charge create insert invite log notify open order pay place post register request reserve
    schedule send submit transfer upload""".split()
)
_ACTORS = frozenset("agent author client customer employee member org owner request session tenant user".split())


def same_thing_edges(chat: Conversation, calls: Sequence[Call]) -> Iterator[tuple[Call, Call]]:
    """From each write to the later writes to the same thing, and to a later read that looks at it again."""
    for first, later in combinations(calls, 2):
        if first.message == later.message or not chat.is_write(first):
            continue
        if chat.is_write(later):
            both_add = first.tool == later.tool and not _ADDING.isdisjoint(words_of(first.tool))
            matters = not both_add and (first.tool, first.arguments) != (later.tool, later.arguments)
        else:
            earlier = (call for call in chat.calls if call.message < first.message)
            matters = any((call.tool, call.arguments) == (later.tool, later.arguments) for call in earlier)
        if matters and (_touches(first, later) or _touches(later, first)):
            yield first, later


def _touches(call: Call, other: Call) -> bool:
    return any(
        same(value, theirs) and (key == their_key or not is_small(value))
        for key, value in _subjects(call).items()
        for their_key, theirs in _names(other).items()
    )


def _subjects(call: Call) -> dict[str, Any]:
    """The arguments that name what a call acts on, rather than who acts or with what."""
    names, nouns = _names(call), {word.rstrip("s") for word in words_of(call.tool)}
    ids = {key: value for key, value in names.items() if is_id_key((key,))}
    if named := {key: value for key, value in ids.items() if not nouns.isdisjoint(key_words((key,)))}:
        return named
    things = [key for key in (*ids, *names) if _ACTORS.isdisjoint(key_words((key,)))]
    return {key: names[key] for key in things[:1]}


def _names(call: Call) -> dict[str, Any]:
    return {
        key: value
        for key, value in (call.arguments or {}).items()
        if (isinstance(value, str) or (isinstance(value, int) and (is_id_key((key,)) or key in words_of(call.tool))))
        and not is_filler(value)
        and not is_prose((key,), value)
    }
