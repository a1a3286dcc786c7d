"""Tools in a form that every provider accepts, and their calls mapped to and from that form.

One tool with a name such as `repos/get`, or without `properties`, makes a provider reject the whole request.
"""

import hashlib
import json
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from goalpath.schemas.run import Function
from goalpath.schemas.tool import Tool

_LEGAL_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}")
"""What OpenAI and Gemini take for a tool, and Anthropic for an argument."""
_COMBINERS = ("allOf", "anyOf", "oneOf")


class ToolMapping:
    """`definitions` are the functions to offer. Legal names stay as they are."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self._names = _legal_names([tool.name for tool in tools])
        self._arguments: dict[str, dict[str, str]] = {}
        self.definitions = [self._define(tool) for tool in tools]

    def to_provider(self, function: Function) -> Function:
        name = function["name"]
        legal = self._names.get(name) or _legal_names([name])[name]
        return {"name": legal, "arguments": _rename_keys(function["arguments"], self._arguments.get(name, {}))}

    def from_provider(self, function: Function) -> Function:
        name = _invert(self._names).get(function["name"], function["name"])
        return {"name": name, "arguments": _rename_keys(function["arguments"], _invert(self._arguments.get(name, {})))}

    def _define(self, tool: Tool) -> dict[str, Any]:
        schema = _add_missing_items(_as_plain_object(tool.parameters, tool.parameters))
        names = self._arguments[tool.name] = _legal_names(schema["properties"])
        schema["properties"] = {
            names[key]: _with_real_name(part, key, names[key]) if isinstance(part, dict) else part
            for key, part in schema["properties"].items()
        }
        if required := schema.pop("required"):
            schema["required"] = [names[key] for key in required if key in names]
        definition = {"name": self._names[tool.name], "description": tool.description, "parameters": schema}
        return _with_real_name(definition, tool.name, self._names[tool.name])


def _legal_names(names: Collection[str]) -> dict[str, str]:
    legal = {name: name for name in names if _LEGAL_NAME.fullmatch(name)}
    taken = set(legal)
    for name in names:
        if name not in legal:
            new = re.sub(r"^(?![a-zA-Z_])|[^a-zA-Z0-9_-]+", "_", name)
            if len(new) > 64 or new in taken:
                new = f"{new[:55]}_{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"
            legal[name] = new
            taken.add(new)
    return legal


def _with_real_name(part: dict[str, Any], real: str, legal: str) -> dict[str, Any]:
    """Prompts and other descriptions use the real name, and a name in another script has no legal letters at all."""
    if real == legal:
        return part
    return part | {"description": f"({real}) {part.get('description', '')}".rstrip()}


def _as_plain_object(schema: dict[str, Any], root: dict[str, Any], seen: tuple[str, ...] = ()) -> dict[str, Any]:
    """Providers take no `$ref`, `allOf`, `anyOf` or `oneOf` at the top, so their properties are moved up."""
    parts = [(key, part) for key in _COMBINERS for part in schema.get(key) or ()]
    if isinstance(ref := schema.get("$ref"), str) and ref not in seen:
        section, _, name = ref.removeprefix("#/").partition("/")
        parts.append(("allOf", root.get(section, {}).get(name)))
        seen += (ref,)
    properties = dict(schema["properties"]) if isinstance(schema.get("properties"), dict) else {}
    required = list(schema["required"]) if isinstance(schema.get("required"), list) else []
    for combiner, part in parts:
        if isinstance(part, dict):
            plain = _as_plain_object(part, root, seen)
            for key, option in plain["properties"].items():
                if properties.setdefault(key, option) != option and combiner != "allOf":
                    properties[key] = {"anyOf": [properties[key], option]}
            required += plain["required"] if combiner == "allOf" else []
    rest = {key: value for key, value in schema.items() if key not in (*_COMBINERS, "$ref", "enum", "not")}
    return rest | {"type": "object", "properties": properties, "required": list(dict.fromkeys(required))}


def _add_missing_items(schema: Any) -> Any:
    """A copy in which each array has `items`, as OpenAI and Gemini require."""
    if isinstance(schema, list):
        return [_add_missing_items(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    kind = schema.get("type")
    is_array = kind == "array" or (isinstance(kind, list) and "array" in kind)
    return ({"items": {}} if is_array else {}) | {key: _add_missing_items(part) for key, part in schema.items()}


def _rename_keys(arguments: str, names: Mapping[str, str]) -> str:
    """Arguments in which nothing is renamed, or that are no JSON object, stay as the model wrote them."""
    try:
        values = json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments
    if not isinstance(values, dict) or all(names.get(key, key) == key for key in values):
        return arguments
    return json.dumps({names.get(key, key): value for key, value in values.items()}, ensure_ascii=False)


def _invert(names: Mapping[str, str]) -> dict[str, str]:
    return {legal: real for real, legal in names.items()}
