"""A call's arguments as text, with the values marked that depart from a goal."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from goalpath.schemas.verdict import Difference
from goalpath.text.values import Path, format_path, format_value

VALUE_WIDTH = 4000


class Piece(NamedTuple):
    text: str
    marked: bool = False


def shape_of(path: str) -> str:
    """`flights.*.date` for `flights.0.date`."""
    return ".".join("*" if step.isdecimal() else step for step in path.split("."))


def marked_arguments(arguments: dict[str, Any], differences: Sequence[Difference]) -> list[tuple[str, list[Piece]]]:
    """Each argument's name, with its JSON text in pieces."""
    places = {place for difference in differences for place in _places_of(difference, arguments)}
    return [(name, [*_pieces(value, (name,), places)]) for name, value in arguments.items()]


def _places_of(difference: Difference, arguments: dict[str, Any]) -> list[Path]:
    """Lists match in any order, so a position in the path of a difference is the goal's and may not be the call's."""
    if difference.kind == "missing":
        return []
    shape = shape_of(difference.path)
    alike = [path for path, value in _parts(arguments, ()) if value == difference.actual and _has_shape(path, shape)]
    return [path for path in alike if format_path(path) == difference.path] or alike


def _has_shape(path: Path, shape: str) -> bool:
    return shape_of(format_path(path)) == shape


def _parts(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    for step, item in _items(value):
        yield (*path, step), item
        yield from _parts(item, (*path, step))


def _items(value: Any) -> list[tuple[Any, Any]]:
    return [*value.items()] if isinstance(value, dict) else [*enumerate(value)] if isinstance(value, list) else []


def _pieces(value: Any, path: Path, places: set[Path]) -> Iterator[Piece]:
    if path in places or not any(place[: len(path)] == path for place in places):
        yield Piece(format_value(value, VALUE_WIDTH), path in places)
        return
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    for number, (step, item) in enumerate(_items(value)):
        yield Piece((", " if number else opening) + (f"{format_value(step)}: " if isinstance(step, str) else ""))
        yield from _pieces(item, (*path, step), places)
    yield Piece(closing)
