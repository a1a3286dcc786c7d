"""OpenAPI 3 and Swagger 2: each operation is a tool whose arguments are its parameters and its body's fields."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from goalpath.formats.json_refs import Documents, follow_refs, inline_refs
from goalpath.formats.openapi_styles import PLAIN_FIELD, Style, field_style, parameter_style
from goalpath.formats.tool_lists import normalize_schema
from goalpath.schemas.errors import InputError
from goalpath.schemas.tool import Tool

_READS = ("get", "head", "options")
_METHODS = (*_READS, "post", "put", "patch", "delete")
_NOT_SCHEMA = {"name", "in", "required", "collectionFormat", "allowEmptyValue"}
_IGNORED_HEADERS = {("header", "accept"), ("header", "content-type"), ("header", "authorization")}
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
_PREFERRED_MEDIA = ("application/json", "json", "*/*", FORM, MULTIPART)


@dataclass(frozen=True)
class ArgumentLocation:
    """Where an argument goes in a request."""

    place: str
    """`path`, `query`, `header`, `cookie`, `field` (of the body) or `body` (all of it)."""
    name: str
    schema: dict[str, Any]
    required: bool
    style: Style = PLAIN_FIELD


class SecurityScheme(NamedTuple):
    """How a server takes a credential."""

    name: str
    place: str
    """`bearer`, `basic`, or the `header`, `query` or `cookie` that an API key goes in."""
    parameter: str = "Authorization"


@dataclass(frozen=True)
class Operation:
    tool: Tool
    method: str
    server: str
    """May be relative to where the document was served, or empty."""
    path: str
    slots: dict[str, ArgumentLocation]
    media_type: str | None
    takes_other_fields: bool
    """The body allows fields that its schema does not list."""
    security: list[list[SecurityScheme]]
    """Alternatives, each with the schemes that it needs together."""

    @property
    def is_encodable(self) -> bool:
        """Whether the body can be written from JSON arguments, which a file cannot."""
        kind = self.media_type or FORM
        if kind.startswith(MULTIPART):
            return not any(slot.place in ("field", "body") and _is_file(slot.schema) for slot in self.slots.values())
        return "json" in kind or kind.startswith((FORM, "text/"))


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
    security = _find_security(spec, documents)
    # These are the client's to send, so the model is not asked for them.
    supplied = _IGNORED_HEADERS | {(scheme.place, scheme.parameter.lower()) for each in security for scheme in each}
    by_key = {(parameter["in"], parameter["name"]): parameter for parameter in listed}
    parameters = [parameter for (place, name), parameter in by_key.items() if (place, name.lower()) not in supplied]
    body = inline_refs(spec.get("requestBody") or _convert_swagger_body(parameters, main | spec), base, documents)
    media_type, schema = _find_content(body)
    found = [_locate_parameter(parameter) for parameter in parameters if parameter["in"] != "body"]
    if body and not any(location.place == "field" for location in found):
        encodings = (body.get("content", {}).get(media_type) or {}).get("encoding") or {}
        found += _locate_body_fields(schema, encodings, required=bool(body.get("required")))
    has_fields = any(location.place == "field" for location in found)
    takes_other_fields = has_fields and schema.get("additionalProperties", False) is not False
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
            "additionalProperties": takes_other_fields and normalize_schema(schema["additionalProperties"]),
        },
        returns=_result_schema(spec, base, documents),
        effect="read" if method in _READS else "write",
    )
    servers = spec.get("servers") or item.get("servers") or main.get("servers")
    media_type = "application/json" if media_type in ("*/*", "application/*+json") else media_type
    server = _server_url(servers, main)
    return Operation(tool, method.upper(), server, path, slots, media_type, takes_other_fields, security)


def _find_security(spec: dict[str, Any], documents: Documents) -> list[list[SecurityScheme]]:
    main = documents("")
    defined = (main.get("components") or {}).get("securitySchemes") or main.get("securityDefinitions") or {}

    def convert(name: str) -> SecurityScheme:
        scheme = follow_refs(defined.get(name, {}), "", documents)[0]
        if scheme.get("type") == "apiKey":
            return SecurityScheme(name, scheme["in"], scheme["name"])
        return SecurityScheme(
            name, "basic" if scheme.get("scheme", scheme.get("type", "")).lower() == "basic" else "bearer"
        )

    # Many documents define a scheme and never say where it applies.
    requirements = spec.get("security", main.get("security", [[name] for name in defined]))
    return [[convert(name) for name in requirement] for requirement in requirements or () if requirement]


def _convert_swagger_body(parameters: list[dict[str, Any]], spec: dict[str, Any]) -> dict[str, Any]:
    """The `requestBody` that Swagger's parameters and `consumes` amount to. Form fields remain parameters."""
    consumes = spec.get("consumes") or []
    for parameter in parameters:
        if parameter["in"] == "body":
            return parameter | {"content": dict.fromkeys(consumes or ["application/json"], parameter)}
    if not (fields := [parameter for parameter in parameters if parameter["in"] == "formData"]):
        return {}
    is_multipart = any(map(_is_file, fields)) or (MULTIPART in consumes and FORM not in consumes)
    return {"content": {MULTIPART if is_multipart else FORM: {}}}


