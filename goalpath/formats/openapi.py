"""OpenAPI 3 and Swagger 2: each operation is a tool whose arguments are its parameters and its body's fields."""

import re
from dataclasses import dataclass
from typing import Any

from goalpath.formats.json_refs import Documents, follow_refs, inline_refs
from goalpath.formats.tool_lists import normalize_schema
from goalpath.schemas.errors import InputError
from goalpath.schemas.tool import Tool

_READS = ("get", "head", "options")
_METHODS = (*_READS, "post", "put", "patch", "delete")
_NOT_SCHEMA = {"name", "in", "required", "collectionFormat", "allowEmptyValue"}
FORM = "application/x-www-form-urlencoded"


@dataclass(frozen=True)
class ArgumentLocation:
    """Where an argument goes in a request."""

    place: str
    """`path`, `query`, `header`, `cookie`, `field` (of the body) or `body` (all of it)."""
    name: str
    schema: dict[str, Any]
    required: bool
    joined: bool = False
    """A list is sent as one value with commas, not as a repeated parameter."""


@dataclass(frozen=True)
class Operation:
    tool: Tool
    method: str
    server: str
    """May be relative to where the document was served, or empty."""
    path: str
    slots: dict[str, ArgumentLocation]
    media_type: str | None


def is_openapi(document: Any) -> bool:
    return isinstance(document, dict) and ("openapi" in document or "swagger" in document)


def parse_operations(documents: Documents) -> list[Operation]:
    """The operations of the main document."""
    main = documents("")
    operations = []
    place = "paths"
    try:
        for path, entry in (main.get("paths") or {}).items():
            item, base = follow_refs(entry, "", documents)
            for method in _METHODS:
                place = f"{method.upper()} {path}"
                if path.startswith("/") and method in item:
                    operations.append(_convert_operation(method, path, item, base, documents))
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{place} is not valid OpenAPI ({error!r}). Check it with an OpenAPI validator.") from None
    return operations


def _convert_operation(method: str, path: str, item: dict[str, Any], base: str, documents: Documents) -> Operation:
    spec, main = item[method], documents("")
    listed = inline_refs([*(item.get("parameters") or []), *(spec.get("parameters") or [])], base, documents)
    parameters = {(parameter["in"], parameter["name"]): parameter for parameter in listed}.values()
    found = [location for parameter in parameters for location in _locate_parameter(parameter)]
    media_type = None
    if body := spec.get("requestBody"):
        body = inline_refs(body, base, documents)
        media_type, schema = _find_content(body)
        found += _locate_body_fields(schema, required=bool(body.get("required")))
    elif places := {parameter["in"] for parameter in parameters} & {"body", "formData"}:
        media_type = "application/json" if "body" in places else FORM
    slots: dict[str, ArgumentLocation] = {}
    for location in found:
        slots[
            f"{location.place}_{location.name}".replace("field_", "body_", 1)
            if location.name in slots
            else location.name
        ] = location
    tool = Tool(
        name=spec.get("operationId") or "_".join(re.findall(r"[^\W_]+", f"{method} {path}")),
        description="\n".join(dict.fromkeys(filter(None, (spec.get("summary"), spec.get("description"))))).strip(),
        parameters={
            "type": "object",
            "properties": {name: normalize_schema(location.schema) for name, location in slots.items()},
            "required": [name for name, location in slots.items() if location.required],
            "additionalProperties": False,
        },
        returns=_result_schema(spec, base, documents),
        effect="read" if method in _READS else "write",
    )
    servers = spec.get("servers") or item.get("servers") or main.get("servers")
    return Operation(tool, method.upper(), _server_url(servers, main), path, slots, media_type)


def _locate_parameter(parameter: dict[str, Any]) -> list[ArgumentLocation]:
    place, required = parameter["in"], bool(parameter.get("required"))
    if place == "body":
        return _locate_body_fields(parameter.get("schema", {}), required=required)
    if "schema" in parameter or "content" in parameter:
        schema, joined = _find_content(parameter)[1], parameter.get("explode") is False
        schema |= {key: parameter[key] for key in ("description", "example") if key in parameter}
    else:
        schema = {key: value for key, value in parameter.items() if key not in _NOT_SCHEMA}
        joined = parameter.get("collectionFormat") != "multi"
    return [
        ArgumentLocation(
            place.replace("formData", "field"), parameter["name"], schema, required or place == "path", joined
        )
    ]


def _find_content(parent: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """The media type and schema of a body, response or parameter. JSON is preferred."""
    content = parent.get("content") or {}
    media_type = min(content, key=lambda kind: ("json" not in kind, kind != FORM), default=None)
    return media_type, dict(((content[media_type] or {}) if media_type else parent).get("schema") or {})


def _locate_body_fields(schema: dict[str, Any], *, required: bool) -> list[ArgumentLocation]:
    properties, needed = _collect_fields(schema)
    if not properties:
        return [ArgumentLocation("body", "body", schema, required)]
    sent = {name: field for name, field in properties.items() if not field.get("readOnly")}
    return [ArgumentLocation("field", name, field, name in needed) for name, field in sent.items()]


def _collect_fields(schema: dict[str, Any]) -> tuple[dict[str, Any], set[str]]:
    """An object's properties and which of them are required, with those that it inherits through `allOf`."""
    properties: dict[str, Any] = {}
    needed = set(schema.get("required") or ())
    for part in schema.get("allOf") or ():
        inherited, also_needed = _collect_fields(part)
        properties |= inherited
        needed |= also_needed
    own = {name: field if isinstance(field, dict) else {} for name, field in (schema.get("properties") or {}).items()}
    return properties | own, needed


def _result_schema(spec: dict[str, Any], base: str, documents: Documents) -> dict[str, Any] | None:
    for status, response in sorted((spec.get("responses") or {}).items()):
        if status.startswith("2") and (schema := _find_content(inline_refs(response or {}, base, documents))[1]):
            return dict(normalize_schema(schema))
    return None


def _server_url(servers: list[dict[str, Any]] | None, main: dict[str, Any]) -> str:
    if servers:
        variables = servers[0].get("variables") or {}
        return re.sub(r"\{(\w+)\}", lambda name: str(variables.get(name[1], {}).get("default", "")), servers[0]["url"])
    host = f"{(main.get('schemes') or ['https'])[0]}://{main['host']}" if main.get("host") else ""
    return f"{host}{main.get('basePath', '')}"
