"""Finding, in a tool's result, the values that another tool takes."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple

from goalpath.generator.fits import Fit
from goalpath.generator.plan import Step
from goalpath.generator.slots import Slot, slots_of
from goalpath.generator.vocabulary import (
    ASKING,
    FILLERS,
    IDENTIFIERS,
    PEOPLE,
    alike,
    among,
    content_words,
    is_action,
    is_plural,
    name_words,
    stands_for,
    stem,
)
from goalpath.schemas.tool import Tool
from goalpath.text.keywords import holds
from goalpath.text.values import leaves
from goalpath.tools.effects import is_also_a_noun

Field = tuple[list[str], Any]

MAX_FIELDS = 2000
_ANYBODY = PEOPLE | {"manager", "supervisor"}
_CODE = re.compile(r"(?<!\d:)\b[\w-]*\d[\w-]*\b(?!:\d)")


class Supply(NamedTuple):
    """One field of a result, across its records."""

    records: list[Any]
    values: list[Any]
    fit: Fit
    key: tuple[str, ...]
    """The words of the field's name."""


def objects_of(tool: Tool) -> list[str]:
    """What a tool's name says that it is about: `direct report` for `list_direct_reports_by_id`."""
    words = name_words(tool.name)
    first = 2 if words and (words[0] in ASKING or is_action(words[0])) else 1
    words = words[: next((n for n, w in enumerate(words) if n >= first and w in ("by", "for", "to")), len(words))]
    verb = next((word for word in words if word in ASKING or is_action(word)), None)
    after_verb = words[words.index(verb) + 1 :] if verb else words
    if verb and not after_verb and not is_also_a_noun(verb):
        after_verb = words[:-1]  # `ticket_create`
    return [word for word in after_verb or words if word not in FILLERS]


def gist_of(tool: Tool) -> list[str]:
    """The words for what a tool gives or does, without those for what it takes. Later sentences often digress."""
    texts = (tool.description, str((tool.returns or {}).get("description", "")))
    firsts = (re.split(r"\.\s+(?!Gives|Returns)|\n\n", text)[0] for text in texts)
    described = [word for text in firsts for word in content_words(re.sub(r"\bReturns?\b", "", text))]
    taken = [word for slot in slots_of(tool) for word in slot.words]
    return [*objects_of(tool), *(word for word in described if word not in (*taken, "not", "off"))]


def records_of(value: Any) -> list[Any]:
    """The items of a result that is a list or only wraps one. Any other result is one record."""
    if isinstance(value, dict):
        lists = [item for item in value.values() if isinstance(item, list)]
        if len(lists) == 1 and len(value) <= 3:
            return lists[0]
    return value if isinstance(value, list) else [value]


def fields_of(value: Any) -> list[Field]:
    """Each leaf, with the words of the keys that lead to it."""
    return [
        ([word for key in path if isinstance(key, str) for word in name_words(key)], leaf)
        for path, leaf in islice(leaves(value), MAX_FIELDS)
    ]


def supplies(slot: Slot, step: Step, tool: Tool) -> Iterator[Supply]:
    fields: dict[tuple[str, ...], list[tuple[Any, Any]]] = {}
    for path, leaf in leaves(step.value):
        if isinstance(leaf, str | int | float) and not isinstance(leaf, bool):
            record = step.value
            for key in path[: max((n + 1 for n, key in enumerate(path) if isinstance(key, int)), default=0)]:
                record = record[key]
            fields.setdefault(tuple(key for key in path if isinstance(key, str)), []).append((record, leaf))
    for keys, found in fields.items():
        values = [leaf if keys or slot.kind != "id" else _id_in(leaf, step) for _, leaf in found]
        if None not in values and (fit := _fit(slot, keys, tool)):
            yield Supply([record for record, _ in found], values, fit, tuple(name_words("".join(keys[-1:]))))


def _id_in(leaf: Any, step: Step) -> Any:
    """The one new code in a sentence such as "Opened ticket T-12"."""
    if not isinstance(leaf, str) or " " not in leaf:
        return leaf
    codes = {code for code in _CODE.findall(leaf) if not holds(step.arguments, code)}
    return codes.pop() if len(codes) == 1 else None


def _fit(slot: Slot, keys: tuple[str, ...], tool: Tool) -> Fit | None:
    wanted = "".join(slot.subject[-1:])
    if not keys or keys[-1] in ("result", "value", "data"):
        objects = [word for word in objects_of(tool) if word not in IDENTIFIERS]
        if objects_of(tool) == slot.words or (objects and _stands_for(wanted, objects[-1])):
            return Fit.SURE
        if slot.kind == "id" and _promises_the_id_of(wanted, tool):
            return Fit.SURE
        if slot.direction and slot.subject == slot.words and slot.words[-1:] == objects_of(tool)[-1:]:
            return Fit.LIKELY  # `station_code`, for an `origin_code`
        if objects and wanted in _ANYBODY and objects[-1] in PEOPLE and slot.kind == "id":
            return Fit.LIKELY
        return Fit.LIKELY if among(wanted, gist_of(tool)[len(objects_of(tool)) :]) and slot.kind != "id" else Fit.GUESS
    key = name_words(keys[-1])
    if key == slot.words != ["id"]:
        return Fit.SURE
    if not key or (slot.kind == "id" and key[-1] not in IDENTIFIERS and stem(key[-1]) != stem(wanted)):
        return None
    if slot.kind != "id" and key[-1] in IDENTIFIERS and len(slot.words) > 1 and not slot.direction:
        return None
    subject = [word for word in key if word not in IDENTIFIERS]
    if not subject or (subject == ["name"] and wanted != "name"):
        # A `menu` that is described as "Dishes and prices" has the ids of dishes.
        listed = filter(is_plural, content_words(tool.description)[:1])
        subject = [*objects_of(tool), *listed, *(word for parent in keys[:-1] for word in name_words(parent))]
    else:
        subject = subject[-1:]
    if any(_stands_for(wanted, word) for word in subject):
        return Fit.LIKELY
    takes_an_id = slot.kind == "id" or "id" in slot.handles
    if wanted in PEOPLE and takes_an_id and subject in (["manager"], ["supervisor"]):
        return Fit.LIKELY
    if wanted in _ANYBODY and PEOPLE.intersection(word.removesuffix("s") for word in subject) and takes_an_id:
        return Fit.LIKELY
    return Fit.GUESS


def _stands_for(wanted: str, word: str) -> bool:
    return alike(wanted, word) or stands_for(wanted, word)


def _promises_the_id_of(wanted: str, tool: Tool) -> bool:
    """As "Turn a plate into the vehicle id" does."""
    pairs = pairwise(content_words(tool.description.partition(". ")[0]))
    return wanted in gist_of(tool) and any(first == wanted and second in IDENTIFIERS for first, second in pairs)
