"""How OpenAPI writes a value into a path, query, header, cookie or form: its `style` and `explode`."""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

Escape = Callable[[str], str]

_COLLECTION_FORMATS = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
_DELIMITERS = {"spaceDelimited": " ", "tabDelimited": "\t", "pipeDelimited": "|"}


class Style(NamedTuple):
    name: str
    """One of OpenAPI's, `tabDelimited` for Swagger's `tsv`, `json`, or `field` for a form field without a style."""
    explode: bool = False


PLAIN_FIELD = Style("field", explode=True)
"""A list is repeated, and an object is written as JSON."""


def parameter_style(parameter: dict[str, Any]) -> Style:
    """The style of an OpenAPI 3 or Swagger 2 parameter."""
    default = "simple" if parameter["in"] in ("path", "header") else "form"
    if "content" in parameter:
        return Style("json" if any("json" in kind for kind in parameter["content"]) else default)
    if "schema" not in parameter:
        collection = parameter.get("collectionFormat", "csv")
        return Style(_COLLECTION_FORMATS.get(collection, default), collection == "multi")
    name = parameter.get("style", default)
    return Style(name, parameter.get("explode", name in ("form", "cookie")))


def field_style(encoding: dict[str, Any]) -> Style:
    """The style of a form's field, from its entry in the form's `encoding`."""
    if encoding.keys() & {"style", "explode", "allowReserved"}:
        return parameter_style({"in": "query", "schema": {}} | encoding)
    return Style("json") if "json" in encoding.get("contentType", "") else PLAIN_FIELD


def to_pairs(name: str, value: Any, style: Style, escape: Escape = str) -> list[tuple[str, str]]:
    """The names and values that a query, cookie or form gets. Only a comma between items is left unescaped."""
    if style.name == "deepObject":
        pairs = list(_flatten(name, value))
    elif style.explode and isinstance(value, dict) and style.name != "field":
        pairs = [(key, item) for key, part in value.items() for item in _as_list(part)]
    elif style.explode:
        pairs = [(name, item) for item in _as_list(value)]
    else:
        return [(escape(name), _join(value, style, escape))]
    return [(escape(key), escape(to_text(item))) for key, item in pairs if item is not None]


def to_segment(name: str, value: Any, style: Style, escape: Escape = str) -> str:
    """The text that a path or header gets."""
    if style.name == "matrix":
        return "".join(f";{key}={text}" if text else f";{key}" for key, text in to_pairs(name, value, style, escape))
    prefix = "." if style.name == "label" else ""
    if not style.explode:
        return prefix + _join(value, style, escape)
    pairs = to_pairs(name, value, style, escape)
    return prefix + (prefix or ",").join(f"{key}={text}" if isinstance(value, dict) else text for key, text in pairs)


def to_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _join(value: Any, style: Style, escape: Escape) -> str:
    if style.name == "json":
        return escape(json.dumps(value, ensure_ascii=False, separators=(",", ":")))
    items = [part for pair in value.items() for part in pair] if isinstance(value, dict) else _as_list(value)
    delimiter = escape(_DELIMITERS[style.name]) if style.name in _DELIMITERS else ","
    return delimiter.join(escape(to_text(item)) for item in items)


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """OpenAPI defines only `a[b]=1`. Deeper values follow the usual convention: `a[b][c]`, `a[]` and `a[0][b]`."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flatten(f"{name}[{key}]", item)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _flatten(f"{name.removesuffix('[]')}[{index if isinstance(item, dict | list) else ''}]", item)
    else:
        yield name, value


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
