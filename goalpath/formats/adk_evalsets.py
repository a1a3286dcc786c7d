"""Google ADK evalsets, whose keys come in snake_case or camelCase. Each of their cases is a recorded conversation.

Before ADK 1.0, a test file was a list of turns, and an evalset a list of `{"name": ..., "data": TURNS}`.
"""

from typing import Any

from pydantic.alias_generators import to_camel

from goalpath.formats.gemini import from_contents
from goalpath.formats.messages import (
    MALFORMED,
    assistant_messages,
    convert_each,
    extract_text,
    mark_sub_agents,
    tool_call,
    tool_result,
)
from goalpath.formats.timestamps import to_iso_time
from goalpath.schemas.run import Message


def recognises(value: Any) -> bool:
    if isinstance(value, dict):
        return isinstance(_get(value, "eval_cases"), list) or _are_older_turns(value.get("data"))
    return _are_older_turns(value)


def read(evalset: Any) -> list[dict[str, Any]]:
    """The fields of a run for each case. Raises `ValueError` for one that cannot be read."""
    if isinstance(evalset, list) or "data" in evalset:
        name, turns = (None, evalset) if isinstance(evalset, list) else (evalset.get("name"), evalset["data"])
        return [{"id": name, "messages": convert_each(turns, _convert_older_turn, "turns", "a turn of an ADK test")}]
    runs = []
    for index, case in enumerate(_get(evalset, "eval_cases")):
        try:
            turns = case["conversation"]
            messages = mark_sub_agents([message for turn in turns for message in _convert_turn(turn)])
            started_at = to_iso_time(_get(turns[0], "creation_timestamp"))
        except (*MALFORMED, OverflowError):
            raise ValueError(
                f"eval_cases[{index}] contains no recorded conversation that goalpath can read. Correct or remove it"
            ) from None
        runs.append({"id": _get(case, "eval_id"), "started_at": started_at, "messages": messages})
    return runs


def _are_older_turns(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and "query" in first and ("expected_tool_use" in first or "reference" in first)


def _convert_older_turn(turn: dict[str, Any]) -> list[Message]:
    messages: list[Message] = [{"role": "user", "content": turn["query"]}]
    for use in turn.get("expected_tool_use") or ():
        messages += assistant_messages(None, [tool_call(use["tool_name"], use.get("tool_input"))])
        if "mock_tool_output" in use:
            messages.append(tool_result(extract_text(use["mock_tool_output"]), None, name=use["tool_name"]))
    for said in turn.get("expected_intermediate_agent_responses") or ():
        messages.append({"role": "assistant", "content": said["text"], "agent": said["author"], "internal": True})
    return messages + assistant_messages(turn.get("reference"))


def _get(fields: dict[str, Any], key: str) -> Any:
    return fields.get(key) or fields.get(to_camel(key))


def _convert_turn(turn: dict[str, Any]) -> list[Message]:
    steps = _get(turn, "intermediate_data") or {}
    messages = from_contents(_get(turn, "user_content"))
    for event in _get(steps, "invocation_events") or ():
        messages += _convert_authored(event["author"], event.get("content"))
    # This older form does not say which calls were sent together, only in which order.
    results = list(_get(steps, "tool_responses") or ())
    for call in _get(steps, "tool_uses") or ():
        messages += from_contents({"role": "model", "parts": [{"function_call": call}]})
        matching = [found for found in results if found.get("name") == call["name"]]
        if matching := [found for found in matching if found.get("id") == call.get("id")] or matching:
            results.remove(matching[0])
            messages += from_contents({"parts": [{"function_response": matching[0]}]})
    for author, parts in _get(steps, "intermediate_responses") or ():
        messages += [
            message | {"internal": True} for message in _convert_authored(author, {"role": "model", "parts": parts})
        ]
    final = _get(turn, "final_response")
    return messages + (from_contents(final | {"role": "model"}) if final else [])


def _convert_authored(author: str, content: Any) -> list[Message]:
    return [message if author == "user" else message | {"agent": author} for message in from_contents(content)]
