"""Which list arguments are sequences, whose order counts, and which run side by side. All others are sets."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from goalpath.distill.indexed_run import IndexedRun
from goalpath.text.values import JsonPath, format_path, leaves, to_text
from goalpath.tools.argument_kinds import is_id_key, may_match_by_chance, schema_at, split_last_key
from goalpath.tools.effects import split_name
from goalpath.trajectory import Call

_SEQUENCES = frozenset(
    """args argv cmd command itinerary legs path queue ranking route segments sequence stages steps stops
    waypoints""".split()
)
_ORDERING = frozenset("rank reorder sort".split())
_SETS = frozenset("attachments attendees categories labels participants recipients tags".split())
_SAYS_SEQUENCE = re.compile(r"\bin (?:th\w+ |the \w+ )?sequence\b|→", re.IGNORECASE)
_SAYS_ORDER = re.compile(r"\bin (?:th\w+|the \w+) order\b|\bordered list\b|\bin order\b(?! to)", re.IGNORECASE)


def find_sequences(run: IndexedRun, call: Call, arguments: dict[str, Any]) -> list[str]:
    """The dotted paths of the lists whose order counts."""
    paths = (path for path, items in _list_lists(arguments, ()) if _is_sequence(run, call, path, items))
    return [format_path(path) for path in paths]


def _list_lists(value: Any, path: JsonPath) -> Iterator[tuple[JsonPath, list[Any]]]:
    if isinstance(value, list) and len(value) > 1:
        yield path, value
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in children:
        yield from _list_lists(child, (*path, step))


def _is_sequence(run: IndexedRun, call: Call, path: JsonPath, items: list[Any]) -> bool:
    schema = schema_at(run.tools.get(call.tool), path)
    if schema.get("uniqueItems") or not _SETS.isdisjoint(split_last_key(path)):
        return False
    if not _SEQUENCES.isdisjoint(split_last_key(path)) or not _ORDERING.isdisjoint(split_name(call.tool)):
        return True
    texts = [to_text(schema.get("description", "")), *run.said_before(call.message)[-3:]]
    # Where the call is about a purchase, "in this order" names that.
    is_purchase = any("order" in split_name(name) for name in (call.tool, *(call.arguments or ())))
    is_said = any(_SAYS_SEQUENCE.search(text) or (not is_purchase and _SAYS_ORDER.search(text)) for text in texts)
    if "prefixItems" in schema or is_said or isinstance(path[-1], int):
        return True
    if all(type(item) in (int, float) for item in items):
        return not is_id_key(path) and (len(items) <= 4 or any(isinstance(item, float) for item in items))
    return any(isinstance(item, str) and item.startswith("-") for item in items) or _is_chain(items)


def _is_chain(items: list[Any]) -> bool:
    """Whether each object starts where the one before it ends, as the legs of a journey do."""
    fields = [dict(leaves(item)) if isinstance(item, dict) else {} for item in items]
    return all(
        any(
            value == other and key != own and not may_match_by_chance(value)
            for key, value in a.items()
            for own, other in b.items()
        )
        for a, b in pairwise(fields)
    )


def find_paired_lists(arguments: dict[str, Any]) -> list[list[str]]:
    """The groups of arguments that are lists of one length, such as `item_ids` and `new_item_ids`."""
    by_length: dict[int, list[str]] = {}
    for key, items in arguments.items():
        if isinstance(items, list) and len(items) > 1 and _SETS.isdisjoint(split_name(key)):
            by_length.setdefault(len(items), []).append(key)
    groups = [keys for keys in by_length.values() if len(keys) > 1]
    # `to` and `cc` are as long by chance.
    return [keys for keys in groups if not all("@" in to_text(arguments[key][0]) for key in keys)]
