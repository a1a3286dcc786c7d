"""A function as a tool: its schema from type hints and docstring, and its arguments from JSON."""

import inspect
import json
import typing
from collections.abc import Callable
from contextlib import suppress
from inspect import Parameter
from typing import Annotated, Any

import docstring_parser
from pydantic import PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic.json_schema import JsonSchemaMode
from pydantic_core import PydanticSerializationError, ValidationError, to_jsonable_python

from goalpath.formats.json_refs import inline_local_refs
from goalpath.schemas.tool import Tool
from goalpath.tools.python.orchestrate_stub import get_agent_run, is_orchestrate_class

_DOCUMENTED_TYPES = {kind.__name__: kind for kind in (str, int, float, bool, list, dict)}


def describe_function(function: Callable[..., Any]) -> Tool:
    doc = docstring_parser.parse(inspect.getdoc(function) or "")
    documented = {entry.arg_name: entry for entry in doc.params}
    properties, required = {}, []
    for parameter in _parameters(function):
        if _is_context(parameter):
            continue
        entry = documented.get(parameter.name)
        hint = parameter.annotation
        if hint is Any and entry:
            hint = _DOCUMENTED_TYPES.get(entry.type_name or "", Any)
        schema = properties[parameter.name] = _schema(hint, "validation")
        notes = [note for note in getattr(hint, "__metadata__", ()) if isinstance(note, str)]
        if description := (entry and entry.description) or " ".join(notes):
            schema["description"] = " ".join(description.split())
        if parameter.default is Parameter.empty:
            required.append(parameter.name)
        else:
            with suppress(PydanticSerializationError, ValueError):
                schema["default"] = json.loads(json.dumps(to_jsonable_python(parameter.default), allow_nan=False))
    signature = inspect.signature(function)
    parameters = {"type": "object", "properties": properties, "required": required}
    is_open = any(parameter.kind is Parameter.VAR_KEYWORD for parameter in signature.parameters.values())
    result_hint = _resolve_hint(signature.return_annotation, function)
    returns = {} if is_orchestrate_class(result_hint, "ToolResult") else _schema(result_hint, "serialization")
    if doc.returns and doc.returns.description:
        returns["description"] = " ".join(doc.returns.description.split())
    return Tool(
        name=function.__name__,
        description=(doc.description or "").strip(),
        parameters=parameters if is_open else parameters | {"additionalProperties": False},
        returns=returns or None,
    )


def make_caller(function: Callable[..., Any]) -> Callable[[dict[str, Any]], Any]:
    """Calls `function` with JSON arguments, each turned into the type of its hint, such as a date or a model."""

    def call(arguments: dict[str, Any]) -> Any:
        by_position, by_name = [], dict(arguments)
        for parameter in _parameters(function):
            name = parameter.name
            if _is_context(parameter):
                by_name[name] = get_agent_run()
            elif name in arguments:
                by_name[name] = _convert_argument(arguments[name], parameter)
            elif parameter.default is not Parameter.empty:
                by_name[name] = parameter.default
            if parameter.kind is Parameter.POSITIONAL_ONLY and name in by_name:
                by_position.append(by_name.pop(name))
        return function(*by_position, **by_name)

    return call


def _parameters(function: Callable[..., Any]) -> list[Parameter]:
    """The named parameters, with their hints resolved and a `Field(...)` default moved into the hint."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            hint, default = _resolve_hint(parameter.annotation, function), parameter.default
            if isinstance(default, FieldInfo):
                hint = Annotated[hint, FieldInfo(description=default.description), *default.metadata]
                default = Parameter.empty if default.is_required() else default.get_default(call_default_factory=True)
            parameters.append(parameter.replace(annotation=hint, default=default))
    return parameters


def _is_context(parameter: Parameter) -> bool:
    """Whether Orchestrate, not the model, supplies this argument."""
    hints = (parameter.annotation, *typing.get_args(parameter.annotation))
    return any(is_orchestrate_class(hint, "AgentRun") for hint in hints)


def _resolve_hint(hint: Any, function: Callable[..., Any]) -> Any:
    """Hints are resolved one by one, so that a name imported only for type checkers costs no more than its own."""

    def holder() -> None: ...

    holder.__annotations__ = {} if hint is Parameter.empty else {"hint": hint}
    names = getattr(inspect.unwrap(function), "__globals__", {})
    try:
        return typing.get_type_hints(holder, names, include_extras=True).get("hint", Any)
    except (NameError, AttributeError, SyntaxError, TypeError):
        return Any


def _schema(hint: Any, mode: JsonSchemaMode) -> dict[str, Any]:
    try:
        return dict(without_titles(inline_local_refs(TypeAdapter(hint).json_schema(mode=mode))))
    except PydanticUserError:
        # Before Python 3.12, pydantic refuses the standard library's TypedDict.
        if typing.is_typeddict(hint):
            fields = {name: _schema(field, mode) for name, field in typing.get_type_hints(hint).items()}
            return {"type": "object", "properties": fields, "required": sorted(hint.__required_keys__)}
        if typing.get_origin(hint) is list:
            return {"type": "array", "items": _schema(typing.get_args(hint)[0], mode)}
        return {}


def _convert_argument(value: Any, parameter: Parameter) -> Any:
    if value is None and parameter.default is None:
        return None
    try:
        return TypeAdapter(parameter.annotation).validate_python(value)
    except PydanticUserError:
        return value
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, (parameter.name, *fault['loc'])))}: {fault['msg']}") from None


def without_titles(schema: Any) -> Any:
    """`schema` without the titles that pydantic makes up from names, which only lengthen a prompt."""
    if isinstance(schema, list):
        return [without_titles(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if key != "title" or not isinstance(value, str)}
    return {key: value if key == "default" else without_titles(value) for key, value in kept.items()}
