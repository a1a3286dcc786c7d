"""Choose the one source of a value: the user if they said it before it was used, else the earliest result with it.

`text.provenance` finds where a value appears. This module decides which of those places counts. The earliest source
does not depend on where a value is used, so it is looked up once for each value, however many calls use it.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from goalpath.distill.indexed_run import IndexedRun, cached_per_run
from goalpath.distill.relative_dates import split_date
from goalpath.evaluator.bindings import extract_value
from goalpath.schemas.matcher import FromResult
from goalpath.text.keywords import mentions
from goalpath.text.provenance import ValueIndex, supports
from goalpath.text.tokens import tokenize
from goalpath.text.values import JsonPath, format_path, leaves, same_value, to_text
from goalpath.tools.argument_kinds import (
    creates_record,
    is_filler,
    is_id_key,
    may_match_by_chance,
    schema_at,
    split_last_key,
)
from goalpath.tools.effects import split_name
from goalpath.trajectory import Call

_QUANTITIES = frozenset("amount count days level nights num priority qty quantity rating size total".split())
_TOKEN = r"\w+(?:[-.:/@]\w+)*"


class ValueSource(NamedTuple):
    call: Call
    path: JsonPath
    """Where the value appears in the call's result."""
    is_whole: bool = True
    """False if the value is only a part of the text at `path`."""


def said_in(texts: Sequence[str], value: Any) -> bool:
    """Whether one of a person's texts supports `value`."""
    return any(supports(text, _as_spoken(value)) for text in texts)


def user_said(run: IndexedRun, value: Any, before: int) -> bool:
    """Whether a turn of the user before a message supports `value`."""
    first = _find_first_turn(run, _as_spoken(value))
    return first is not None and first < before


def _as_spoken(value: Any) -> str:
    """A person who gives a day has given the timestamp that is made from it."""
    return dated[0].isoformat() if (dated := split_date(value)) else to_text(value)


@cached_per_run
def _find_first_turn(run: IndexedRun, value: str) -> int | None:
    return next((found.owner for found in run.turn_index.find(value)), None)


def find_source(
    run: IndexedRun, value: Any, message: int, use: tuple[Call, JsonPath] | None = None
) -> ValueSource | None:
    """The result from which a value in `message` came, if any. `use` is the call and the argument that contain it."""
    if is_filler(value):
        return None
    if use is None:
        source = _find_earliest(run, value, ())
    else:
        call, argument = use
        key: JsonPath = tuple(step for step in argument if isinstance(step, str))[-1:]
        if may_match_by_chance(value):
            created = _find_created_id(run, value, key, call.tool)
            if created and created.call.answered_at < message:
                return created
            source = _find_small_value(run, value, key)
        elif value in schema_at(run.tools.get(call.tool), argument).get("enum", ()):
            source = _find_choice(run, value, key, call)
        else:
            source = _find_earliest(run, value, key)
    if source is None or source.call.answered_at >= message:
        return None
    # What a write created is new in every run, even if the user then reads it back to the agent.
    return None if user_said(run, value, source.call.message if run.is_write(source.call) else message) else source


@cached_per_run
def _find_earliest(run: IndexedRun, value: Any, key: JsonPath) -> ValueSource | None:
    """Within the earliest result, a field that equals the value wins, above all one with a name like `key`."""
    for found in run.result_index.find(value):
        call = found.owner
        if _echoes(run, call, value):
            continue
        if paths := _find_equal_fields(run, value).get(call):
            return ValueSource(call, min(paths, key=lambda path: not _are_related(path, key)))
        # A value from a write is bound to its place in the result, so it has to be there as it is written.
        if not run.is_write(call) or mentions(to_text(found.value), value):
            return ValueSource(call, () if found.is_key else found.path, is_whole=False)
    return None


@cached_per_run
def _find_equal_fields(run: IndexedRun, value: Any) -> dict[Call, list[JsonPath]]:
    paths: dict[Call, list[JsonPath]] = {}
    for found in run.result_index.find_equal(value):
        paths.setdefault(found.owner, []).append(found.path)
    return {call: found for call, found in paths.items() if not _echoes(run, call, value)}


@cached_per_run
def _echoes(run: IndexedRun, call: Call, value: Any) -> bool:
    """A result that repeats its call's argument is not that value's source."""
    arguments = [leaf for _, leaf in leaves(call.arguments or {})]
    return any(same_value(leaf, value) for leaf in arguments) or (
        not may_match_by_chance(value) and any(isinstance(leaf, str) and mentions(leaf, value) for leaf in arguments)
    )


