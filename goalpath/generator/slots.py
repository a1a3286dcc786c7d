"""What an argument takes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from goalpath.generator.days import layout_in
from goalpath.generator.facts import Direction
from goalpath.generator.requests import QUOTED
from goalpath.generator.vocabulary import (
    DESTINATIONS,
    FILLERS,
    IDENTIFIERS,
    ORIGINS,
    PEOPLE,
    content_words,
    name_words,
)
from goalpath.schemas.tool import Tool

_PROSE = frozenset(
    """body comment content description details explanation grounds issue justification memo message note notes
    problem reason resolution subject summary text""".split()
)
_QUERIES = frozenset("keyword keywords phrase q query question search term terms".split())
_HANDLES = frozenset(("email", "phone", "username"))
_DAYS = frozenset("birthdate birthday checkin checkout date day deadline dob due".split())
_DAYS_BY_LAYOUT = frozenset("begins ends expires expiry in on out starts when".split())
"""`read_on` and `move_in` are days if the tool tells how to spell one."""
_NAME_PARTS = {"firstname": 0, "givenname": 0, "surname": -1, "lastname": -1, "familyname": -1}
_AN_ID = re.compile(r"(?:[\w']+ ){0,3}id\b", re.IGNORECASE)
_ONE_OF = re.compile(r"\b[Oo]ne of:? ((?:\w+, )+(?:\w+ )?(?:or )?\w+)(?:\.|$)")
_QUOTED_CHOICES = re.compile(r"""(?:(?:One of|Either):? )?(?:["'][\w -]+["'],? )+or ["'][\w -]+["']\.?""", re.I)
_LISTED = re.compile(r"(?:\w+, )+\w+,? or \w+|(?<=: )(?:\w+, ){2,}\w+(?=\.|$)")
_TITLED = frozenset("bug event incident issue meeting note reminder task ticket todo".split())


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
        """What the value is of: `account` for `from_account_id`. For a bare `id` or `ref`, the tool's object."""
        plain = [word for word in self.words if word not in IDENTIFIERS | FILLERS | ORIGINS | DESTINATIONS]
        if self.handles:
            return _people_of(self.tool)[:1]
        is_bare = self.words in (["id"], ["ref"], ["reference"], ["number"])
        return plain or (name_words(self.tool.name)[-1:] if is_bare else self.words)

    @cached_property
    def handles(self) -> frozenset[str]:
        """What a `query` or `identifier` finds somebody by, as in "Their name or e-mail address"."""
        if len(self.words) != 1 or self.words[0] not in _QUERIES | {"identifier"}:
            return frozenset()
        told = self.description or self.tool.description.partition(" by ")[2]
        words = frozenset(content_words(told))
        return words & {*_HANDLES, "id"} if words & _HANDLES and _people_of(self.tool) else frozenset()

    @property
    def name_part(self) -> int | None:
        """The place of its value in a person's full name, if it takes only a part of that."""
        return _NAME_PARTS.get("".join(self.words))

    @property
    def description(self) -> str:
        return str(self.schema.get("description", ""))

    @property
    def layout(self) -> str | None:
        """How a date is to be spelled."""
        return layout_in(self.description) or layout_in(self.tool.description)

    @property
    def choices(self) -> list[Any]:
        if "const" in self.schema:
            return [self.schema["const"]]
        if quoted := _QUOTED_CHOICES.fullmatch(self.description):
            return [match[0][1:-1] for match in QUOTED.finditer(quoted[0])]
        listed = _ONE_OF.search(self.description)
        return list(self.schema.get("enum", re.split(r",? or |, ", listed[1]) if listed else ()))

    @cached_property
    def examples(self) -> list[str]:
        """The values that its description quotes, or that the tool's lists for its only text."""
        if self.kind != "text":
            return []
        is_alone = sum(slot.kind == "text" for slot in slots_of(self.tool)) == 1
        told = f"{self.description} {self.tool.description if is_alone else ''}"
        listed = [value for match in _LISTED.finditer(told) for value in re.split(r",? or |, ", match[0])]
        return [*(match[0][1:-1] for match in QUOTED.finditer(told)), *listed]

    @property
    def listed(self) -> list[Any]:
        return self.choices or self.examples

    @cached_property
    def direction(self) -> Direction | None:
        if self.kind in ("number", "flag", "prose"):
            return None
        days = [slot for slot in slots_of(self.tool) if slot.kind == "date"] if self.kind == "date" else []
        if len(days) == 2 and {"return", "dropoff", "drop", "out", "ends"}.intersection(days[1].words):
            return "to" if self.path == days[1].path else "from"
        return "from" if ORIGINS.intersection(self.words) else "to" if DESTINATIONS.intersection(self.words) else None

    @cached_property
    def kind(self) -> Literal["choice", "flag", "date", "time", "email", "id", "number", "query", "prose", "text"]:
        last, form = "".join(self.words[-1:]), self.schema.get("format")
        if self.choices:
            return "choice"
        if self.has_type("boolean"):
            return "flag"
        if self.handles:
            return "text"
        if last in IDENTIFIERS or (self.has_type("integer") and _AN_ID.match(self.description)):
            return "id"
        if self.has_type("integer") or self.has_type("number") or last in ("amount", "quantity"):
            return "number"
        if form == "date" or layout_in(self.description) or _DAYS.intersection(self.words):
            return "date"
        if (last == "month" and self.layout == "yyyy-mm") or (last in _DAYS_BY_LAYOUT and self.layout):
            return "date"
        if {"time", "email"} & {last, str(form)} or (last in ("to", "cc") and "email" in name_words(self.tool.name)):
            return "time" if "time" in (last, form) else "email"
        if "hh:mm" in self.description.lower():
            return "time"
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


def _people_of(tool: Tool) -> list[str]:
    return [singular for word in name_words(tool.name) if (singular := word.removesuffix("s")) in PEOPLE | {"contact"}]


def _plain(schema: Any) -> dict[str, Any]:
    """A schema with its first branch other than null folded in."""
    if not isinstance(schema, dict):
        return {}
    branches = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf") or ()
    return next((_plain(branch) for branch in branches if branch != {"type": "null"}), {}) | schema
