"""Which calls concern the same thing, so that their order matters."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from goalpath.distill.conversation import Conversation
from goalpath.distill.kinds import adds, is_filler, is_id_key, is_prose, is_small, key_words
from goalpath.text.tokens import fold
from goalpath.text.values import leaves, to_text
from goalpath.tools.effects import words_of
from goalpath.trajectory import Call

_ACTORS = frozenset("agent author client customer employee member org owner request session tenant user".split())
_QUALITIES = frozenset("category currency date day kind mode priority state status time type".split())
_WRAPPING_UP = frozenset(("checkout", "commit"))


class _Things(NamedTuple):
    """What one call speaks of. A small value counts only under its key."""

    subjects: set[str]
    """What it acts on, rather than who acts or with what."""
    named: set[str]
    """Its subjects, the folders that they lie in, and all else that it names."""
    ids: set[str]
    """Those of the named that stand for one thing only."""
    adds: bool


def same_thing_edges(chat: Conversation, calls: Sequence[Call]) -> Iterator[tuple[Call, Call]]:
    """From each write to the later writes to the same thing, and to a later read that looks at it again."""
    things = [_things_of(call) for call in calls]
    writes = [number for number, call in enumerate(calls) if chat.is_write(call)]
    ancestors = [0] * len(calls)
    for number, later in enumerate(calls):
        since = -1 if chat.is_write(later) else _first_made(chat, later)
        for earlier in reversed(writes):
            first = calls[earlier]
            if not since < first.message < later.message or ancestors[number] >> earlier & 1:
                continue
            if _order_matters(first, things[earlier], later, things[number]):
                ancestors[number] |= ancestors[earlier] | 1 << earlier
                yield first, later


def _first_made(chat: Conversation, read: Call) -> int:
    return next(call.message for call in chat.calls if (call.tool, call.arguments) == (read.tool, read.arguments))


def _order_matters(first: Call, ours: _Things, later: Call, theirs: _Things) -> bool:
    if first.tool == later.tool:
        if ours.adds or first.arguments == later.arguments:
            return False
        if not (ours.subjects or theirs.subjects):
            # Such a tool has only one thing to act on: `set_volume(level=3)`.
            return len(first.arguments or ()) == len(later.arguments or ()) == 1 and "set" in words_of(first.tool)
    elif not theirs.subjects and not _WRAPPING_UP.isdisjoint(words_of(later.tool)):
        return True
    elif not (first.arguments and later.arguments):
        # `clear_cart()` names its thing in its own name.
        return words_of(first.tool)[-1:] == words_of(later.tool)[-1:]
    shared = ours.subjects & theirs.named | theirs.subjects & ours.named
    if ours.adds and theirs.adds:
        # A flight and a hotel may share a city, and still are two things.
        return any(thing in ours.ids or thing in theirs.ids for thing in shared)
    return bool(shared)


def _things_of(call: Call) -> _Things:
    names, nouns = _names(call), {word.rstrip("s") for word in words_of(call.tool)}
    ids = [key for key in names if is_id_key((key,))]
    keys = [key for key in ids if not nouns.isdisjoint(key_words((key,)))]
    paths = [key for key in names if key_words((key,))[-1:] in (["path"], ["filename"])]
    keys = keys or [key for key in (*paths, *ids, *names) if _may_be_a_subject(key)][:1]
    ids += [key for key in keys if key == "name" or key.removesuffix("name").rstrip("_") in nouns]
    subjects = {names[key] for key in keys}
    folders = {subject[:at] for subject in subjects for at, mark in enumerate(subject) if mark == "/" and at}
    return _Things(subjects, {*names.values(), *folders}, {*(names[key] for key in ids), *folders}, adds(call.tool))


def _may_be_a_subject(key: str) -> bool:
    words = key_words((key,))
    return _ACTORS.isdisjoint(words) and _QUALITIES.isdisjoint(words[-1:])


def _names(call: Call) -> dict[str, str]:
    found = {"_".join(map(str, path)): leaf for path, leaf in leaves(call.arguments or {}) if not _is_listed(path)}
    return {
        key: f"{key}={value}" if is_small(value) else fold(to_text(value)).rstrip("/")
        for key, value in found.items()
        if _can_name(call, key, value)
    }


def _is_listed(path: tuple[str | int, ...]) -> bool:
    return any(isinstance(step, int) for step in path)


def _can_name(call: Call, key: str, value: Any) -> bool:
    is_number_of_a_thing = isinstance(value, int) and (is_id_key((key,)) or key in words_of(call.tool))
    return (isinstance(value, str) or is_number_of_a_thing) and not is_filler(value) and not is_prose((key,), value)
