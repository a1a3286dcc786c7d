"""A run as people read it: each call with its result, and the values at fault marked."""

from collections import defaultdict
from dataclasses import dataclass

from goalpath.evaluator.batch import Scored
from goalpath.report.marking import VALUE_WIDTH, Piece, marked_arguments
from goalpath.report.words import clipped
from goalpath.schemas.case import FailureRules
from goalpath.schemas.errors import CannotJudge
from goalpath.schemas.run import Message
from goalpath.text.values import format_value
from goalpath.tools.failures import failed
from goalpath.trajectory import Call, timeline

_SPEAKERS = {"system": "System", "user": "User", "assistant": "Agent", "tool": "Result without a call"}


@dataclass(frozen=True)
class ShownCall:
    tool: str
    arguments: list[tuple[str, list[Piece]]]
    result: str | None
    failed: bool


@dataclass(frozen=True)
class Turn:
    message: int
    """The position in the run. Results stand with their calls, so positions have gaps."""
    role: str
    speaker: str
    text: str
    calls: list[ShownCall]


def transcript_of(scored: Scored, text_length: int) -> list[Turn]:
    """Texts and results are cut after `text_length` characters, and say so."""
    messages = scored.run.messages
    calls: dict[int, list[ShownCall]] = defaultdict(list)
    answers = set()
    for event in timeline(messages):
        if isinstance(event, Call):
            calls[event.message].append(_shown_call(event, scored, text_length))
            answers.add(event.result_message)
    return [
        Turn(index, message["role"], _speaker(message), clipped(_text(message), text_length), calls[index])
        for index, message in enumerate(messages)
        if message["role"] != "tool" or index not in answers
    ]


def _speaker(message: Message) -> str:
    remarks = filter(None, [message.get("agent"), "between agents" if message.get("internal") else None])
    return " · ".join([_SPEAKERS[message["role"]], *remarks])


def _text(message: Message) -> str:
    text = message["content"] or ""
    return (
        f"{text}\nWidget: {format_value(message['interaction'], VALUE_WIDTH)}".strip()
        if "interaction" in message
        else text
    )


def _shown_call(call: Call, scored: Scored, text_length: int) -> ShownCall:
    if call.arguments_unknown:
        arguments = [("arguments", [Piece("not in the log")])]
    elif call.arguments is None:
        arguments = [("not a JSON object", [Piece(clipped(call.raw_arguments, text_length), marked=True)])]
    else:
        findings = (f for f in scored.verdict.findings if (f.message, f.call) == (call.message, call.position))
        arguments = marked_arguments(call.arguments, [d for finding in findings for d in finding.differences])
    rules = scored.case.goalpath.failures if scored.case else FailureRules()
    try:
        has_failed = failed(call.result, is_error=call.is_error, rules=rules)
    except CannotJudge:
        has_failed = call.is_error
    return ShownCall(call.tool, arguments, call.result and clipped(call.result, text_length), has_failed)