@cached_per_run
def _find_created_id(run: IndexedRun, value: Any, key: JsonPath, tool: str) -> ValueSource | None:
    """Ticket 1 comes from `create_ticket`, even if the user also said "priority 1"."""
    noun = split_last_key(key)[-2:-1] or split_name(tool)[-1:]
    for found in run.result_index.find_equal(value) if is_id_key(key) else ():
        call = found.owner
        creates = run.is_write(call) and creates_record(call.tool) and split_name(call.tool)[-1:] == noun
        if creates and split_last_key(found.path) in (["id"], split_last_key(key)):
            given = (leaf for path, leaf in leaves(call.arguments or {}) if is_id_key(path))
            if not any(same_value(leaf, value) for leaf in given):
                return ValueSource(call, found.path)
    return None


@cached_per_run
def _find_small_value(run: IndexedRun, value: Any, key: JsonPath) -> ValueSource | None:
    """A small number appears in many results by chance, so it must also be under a fitting name."""
    may_be_id = _QUANTITIES.isdisjoint(split_last_key(key))
    index = run.result_index
    candidates = (
        index.locations[at].owner for token in tokenize(to_text(value)) for at in index.find_candidates(token)
    )
    for call in dict.fromkeys(candidates):
        for path in sorted(_find_equal_fields(run, value).get(call, ()), key=lambda path: not _are_related(path, key)):
            if not split_last_key(path) or _are_related(path, key) or (is_id_key(path) and may_be_id):
                return ValueSource(call, path)
        if isinstance(text := call.value, str) and not _echoes(run, call, value):
            is_named = is_id_key(key) or any(word in text.lower() for word in split_last_key(key))
            if is_named and mentions(text, value):
                return ValueSource(call, (), is_whole=False)
    return None


def _find_choice(run: IndexedRun, value: Any, key: JsonPath, call: Call) -> ValueSource | None:
    """One of a tool's few choices appears in many results by chance, so the result must be about the same record."""
    ids = [leaf for path, leaf in leaves(call.arguments or {}) if is_id_key(path) and not is_filler(leaf)]
    sources = (_find_choice_for_record(run, value, key, record) for record in [None, *ids])
    return min(filter(None, sources), key=lambda source: source.call.answered_at, default=None)


@cached_per_run
def _find_choice_for_record(run: IndexedRun, value: Any, key: JsonPath, record: Any) -> ValueSource | None:
    """Without a record, only a result that is nothing but the value counts."""
    fields = _find_equal_fields(run, value)
    if record is None or not fields:
        return next((ValueSource(call, ()) for call, paths in fields.items() if () in paths), None)
    for found in _index_calls(run).find(record):
        for path in fields.get(found.owner, ()):
            if _are_related(path, key):
                return ValueSource(found.owner, path)
    return None


@cached_per_run
def _index_calls(run: IndexedRun) -> ValueIndex[Call]:
    return ValueIndex((call, [call.arguments, call.value]) for call in run.results)


def _are_related(first: JsonPath, second: JsonPath) -> bool:
    return not {word.rstrip("s") for word in split_last_key(first)}.isdisjoint(
        w.rstrip("s") for w in split_last_key(second)
    )


def make_binding(source: ValueSource, goal: str, value: Any) -> FromResult | None:
    """Describe where `value` is in this run's result, so that its counterpart can be found in another run's."""
    place: dict[str, Any] = {"goal": goal, "path": format_path(source.path)} if source.path else {"goal": goal}
    text = to_text(extract_value(FromResult(**place), source.call))
    for rule in ({}, *({"pattern": pattern} for pattern in _suggest_patterns(text, to_text(value)))):
        binding = FromResult(**place, **rule)
        if same_value(extract_value(binding, source.call), value):
            return binding
    return None


def _suggest_patterns(text: str, value: str) -> Iterator[str]:
    """Patterns that may extract `value`, starting with the one that depends least on the words around it."""
    if prefix := re.match(r"[A-Za-z]+[-_]", value):
        yield rf"\b({re.escape(prefix[0])}{_TOKEN})"
    sign = re.escape(value[0]) if not value[0].isalnum() else ""
    for before in re.finditer(rf"(?:^|[^\W\d_]+)[\W_]*(?={re.escape(value)}(?!\w))", text, re.IGNORECASE):
        yield f"{re.escape(before[0]) or '^'}({sign}{_TOKEN})"
    yield rf"({sign}\b(?=[\w-]*\d){_TOKEN})"
