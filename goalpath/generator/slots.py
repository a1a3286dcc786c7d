"""What an argument takes, and how well a piece of the story fits it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, Literal

from goalpath.generator.days import layout_in, spell
from goalpath.generator.facts import Direction, Fact
from goalpath.generator.requests import QUOTED
from goalpath.generator.vocabulary import (
    DESTINATIONS,
    FILLERS,
    IDENTIFIERS,
    ORIGINS,
    PEOPLE,
    among,
    content_words,
    name_words,
    stem,
)
from goalpath.schemas.tool import Tool

_PROSE = frozenset(
    """body comment content description details issue justification memo message note notes problem reason
    resolution subject summary text""".split()
)
_CURRENCIES = {"dollar": "USD", "euro": "EUR", "pound": "GBP", "yen": "JPY"}
_QUERIES = frozenset("keyword keywords phrase q query question search term terms".split())
_DAYS = frozenset("birthday checkin checkout date day deadline due".split())
_PROSE_LEADS = frozenset(["", *"about because called named saying says that titled".split()])
_TITLED = frozenset("bug event incident issue meeting note reminder task ticket todo".split())


class Fit(IntEnum):
    GUESS = 1
    LIKELY = 2
    SURE = 3


@dataclass(frozen=True, eq=False)
class Slot:
    """An argument, or a field inside one."""

    tool: Tool
    path: tuple[str, ...]
    schema: dict[str, Any]
    """For a list, that of its items."""
    required: bool
    is_list: bool

    @cached_property
    def words(self) -> list[str]:
        return name_words(self.path[-1])

    @cached_property
    def subject(self) -> list[str]:
        """What the value is of: `account` for `from_account_id`. For a bare `id`, the object in the tool's name."""
        plain = [word for word in self.words if word not in IDENTIFIERS | FILLERS | ORIGINS | DESTINATIONS]
        return plain or (name_words(self.tool.name)[-1:] if self.words == ["id"] else self.words)

    @property
    def description(self) -> str:
        return str(self.schema.get("description", ""))

    @property
    def choices(self) -> list[Any]:
        return [self.schema["const"]] if "const" in self.schema else list(self.schema.get("enum", ()))

    @property
    def direction(self) -> Direction | None:
        if self.kind in ("number", "flag", "prose"):
            return None
        return "from" if ORIGINS.intersection(self.words) else "to" if DESTINATIONS.intersection(self.words) else None

    @cached_property
    def kind(self) -> Literal["choice", "flag", "date", "time", "email", "id", "number", "query", "prose", "text"]:
        last, form = "".join(self.words[-1:]), self.schema.get("format")
        if self.choices:
            return "choice"
        if self.has_type("boolean"):
            return "flag"
        if last in IDENTIFIERS:
            return "id"
        if self.has_type("integer") or self.has_type("number") or last in ("amount", "quantity"):
            return "number"
        if form == "date" or layout_in(self.description) or _DAYS.intersection(self.words):
            return "date"
        if {"time", "email"} & {last, str(form)} or (last in ("to", "cc") and "email" in name_words(self.tool.name)):
            return "time" if "time" in (last, form) else "email"
        if last in _QUERIES:
            return "query"
        return "prose" if last in _PROSE or (last == "title" and _TITLED & set(name_words(self.tool.name))) else "text"

    def has_type(self, name: str) -> bool:
        return name in str(self.schema.get("type"))

    def typed(self, value: Any) -> Any:
        """`value` as the type that the schema names, where it spells one."""
        if self.has_type("string") and isinstance(value, int | float):
            return str(value)
        return int(value) if self.has_type("integer") and re.fullmatch("[0-9]{1,30}", str(value)) else value


def slots_of(tool: Tool, schema: Any = None, path: tuple[str, ...] = (), required: bool = True) -> Iterator[Slot]:
    schema = _plain(tool.parameters if schema is None else schema)
    if isinstance(schema.get("properties"), dict):
        needed = schema["required"] if isinstance(schema.get("required"), list) else []
        for name, part in schema["properties"].items():
            yield from slots_of(tool, part or {}, (*path, name), required and name in needed)
    elif path and schema.get("type") == "array":
        yield Slot(
            tool, path, {"description": schema.get("description", "")} | _plain(schema.get("items")), required, True
        )
    elif path:
        yield Slot(tool, path, schema, required, False)