def _locate_parameter(parameter: dict[str, Any]) -> ArgumentLocation:
    place = parameter["in"].replace("formData", "field")
    if "schema" in parameter or "content" in parameter:
        schema = _find_content(parameter)[1]
        schema |= {key: parameter[key] for key in ("description", "example") if key in parameter}
    else:
        schema = {key: value for key, value in parameter.items() if key not in _NOT_SCHEMA}
    if schema.get("type") == "file":
        schema |= {"type": "string", "format": "binary"}
    required = bool(parameter.get("required")) or place == "path"
    return ArgumentLocation(place, parameter["name"], schema, required, parameter_style(parameter))


def _is_file(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    if schema.get("type") == "file" or schema.get("format") == "binary" or "contentMediaType" in schema:
        return True
    return any(map(_is_file, [schema.get("items"), *_list_variants(schema)]))


def _list_variants(schema: dict[str, Any]) -> list[dict[str, Any]]:
    return [part for key in ("oneOf", "anyOf") for part in schema.get(key) or () if isinstance(part, dict)]


def _find_content(parent: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """The media type and schema of a body, response or parameter. JSON is preferred, then a form."""
    content = parent.get("content") or {}
    media_type = min(content, key=lambda kind: [part not in kind for part in _PREFERRED_MEDIA], default=None)
    return media_type, dict(((content[media_type] or {}) if media_type else parent).get("schema") or {})


def _locate_body_fields(schema: dict[str, Any], encodings: dict[str, Any], *, required: bool) -> list[ArgumentLocation]:
    """The fields of an object. A body without fields of its own, such as a list or a bare `oneOf`, is one argument."""
    if not _has_own_fields(schema):
        return [ArgumentLocation("body", "body", schema, required)]
    properties, needed = _collect_fields(schema)
    return [
        ArgumentLocation("field", name, part, name in needed, field_style(encodings.get(name) or {}))
        for name, part in properties.items()
        if not part.get("readOnly")
    ]


def _has_own_fields(schema: dict[str, Any]) -> bool:
    return bool(schema.get("properties")) or any(map(_has_own_fields, schema.get("allOf") or ()))


def _collect_fields(schema: dict[str, Any]) -> tuple[dict[str, Any], set[str]]:
    """An object's properties and which of them are required, with those of its `allOf`, `oneOf` and `anyOf`."""
    variants = [_collect_fields(part) for part in _list_variants(schema)]
    options: dict[str, list[Any]] = {}
    for name, part in (item for fields, _ in variants for item in fields.items()):
        if part not in options.setdefault(name, []):
            options[name].append(part)
    properties = {name: parts[0] if len(parts) == 1 else {"anyOf": parts} for name, parts in options.items()}
    needed = set(schema.get("required") or ())
    if variants:
        needed |= set.intersection(*(names for _, names in variants))
    for part in schema.get("allOf") or ():
        inherited, also_needed = _collect_fields(part)
        properties |= inherited
        needed |= also_needed
    own = {name: part if isinstance(part, dict) else {} for name, part in (schema.get("properties") or {}).items()}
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
