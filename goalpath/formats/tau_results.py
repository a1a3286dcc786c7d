"""Result files of τ²-bench, and of τ-bench before it. Each simulation is a run of its task."""

import re
from typing import Any

from goalpath.formats.logged_usage import sum_responses
from goalpath.formats.messages import convert_each, extract_text, first_value, tool_result
from goalpath.formats.openai_messages import from_openai
from goalpath.schemas.run import Message

_NOT_THE_AGENTS_FAULT = ("user_error", "infrastructure_error", "unexpected_error")
_STOP_WORD = re.compile(r"\s*###(STOP|TRANSFER|OUT-OF-SCOPE)###")


def is_simulation(value: dict[str, Any]) -> bool:
    return "task_id" in value and ("traj" in value or ("termination_reason" in value and "reward_info" in value))


def recognises(value: Any) -> bool:
    """A file of results, or one simulation as a results folder stores it."""
    return isinstance(value, dict) and (is_simulation(value) or "simulations" in value or "simulation_index" in value)


def read(results: dict[str, Any]) -> list[dict[str, Any]]:
    if is_simulation(results):
        return _convert_simulation(results)
    return convert_each(results.get("simulations") or (), _convert_simulation, "simulations", "a τ²-bench simulation")


def _convert_simulation(simulation: dict[str, Any]) -> list[dict[str, Any]]:
    task, trial = str(simulation["task_id"]), (simulation.get("trial") or 0) + 1
    raw, reason = first_value(simulation, ("messages", "traj")), simulation.get("termination_reason")
    error = f"the simulation ended with {reason}." if reason in _NOT_THE_AGENTS_FAULT else None
    if not raw:
        error = error or "the simulation has no messages. The ticks of a voice simulation are not read."
    run = {
        "id": simulation.get("id") or f"{task}-trial-{trial}",
        "case": task,
        "trial": trial,
        "error": error,
        "usage": sum_responses(map(_name_model, raw or ())),
        # The start time is left out: a task's "today" is the date in its domain's policy.
        "messages": convert_each(raw or (), _convert_message, "messages", "a τ²-bench message"),
    }
    return [run]


def _name_model(item: Any) -> Any:
    response = item.get("raw_data") if isinstance(item, dict) else None
    return item | {"model": response.get("model")} if isinstance(response, dict) else item


def _convert_message(item: dict[str, Any]) -> list[Message]:
    """In some domains the user has tools too. Those calls are not the agent's, and it does not see them."""
    if "tool_messages" in item:
        return [message for inner in item["tool_messages"] for message in _convert_message(inner)]
    if item["role"] == "tool":
        call_id, failed = first_value(item, ("tool_call_id", "id")), bool(item.get("error"))
        result = tool_result(extract_text(item["content"]), call_id, name=item.get("name"), is_error=failed)
        return [] if item.get("requestor") == "user" else [result]
    if item["role"] == "user":
        text = _STOP_WORD.sub("", item.get("content") or "")
        return [{"role": "user", "content": text}] if text else []
    return from_openai([{key: item.get(key) for key in ("role", "content", "tool_calls")}])
