"""Lists of tool definitions, as OpenAI, Anthropic, Gemini, Bedrock and MCP write them."""

from collections.abc import Iterator
from typing import Any

from goalpath.formats.json_refs import inline_local_refs
from goalpath.schemas.tool import Effect, Tool

# Keys are compared in lower case and without underscores, which covers camelCase and snake_case.
_WRAPPERS = ("tools", "functions", "functiondeclarations", "function", "custom", "toolspec", "toolconfig", "result")
_PARAMETERS = ("parameters", "inputschema", "parametersjsonschema", "argsschema")
_RETURNS = ("outputschema", "responsejsonschema", "response")
_PERMISSIONS: dict[str, Effect] = {"read_only": "read", "write_only": "write", "read_write": "write"}
_TYPES = {"STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL"}
_DATA_KEYWORDS = {"const", "default", "enum", "example", "examples"}


def parse_tools(value: Any) -> list[Tool]:
    """The tools that a list of definitions, or a document around one, defines.

    Entries without a name, such as a provider's built-in web search, are skipped. Nothing is raised.
    """
    return [_convert_tool(entry) for entry in _find_entries(value) if _is_named(entry)]


def has_nameless_tool(value: Any) -> bool:
    """Whether `parse_tools` skips an entry that has parameters, and so was meant as a tool."""
    return any(not _is_named(entry) and not entry.keys().isdisjoint(_PARAMETERS) for entry in _find_entries(value))


def _is_named(entry: dict[str, Any]) -> bool:
    return isinstance(entry.get("name"), str) and bool(entry["name"])


def _find_entries(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _find_entries(item)
    elif isinstance(value, dict):
        entry = {key.strip().lower().replace("_", ""): item for key, item in value.items()}
        inner = next((entry[key] for key in _WRAPPERS if isinstance(entry.get(key), list | dict)), None)
        if isinstance(inner, dict) and "annotations" in entry:
            inner = {"annotations": entry["annotations"]} | inner
        yield from [entry] if inner is None else _find_entries(inner)


def _convert_tool(entry: dict[str, Any]) -> Tool:
    description = entry.get("description")
    return Tool(
        name=entry["name"],
        description=description if isinstance(description, str) else "",
        parameters=_find_schema(entry, _PARAMETERS) or {"type": "object"},
        returns=_find_schema(entry, _RETURNS),
        effect=read_effect_hints(entry.get("annotations")) or read_effect_permission(entry.get("permission")),
    )


def _find_schema(entry: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any] | None:
    schema = next((entry[key] for key in keys if isinstance(entry.get(key), dict)), None)
    if schema and isinstance(schema.get("json"), dict):  # Bedrock wraps the schema once more.
        schema = schema["json"]
    return normalize_schema(inline_local_refs(schema)) if schema else None


def read_effect_hints(hints: Any) -> Effect | None:
    """The effect that MCP's annotations declare."""
    if not isinstance(hints, dict):
        return None
    read_only = hints.get("readOnlyHint", hints.get("read_only_hint"))
    if isinstance(read_only, bool):
        return "read" if read_only else "write"
    return "write" if hints.get("destructiveHint") is True else None


def read_effect_permission(permission: Any) -> Effect | None:
    """The effect of an Orchestrate permission. `admin` has none: IBM's own examples put it on look-ups."""
    return _PERMISSIONS.get(permission.lower()) if isinstance(permission, str) else None


def normalize_schema(schema: Any) -> Any:
    """JSON Schema from the dialect of Gemini and OpenAPI 3.0: upper-case types, `nullable`, and flags as bounds."""
    if isinstance(schema, list):
        return [normalize_schema(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    plain = {key: value if key in _DATA_KEYWORDS else normalize_schema(value) for key, value in schema.items()}
    if isinstance(kind := plain.get("type"), str):
        plain["type"] = kind.lower() if kind in _TYPES else kind
        if plain.pop("nullable", None) is True:
            plain["type"] = [plain["type"], "null"]
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(plain.get(flag), bool) and plain.pop(flag) and bound in plain:
            plain[flag] = plain.pop(bound)
    return plain
