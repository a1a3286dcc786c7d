"""Parsing JSON, with errors that give the place and the remedy, and hashing it."""

import hashlib
import json
from typing import Any

import pydantic_core

from goalpath.schemas.errors import InputError
from goalpath.text.encoding import decode

MAX_NESTING = 100


def parse_json(text: str | bytes, where: str) -> Any:
    """The value of a JSON text, or an `InputError` that starts with `where` and gives the line and column."""
    try:
        return pydantic_core.from_json(text, cache_strings="keys")
    except (ValueError, TypeError):
        # The standard parser is slower, but reads half an emoji, as cut-off logs contain, and has clearer errors.
        return _parse_with_standard_library(decode(text, where) if isinstance(text, bytes) else text, where)


def parse_edited_json(text: str, where: str) -> Any:
    """As `parse_json`, for a file that people edit: a duplicate key is refused."""
    return _parse_with_standard_library(text, where, object_pairs_hook=_refuse_duplicate_keys)


def _parse_with_standard_library(text: str, where: str, **hooks: Any) -> Any:
    if not text.strip():
        raise InputError(f"{where}: is empty. Fill it or remove it.")
    try:
        return _replace_surrogates(json.loads(text, **hooks), MAX_NESTING)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}" if "\n" in text.strip() else f"column {error.colno}"
        raise InputError(f"{where}: is not valid JSON at {place} ({error.msg}). Correct it there.") from None
    except RecursionError:
        raise InputError(f"{where}: is nested more than {MAX_NESTING} levels deep. Flatten it.") from None
    except ValueError as error:
        raise InputError(f"{where}: {str(error).split(';')[0]}. Correct it.") from None


def _replace_surrogates(value: Any, levels: int) -> Any:
    """Replace each lone surrogate, which no file or terminal can take, by U+FFFD, at most `levels` deep."""
    if levels < 0:
        raise RecursionError
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, list):
        return [_replace_surrogates(item, levels - 1) for item in value]
    if isinstance(value, dict):
        return {_replace_surrogates(key, levels): _replace_surrogates(item, levels - 1) for key, item in value.items()}
    return value


def _refuse_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"duplicate key {key!r} in one object, so one of its values would be lost")
        result[key] = value
    return result


def digest(value: Any) -> str:
    """Hash a JSON value, ignoring the order of its keys. Digests are stored, so the formula never changes."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
