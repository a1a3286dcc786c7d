"""Visiting every text of a message, a JSON value or a model, with the kind of secret that its key announces."""

import json
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass, replace
from typing import Any

import pydantic_core
from pydantic import BaseModel

from goalpath.masking.secret_names import SecretNameKind, classify_secret_name, is_distinctive
from goalpath.schemas.run import Message

Change = Callable[[str, SecretNameKind | None], str]

PLAIN_MESSAGE_KEYS = frozenset(Message.__annotations__) - {"interaction"}
# goalpath's own fields that name things. A password that happens to equal a tool's name must not rename the tool.
_NAMING_FIELDS = frozenset(
    "type name tool_name tool goal goals after cause status verdict kind path arg_matching effects case id secrets "
    "case_hashes started_at".split()
)
# The same in plain JSON: each key, with a second key that shows the object to be a message, a call, a goal or a case.
_NAMING_KEYS = {
    "role": "content",
    "tool_call_id": "role",
    "type": "function",
    "tool_name": "args",
    "arg_matching": "tool_name",
    "goals": "goal_details",
}
# In {"password": {"value": "..."}}, the outer key says that the text is a secret.
_KEYS_THAT_INHERIT_SECRECY = frozenset(("value", "default", "one_of", "old", "new", "current"))


def join_texts(messages: Iterable[Message]) -> str:
    """All that the messages contain, for a quick search."""
    texts = []
    for message in messages:
        texts.append(message["content"] or "")
        if len(message) > 2:
            if "tool_calls" in message:
                texts += [call["function"]["arguments"] for call in message["tool_calls"]]
            if not PLAIN_MESSAGE_KEYS.issuperset(message):
                texts.append(repr({key: value for key, value in message.items() if key not in PLAIN_MESSAGE_KEYS}))
    return "\n".join(texts)


def map_texts(data: Any, change: Change, is_relevant: Callable[[str], bool], kind: SecretNameKind | None = None) -> Any:
    """`data` with `change` applied to each text and number, in nested JSON too. Unchanged parts are not copied."""
    if isinstance(data, str):
        return _map_text(data, change, is_relevant, kind) if kind or is_relevant(data) else data
    if type(data) in (int, float):
        digits = str(data).removesuffix(".0")  # Gemini's clients make every number a float.
        is_candidate = len(digits) >= 4 and (kind or is_relevant(digits))
        return data if not is_candidate or (changed := change(digits, kind)) == digits else changed
    if isinstance(data, dict):
        return _map_dict(data, change, is_relevant, kind)
    if type(data) in (list, tuple):
        items = [map_texts(item, change, is_relevant, kind) for item in data]
        return data if all(new is old for new, old in zip(items, data, strict=True)) else type(data)(items)
    if isinstance(data, BaseModel):
        changes = _map_fields(data, change, is_relevant, kind)
        return data.model_copy(update=changes) if changes else data
    if is_dataclass(data) and not isinstance(data, type):
        pairs = ((field.name, getattr(data, field.name)) for field in fields(data) if field.init)
        changes = _map_fields(pairs, change, is_relevant, kind)
        return replace(data, **changes) if changes else data
    return data


def _map_text(text: str, change: Change, is_relevant: Callable[[str], bool], kind: SecretNameKind | None) -> str:
    """JSON is parsed first, since its escapes hide values and it has to stay JSON."""
    if text.lstrip().startswith(("{", "[", '"')):
        try:
            value = pydantic_core.from_json(text)
        except (ValueError, TypeError):
            pass
        else:
            changed = map_texts(value, change, is_relevant, kind)
            return text if changed is value else json.dumps(changed, ensure_ascii=False)
    return text if (changed := change(text, kind)) == text else changed


def _map_dict(
    data: dict[Any, Any], change: Change, is_relevant: Callable[[str], bool], kind: SecretNameKind | None
) -> Any:
    name = data.get("name", data.get("key"))
    is_pair = isinstance(name, str) and "value" in data  # {"name": "DB_PASSWORD", "value": ...}
    inherited = classify_secret_name(name) if is_pair else kind
    names_tool = "arguments" in data or "tool_call_id" in data
    result, is_changed = {}, False
    for key, item in data.items():
        new_key, new_item = key, item
        if not (key in _NAMING_KEYS and _NAMING_KEYS[key] in data) and not (names_tool and key == "name"):
            secret_kind = inherited if key in _KEYS_THAT_INHERIT_SECRECY else _classify_key(key, data, kind)
            new_item = map_texts(item, change, is_relevant, secret_kind)
            if isinstance(key, str) and is_distinctive(key):
                new_key = map_texts(key, change, is_relevant)
        result[new_key] = new_item
        is_changed |= new_key is not key or new_item is not item
    return result if is_changed else data


def _classify_key(key: Any, data: dict[Any, Any], outer: SecretNameKind | None) -> SecretNameKind | None:
    """What `key` says about its value, given the keys beside it and the kind of secret that the whole object is."""
    own = classify_secret_name(key) if isinstance(key, str) else None
    if outer is SecretNameKind.PUBLIC and own in (
        SecretNameKind.TOKEN,
        SecretNameKind.KEY,
    ):  # {"paging": {"token": ...}}
        return outer
    if own is None and outer in (SecretNameKind.PASSWORD, SecretNameKind.CREDENTIAL):  # {"secrets": {"db": ...}}
        return None if str(key).lower().endswith("id") else SecretNameKind.KEY
    return None if own is SecretNameKind.PIN and "city" in data else own  # An Indian postal code.


def _map_fields(
    pairs: Iterable[tuple[str, Any]], change: Change, is_relevant: Callable[[str], bool], kind: SecretNameKind | None
) -> dict[str, Any]:
    changes = {}
    for name, item in pairs:
        if item and name not in _NAMING_FIELDS:
            changed = map_texts(
                item, change, is_relevant, kind if name in _KEYS_THAT_INHERIT_SECRECY else classify_secret_name(name)
            )
            if changed is not item:
                changes[name] = changed
    return changes
