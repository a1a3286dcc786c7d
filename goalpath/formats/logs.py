"""Telling the format of a logged conversation by its content."""

from typing import Any

from goalpath.formats import orchestrate_messages
from goalpath.formats.openai_messages import to_messages
from goalpath.schemas.run import Message

_DATE_KEYS = ("started_at", "date", "timestamp", "created_at")


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value


def runs_in(value: Any) -> list[dict[str, Any]]:
    """The fields of each run in a JSON value. Raises `ValueError` with the place and the remedy."""
    if isinstance(value, dict) and isinstance(value.get("messages"), list):
        return [_run(value)]
    if isinstance(value, list) and value:
        if is_message(value[0]):
            return [{"messages": _messages(value)}]
        return [run for item in value for run in runs_in(item)]
    raise ValueError('is not a run. A run is {"id": ..., "case": ..., "messages": [...]}, or a list of messages')


def _run(value: dict[str, Any]) -> dict[str, Any]:
    run: dict[str, Any] = value | {"messages": _messages(value["messages"])}
    for key in ("id", "case"):
        if type(run.get(key)) is int:
            run[key] = str(run[key])
    for key in _DATE_KEYS:
        if isinstance(run.get(key), str) and run[key][:4].isdigit() and run[key][4:5] == "-":
            run.setdefault("started_at", run[key])
    return run


def _messages(raw: list[Any]) -> list[Message]:
    if orchestrate_messages.recognises(raw):
        return orchestrate_messages.from_orchestrate(raw)
    return to_messages(raw)
