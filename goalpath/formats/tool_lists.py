"""Lists of tool definitions, as OpenAI, Anthropic, Gemini, Bedrock and MCP write them."""

from collections.abc import Iterator
from typing import Any

from goalpath.formats.json_refs import self_contained
from goalpath.schemas.tool import Effect, Tool

# Keys are compared in lower case and without underscores, which covers camelCase and snake_case.
_WRAPPERS = ("tools", "functions", "functiondeclarations", "function", "custom", "toolspec", "toolconfig", "result")
_PARAMETERS = ("parameters", "inputschema", "parametersjsonschema", "argsschema")
_RETURNS = ("outputschema", "responsejsonschema", "response")
_PERMISSIONS: dict[str, Effect] = {"read_only": "read", "write_only": "write", "read_write": "write"}
_TYPES = {"STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL"}
_DATA_KEYWORDS = {"const", "default", "enum", "example", "examples"}


def tools_in(value: Any) -> list[Tool]:
    """The tools that a list of definitions, or a document around one, defines.

    Entries without a name, such as a provider's built-in web search, are passed over. Nothing is raised.
    """
    return [_tool(entry) for entry in _entries(value) if _is_named(entry)]


def has_nameless_tool(value: Any) -> bool:
    """Whether `tools_in` passes over an entry that has parameters, and so was meant as a tool."""
    return any(not _is_named(entry) and not entry.keys().isdisjoint(_PARAMETERS) for entry in _entries(value))


def _is_named(entry: dict[str, Any]) -> bool:
    return isinstance(entry.get("name"), str) and bool(entry["name"])


def _entries(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _entries(item)
    elif isinstance(value, dict):
        entry = {key.strip().lower().replace("_", ""): item for key, item in value.items()}
        inner = next((entry[key] for key in _WRAPPERS if isinstance(entry.get(key), list | dict)), None)
        if isinstance(inner, dict) and "annotations" in entry:
            inner = {"annotations": entry["annotations"]} | inner
        yield from [entry] if inner is None else _entries(inner)


def _tool(entry: dict[str, Any]) -> Tool:
    description = entry.get("description")
    return Tool(
        name=entry["name"],
        description=description if isinstance(description, str) else "",
        parameters=_schema(entry, _PARAMETERS) or {"type": "object"},
        returns=_schema(entry, _RETURNS),
        effect=effect_of_hints(entry.get("annotations")) or effect_of_permission(entry.get("permission")),
    )


def _schema(entry: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any] | None:
    schema = next((entry[key] for key in keys if isinstance(entry.get(key), dict)), None)
    if schema and isinstance(schema.get("json"), dict):  # Bedrock wraps the schema once more.
        schema = schema["json"]
    return plain_schema(self_contained(schema)) if schema else None


def effect_of_hints(hints: Any) -> Effect | None:
    """What MCP's annotations say outright."""
    if not isinstance(hints, dict):
        return None
    read_only = hints.get("readOnlyHint", hints.get("read_only_hint"))
    if isinstance(read_only, bool):
        return "read" if read_only else "write"
    return "write" if hints.get("destructiveHint") is True else None


def effect_of_permission(permission: Any) -> Effect | None:
    """What an Orchestrate permission says. `admin` says nothing: IBM's own examples put it on look-ups."""
    return _PERMISSIONS.get(permission.lower()) if isinstance(permission, str) else None


def plain_schema(schema: Any) -> Any:
    """JSON Schema from the dialect of Gemini and OpenAPI 3.0: upper-case types, `nullable`, and flags as bounds."""
    if isinstance(schema, list):
        return [plain_schema(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    plain = {key: value if key in _DATA_KEYWORDS else plain_schema(value) for key, value in schema.items()}
    if isinstance(kind := plain.get("type"), str):
        plain["type"] = kind.lower() if kind in _TYPES else kind
        if plain.pop("nullable", None) is True:
            plain["type"] = [plain["type"], "null"]
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(plain.get(flag), bool) and plain.pop(flag) and bound in plain:
            plain[flag] = plain.pop(bound)
    return plain