def _plain(schema: Any) -> dict[str, Any]:
    """A schema with its first branch other than null folded in."""
    if not isinstance(schema, dict):
        return {}
    branches = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf") or ()
    return next((_plain(branch) for branch in branches if branch != {"type": "null"}), {}) | schema


def fitting(slot: Slot, fact: Fact) -> tuple[Any, Fit] | None:
    """The value that `fact` gives for `slot`, if it can give one."""
    if slot.direction and fact.direction and slot.direction != fact.direction:
        return None
    named = any(among(label, slot.subject) for label in fact.labels) or slot.words[-1:] == [*fact.labels[:1]]
    fit = Fit.SURE if named or (slot.direction and fact.direction) else Fit.LIKELY
    examples = [match[0][1:-1] for match in QUOTED.finditer(slot.description)]
    # In "from low to high", only the second is wanted.
    for choice in slot.choices or (examples if slot.kind == "text" else ()):
        if _says(fact, str(choice)) and (fact.direction != "from" or slot.direction):
            return choice, Fit.SURE
    if "currency" in slot.words and (code := _CURRENCIES.get(stem(fact.text.lower()))):
        return code, fit
    match slot.kind, fact.kind:
        case "flag", "words" if _says(fact, " ".join(word for word in slot.words if word != "include")):
            return True, Fit.SURE
        case ("date", "date") | ("text", "date") if fact.value and (slot.kind == "date" or _is_an_end(slot)):
            return spell(fact.value, layout_in(slot.description)), fit
        case ("number" | "text", "date") if slot.words[-1:] == ["year"] and fact.text.isdigit():
            return fact.value.year, Fit.SURE
        case ("time", "time") | ("email", "email"):
            return fact.value, fit
        case "number", "number":
            if among(fact.unit or "", slot.subject) or (fact.text[0] in "$€£" and among("amount", slot.subject)):
                return fact.value, Fit.SURE
            # "Account 17" is no amount.
            return (fact.value, fit) if named or not fact.labels else None
        case "prose", "quote":
            return fact.value, fit
        case "prose", "tail" if named or (fact.lead in _PROSE_LEADS and (slot.required or fact.lead)):
            return fact.value, fit
        case "query", "quote" | "name" | "words" | "tail" | "code":
            return fact.text, Fit.LIKELY
        case "id" | "text", _ if fact.kind not in ("date", "time") and (as_text := _fit_as_text(slot, fact, named)):
            return fact.text, as_text
    return None


def _is_an_end(slot: Slot) -> bool:
    return bool(slot.direction) and len(slot.words) == 1


def _says(fact: Fact, choice: str) -> bool:
    said, wanted = ([stem(word) for word in content_words(text)] for text in (fact.text, choice))
    return fact.kind != "tail" and said == wanted != []


def _fit_as_text(slot: Slot, fact: Fact, named: bool) -> Fit | None:
    if fact.kind == "tail":
        # Only a tail that starts like a street address or a name is a value: "to 12 Main St, Springfield".
        is_value = slot.kind == "text" and " " in fact.text and not fact.text[0].islower()
        return Fit.GUESS if is_value and "address" in slot.words else None
    own_words = [*name_words(slot.tool.name), *slot.words]
    words = content_words(fact.text)
    words = words[:-1] if len(words) > 1 and words[-1:] == slot.words else words  # "living room" for `room`
    if fact.kind == "words" and not fact.stated and any(among(word, own_words) for word in words):
        return None
    if fact.stated and fact.labels and not named and not (fact.is_self and PEOPLE.issuperset(slot.subject)):
        return None
    if slot.kind == "id" and fact.kind not in ("code", "number"):
        if named and fact.stated and fact.labels[0] in IDENTIFIERS:
            return Fit.SURE
        # "User ann" may or may not be the user's id.
        return Fit.GUESS if " " not in fact.text and (named or fact.is_firm) else None
    if named and fact.is_firm and (fact.stated or fact.kind != "name"):
        return Fit.SURE
    if fact.kind == "number" and (fact.unit or not fact.text.isdigit()):
        return None
    if slot.kind == "id" and fact.labels:
        return Fit.GUESS
    return Fit.LIKELY if fact.kind in ("name", "quote", "code") or fact.is_self else Fit.GUESS
