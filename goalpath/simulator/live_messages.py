"""The messages of a live conversation: reading them from Python objects, and printing them for a person."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from goalpath.formats.langchain_messages import from_langchain
from goalpath.formats.logs import convert_log
from goalpath.masking.masker import mask, masker_for
from goalpath.schemas.case import Case
from goalpath.schemas.errors import describe_faults
from goalpath.schemas.run import Message, Run
from goalpath.schemas.verdict import Verdict
from goalpath.text.values import clip, format_value, parse
from goalpath.tools.failures import result_failed

_MAX_RESULT_LENGTH = 300
_MAX_WIDGET_LENGTH = 1000


class TranscriptLine(NamedTuple):
    kind: Literal["user", "agent", "call", "result", "failed"]
    text: str


def from_python_objects(value: Any) -> list[Message]:
    """Convert a message, a list of them or a state that contains one. Each is a dictionary or an SDK's object.

    Raises `ValueError` for anything else.
    """
    if isinstance(value, dict) and "messages" in value:
        value = value["messages"]
    items = list(value) if isinstance(value, list | tuple) else [value]
    if invalid := [item for item in items if not isinstance(item, dict | BaseModel)]:
        raise ValueError(f"{mask(repr(invalid[0])):.60} is not a message")
    if any(hasattr(item, "lc_attributes") for item in items):
        return from_langchain(items)
    try:
        dictionaries = [item if isinstance(item, dict) else item.model_dump(exclude_none=True) for item in items]
        # Go through plain JSON, so that nothing is accepted that could not be saved.
        return Run(**convert_log({"messages": to_jsonable_python(dictionaries, fallback=str)})[0]).messages
    except ValidationError as error:
        raise ValueError(describe_faults(error)[0].rstrip(".")) from None


def get_visible_text(message: Message) -> str:
    """Return what the user wrote or was shown in a message."""
    if message["role"] not in ("user", "assistant") or message.get("internal"):
        return ""
    widget = format_value(message["interaction"], _MAX_WIDGET_LENGTH) if "interaction" in message else None
    return "\n".join(filter(None, (message["content"], widget))).strip()


def format_message(message: Message) -> Iterator[TranscriptLine]:
    """Yield one line for the message's text or result, and one for each of its calls."""
    if message["role"] == "tool":
        text = clip(" ".join((message["content"] or "").split()), _MAX_RESULT_LENGTH)
        yield TranscriptLine("failed" if result_failed(message) else "result", text)
    elif text := get_visible_text(message):
        yield TranscriptLine("user" if message["role"] == "user" else "agent", text)
    for call in message.get("tool_calls", ()):
        arguments = parse(call["function"]["arguments"])
        if isinstance(arguments, dict):
            arguments = ", ".join(f"{key}={format_value(value)}" for key, value in arguments.items())
        yield TranscriptLine("call", f"{call['function']['name']}({arguments})")


def format_test_failure(verdict: Verdict, run: Run, case: Case) -> str:
    """List the reasons of a run that did not pass, then its messages under the numbers that the reasons use."""
    masker = masker_for(run, case)
    verdict, run = masker.mask(verdict), masker.mask(run)
    lines = [f"{verdict.case} {'failed' if verdict.verdict == 'fail' else 'could not be judged'}:"]
    lines += [*(f"  {reason}" for reason in verdict.reasons), ""]
    for number, message in enumerate(run.messages, 1):
        for kind, text in format_message(message):
            prefix = f"{number:>3} {kind:<7}"
            lines.append(prefix + text.replace("\n", "\n" + " " * len(prefix)))
    return "\n".join(lines).rstrip()
