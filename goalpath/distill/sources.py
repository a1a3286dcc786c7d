"""Where a value came from: the user if they said it before it was used, else the earliest result that holds it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from goalpath.distill.conversation import Conversation
from goalpath.distill.kinds import adds, is_filler, is_id_key, is_small, key_words, schema_at
from goalpath.distill.relative_dates import date_in
from goalpath.evaluator.bindings import value_at
from goalpath.schemas.matcher import FromResult
from goalpath.text.dates import Day
from goalpath.text.keywords import contains_value, mentions
from goalpath.text.tokens import tokenize
from goalpath.text.values import Path, format_path, leaves, same_value, to_text
from goalpath.tools.effects import words_of
from goalpath.trajectory import Call

_QUANTITIES = frozenset("amount count days level nights num priority qty quantity rating size total".split())
_TOKEN = r"\w+(?:[-.:/@]\w+)*"


class Source(NamedTuple):
    call: Call
    path: Path
    """Where in the call's result the value stands, alone or within a text."""


def user_said(said: Sequence[str], value: Any) -> bool:
    """`one_way` counts as said by "one way", `#W12` by "W12", and `2025-01-05` by "January 5"."""
    if dated := date_in(value):
        wanted = {Day(year, dated[0].month, dated[0].day) for year in (dated[0].year, None)}
        return any(not wanted.isdisjoint(token.meanings[:2]) for text in said for token in tokenize(text))
    spellings = {to_text(value), to_text(value).replace("_", " "), to_text(value).lstrip("#") or "#"}
    return any(mentions(text, spelling) for text in said for spelling in spellings)


def source_of(chat: Conversation, value: Any, message: int, use: tuple[Call, Path] | None = None) -> Source | None:
    """The result from which a value in `message` came, if any did. `use` is the argument that holds the value."""
    if is_filler(value):
        return None
    if use and is_small(value) and (made := _made_id(chat, value, *use)):
        return made
    for call in chat.results_before(message, value):
        if (path := _place(chat, call, value, use)) is None:
            continue
        # What a write made is new in every run, even if the user then reads it back to the agent.
        said = chat.said_before(call.message if chat.is_write(call) else message)
        return None if user_said(said, value) else Source(call, path)
    return None


def _made_id(chat: Conversation, value: Any, user: Call, argument: Path) -> Source | None:
    """Ticket 1 was made by `create_ticket`, though the user also said "priority 1"."""
    if not is_id_key(argument):
        return None
    noun = key_words(argument)[-2:-1] or words_of(user.tool)[-1:]
    for call in filter(chat.is_write, chat.results_before(user.message, value)):
        given = (leaf for path, leaf in leaves(call.arguments or {}) if is_id_key(path))
        if adds(call.tool) and words_of(call.tool)[-1:] == noun and not any(same_value(leaf, value) for leaf in given):
            for path, leaf in chat.results[call]:
                if key_words(path) in (["id"], key_words(argument)) and same_value(leaf, value):
                    return Source(call, path)
    return None


def _place(chat: Conversation, call: Call, value: Any, use: tuple[Call, Path] | None) -> Path | None:
    if _echoes(call, value):
        return None
    places = [path for path, leaf in chat.results[call] if same_value(leaf, value)]
    if use and (is_small(value) or value in schema_at(chat.tools.get(use[0].tool), use[1]).get("enum", ())):
        return _weak_place(call, value, places, *use)
    if places:
        return min(places, key=lambda path: not (use and _related(path, use[1])))
    for path, leaf in chat.results[call]:
        if isinstance(leaf, str) and mentions(leaf, to_text(value)):
            return path
    return () if contains_value(call.value, to_text(value)) else None


def _echoes(call: Call, value: Any) -> bool:
    """A result that repeats its call's argument is not that value's source."""
    return any(
        same_value(leaf, value) or (not is_small(value) and isinstance(leaf, str) and mentions(leaf, to_text(value)))
        for _, leaf in leaves(call.arguments or {})
    )


def _weak_place(call: Call, value: Any, places: list[Path], user: Call, argument: Path) -> Path | None:
    """A small number, or one of a tool's few choices, stands in many results by chance. A flow needs more signs."""
    if not is_small(value):
        others = (leaf for path, leaf in leaves(user.arguments or {}) if is_id_key(path) and not is_filler(leaf))
        same_subject = any(contains_value([call.arguments, call.value], to_text(other)) for other in others)
        return next((path for path in places if not path or (same_subject and _related(path, argument))), None)
    may_be_id = _QUANTITIES.isdisjoint(key_words(argument))
    for path in sorted(places, key=lambda path: not _related(path, argument)):
        if not key_words(path) or _related(path, argument) or (is_id_key(path) and may_be_id):
            return path
    named = is_id_key(argument) or any(word in str(call.value).lower() for word in key_words(argument))
    return () if isinstance(call.value, str) and named and mentions(call.value, to_text(value)) else None


def _related(first: Path, second: Path) -> bool:
    return not {word.rstrip("s") for word in key_words(first)}.isdisjoint(w.rstrip("s") for w in key_words(second))


def binding_to(source: Source, goal: str, value: Any) -> FromResult | None:
    """How to find, in another run's result, what stands where `value` stands in this one."""
    place: dict[str, Any] = {"goal": goal, "path": format_path(source.path)} if source.path else {"goal": goal}
    text = to_text(value_at(FromResult(**place), source.call))
    for rule in ({}, *({"pattern": pattern} for pattern in _patterns(text, to_text(value)))):
        binding = FromResult(**place, **rule)
        if same_value(value_at(binding, source.call), value):
            return binding
    return None


def _patterns(text: str, value: str) -> Iterator[str]:
    """From the one that leans least on the words around the value."""
    if prefix := re.match(r"[A-Za-z]+[-_]", value):
        yield rf"\b({re.escape(prefix[0])}{_TOKEN})"
    sign = re.escape(value[0]) if not value[0].isalnum() else ""
    for before in re.finditer(rf"(?:^|[^\W\d_]+)\W*(?={re.escape(value)}(?!\w))", text, re.IGNORECASE):
        yield f"{re.escape(before[0]) or '^'}({sign}{_TOKEN})"
    yield rf"({sign}\b(?=[\w-]*\d){_TOKEN})"
