"""JSON values: parse, walk, compare and format them."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from goalpath.schemas.errors import InputError
from goalpath.text.json_text import parse_json
from goalpath.text.tokens import fold

JsonPath = tuple[str | int, ...]

_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d)(:\d\d)?(?:\.0+)?([Zz]|[+-]\d\d:\d\d)?")
_LONGEST_PYTHON_LITERAL = 200_000
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)


def parse(text: str) -> Any:
    """Parse a tool's result as JSON or as a Python literal. Return the text itself if it is neither."""
    if text.lstrip()[:1] not in ("{", "[", '"'):
        return text
    try:
        value = parse_json(text, "")
    except InputError:
        return _parse_python_literal(text)
    return parse(value) if isinstance(value, str) else value


def _parse_python_literal(text: str) -> Any:
    if len(text) > _LONGEST_PYTHON_LITERAL:
        return text
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_json(json.dumps(ast.literal_eval(text.strip())), "")
    except (InputError, ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def leaves(value: Any, path: JsonPath = ()) -> Iterator[tuple[JsonPath, Any]]:
    """Each string, number, boolean and null inside `value`, with its path."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index))
    else:
        yield path, value


def list_objects(value: Any) -> Iterator[dict[str, Any]]:
    """Each object inside `value`, the outer ones first."""
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from list_objects(item)


def format_path(path: JsonPath) -> str:
    return ".".join(map(str, path))


def as_number(value: Any) -> Decimal | None:
    """Read a number, or a string of digits without leading zeros. Return None for anything else."""
    if isinstance(value, str):
        return Decimal(value) if _NUMBER.fullmatch(value) else None
    if isinstance(value, int | float) and not isinstance(value, bool):
        number = Decimal(repr(value))
        return number if number.is_finite() else None
    return None


def fold_value(text: str) -> str:
    """`fold`, and one spelling for a timestamp: `2025-05-13 14:00` is `2025-05-13T14:00:00`."""
    if ":" in text and (parts := _TIMESTAMP.fullmatch(text)):
        return f"{parts[1]}t{parts[2]}{parts[3] or ':00'}{(parts[4] or '').replace('+00:00', 'Z').lower()}"
    return fold(text)


def same_value(expected: Any, actual: Any) -> bool:
    """Whether two leaves are equal, ignoring case. Two strings are compared as text, so "1.10" is not "1.1"."""
    if type(expected) is type(actual):
        return expected == actual or (isinstance(expected, str) and fold_value(expected) == fold_value(actual))
    number = as_number(expected)
    return number is not None and number == as_number(actual)


def equal_as_json(expected: Any, actual: Any) -> bool:
    """Equal as JSON: `5` is `5.0`, but neither `"5"` nor `true`."""
    flags = [[isinstance(leaf, bool) for _, leaf in sorted(leaves(value), key=str)] for value in (expected, actual)]
    return bool(expected == actual) and flags[0] == flags[1]


def to_text(value: Any) -> str:
    """A leaf as plain text, with numbers written out in full."""
    if isinstance(value, str):
        return value
    number = as_number(value)
    return _ENCODER.encode(value) if number is None else f"{number:f}"


def clip(text: str, width: int) -> str:
    """At most `width` characters, the last of which is "…" if the text was cut."""
    return text if len(text) <= width else f"{text[: width - 1]}…"


def format_value(value: Any, width: int = 120) -> str:
    """A value as JSON on one line, for a message."""
    return clip(str(value) if type(value) is int else _ENCODER.encode(value), width)


def format_arguments(arguments: dict[str, Any]) -> str:
    """A call's arguments on one line, for a message."""
    return clip(", ".join(f"{key}={format_value(value, 60)}" for key, value in arguments.items()), 160)
