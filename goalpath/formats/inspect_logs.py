"""Logs of Inspect (`inspect-ai`). Each epoch of each sample is a run."""

from collections.abc import Iterator
from typing import Any

from goalpath.formats.logged_usage import read_counts
from goalpath.formats.messages import convert_each, extract_text, tool_call, tool_result
from goalpath.formats.part_messages import from_parts
from goalpath.schemas.run import Message
from goalpath.schemas.usage import ModelUsage, sum_by_model


def is_sample(value: dict[str, Any]) -> bool:
    return "epoch" in value and "target" in value and "input" in value and "messages" in value


def recognises(value: Any) -> bool:
    """A whole log, or one sample as an `.eval` archive stores it."""
    return isinstance(value, dict) and (is_sample(value) or (isinstance(value.get("eval"), dict) and "status" in value))


def read(log: dict[str, Any]) -> list[dict[str, Any]]:
    if is_sample(log):
        return _convert_sample(log)
    if not log.get("samples"):
        raise ValueError("is an Inspect log without samples. Run the task without --no-log-samples")
    return convert_each(log["samples"], _convert_sample, "samples", "an Inspect sample")


def _convert_sample(sample: dict[str, Any]) -> list[dict[str, Any]]:
    name, epoch = str(sample["id"]), sample.get("epoch", 1)
    messages = convert_each(sample["messages"], _convert_message, "messages", "an Inspect message")
    attachments = sample.get("attachments") or {}
    for message in messages:
        if (text := message["content"] or "").startswith("attachment://"):
            message["content"] = attachments[text.removeprefix("attachment://")]
    run = {
        "id": name if epoch == 1 else f"{name}-epoch-{epoch}",
        "case": name,
        "trial": epoch,
        "started_at": sample.get("started_at"),
        "error": (sample.get("error") or {}).get("message"),
        "usage": sum_by_model(filter(None, _list_usage(sample))),
        "messages": messages,
    }
    return [run]


def _list_usage(sample: dict[str, Any]) -> Iterator[ModelUsage | None]:
    """Of the requests whose answers are among the messages. The sample's own totals include its scorers."""
    spoken = {message.get("id") for message in sample["messages"]} - {None}
    for event in sample.get("events") or ():
        output = event.get("output") if event.get("event") == "model" else None
        if output and any(choice["message"].get("id") in spoken for choice in output.get("choices") or ()):
            counts = output.get("usage") or {}
            yield read_counts(counts, event.get("model"), seconds=output.get("time"), cost=counts.get("total_cost"))


def _convert_message(item: dict[str, Any]) -> list[Message]:
    content = item["content"]
    if isinstance(content, list):  # A `tool_use` part is a tool that the provider ran.
        content = [part for part in content if part["type"] != "tool_use"]
    if item["role"] == "tool":
        error = item.get("error") or item.get("tool_error")
        text = (error["message"] if isinstance(error, dict) else error) or extract_text(content or None)
        return [tool_result(text, item.get("tool_call_id"), name=item.get("function"), is_error=bool(error))]
    calls = [tool_call(call["function"], call["arguments"], call["id"]) for call in item.get("tool_calls") or ()]
    return from_parts([{"role": item["role"], "content": content, "tool_calls": calls}])
