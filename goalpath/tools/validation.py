"""Checking arguments against a tool's schema."""

import re
from collections.abc import Iterator
from typing import Any

import pydantic
import regex
from jsonschema import Draft7Validator, Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import UnknownType, best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from goalpath.schemas.errors import describe_faults
from goalpath.schemas.matcher import Pattern
from goalpath.schemas.tool import Tool

PATTERN_TIMEOUT = 1.0

_PATTERN = pydantic.TypeAdapter(Pattern)
_FORMATS = FormatChecker(["date", "email", "uuid"])


def argument_faults(tool: Tool, arguments: Any, *, partial: bool = False) -> list[str]:
    """One line for each way in which `arguments` break the tool's schema, starting with the argument's path.

    A schema that cannot be applied is an error too: the arguments were not shown to fit. No `$ref` is ever fetched.
    `partial` arguments may lack required keys, as those of a goal do.
    """
    is_older = "draft-0" in str(tool.parameters.get("$schema"))
    keywords = {"pattern": _pattern} | ({"required": lambda *_: ()} if partial else {})
    checker = validators.extend(Draft7Validator if is_older else Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
    try:
        schema = _without_slow_patterns(tool.parameters, set(_keys(arguments)))
        errors = checker(schema, registry=Registry(), format_checker=_FORMATS).iter_errors(arguments)
        return list(dict.fromkeys(_describe_error(best_match([error])) for error in errors))
    except TimeoutError:
        return [f"a pattern in the schema of {tool.name} took more than {PATTERN_TIMEOUT:g} s. Simplify it."]
    except Unresolvable as error:
        return [f"the schema of {tool.name} refers to {error.ref!r}, which it does not contain. Copy that into it."]
    except UnknownType as error:
        return [f"the schema of {tool.name} has the type {error.type!r}, which JSON Schema lacks. Correct it."]
    except pydantic.ValidationError as error:
        return [f"the schema of {tool.name}: {fault}" for fault in describe_faults(error)]
    except (ArithmeticError, AttributeError, RecursionError, TypeError, ValueError) as error:
        return [f"the schema of {tool.name} is not valid JSON Schema ({error}). Correct it."]


def _describe_error(error: ValidationError) -> str:
    message = error.message if len(error.message) <= 300 else f"{error.message[:150]} … {error.message[-150:]}"
    path = ".".join(map(str, error.absolute_path))
    return f"{path}: {message}" if path else message


def _matches(pattern: str, text: str) -> bool:
    return regex.search(_PATTERN.validate_python(pattern), text, timeout=PATTERN_TIMEOUT) is not None


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _keys(item)


def _without_slow_patterns(schema: Any, keys: set[str]) -> Any:
    """`schema` without the two things that would bring jsonschema back to `re`, which has no time limit.

    `$schema` switches to a stock validator. Each pattern of `patternProperties` gives way to the keys that it matches.
    """
    if isinstance(schema, list):
        return [_without_slow_patterns(item, keys) for item in schema]
    if not isinstance(schema, dict):
        return schema
    safe = {key: _without_slow_patterns(value, keys) for key, value in schema.items() if key != "$schema"}
    if isinstance(patterns := safe.get("patternProperties"), dict):
        rules = {key: [rule for pattern, rule in patterns.items() if _matches(pattern, key)] for key in keys}
        safe["patternProperties"] = {rf"\A{re.escape(key)}\Z": {"allOf": rules[key]} for key in keys if rules[key]}
    return safe
