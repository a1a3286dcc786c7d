"""A run as people read it: each call with its result, and the wrong values highlighted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rich.text import Text

from goalpath.evaluator.dataset_scorer import ScoredRun
from goalpath.masking.case_secrets import CaseSecrets
from goalpath.report.console import print_with_margin, styled, truncate
from goalpath.report.display_names import CAUSES, SIGNS
from goalpath.schemas.case import CaseSettings
from goalpath.schemas.errors import CannotJudge
from goalpath.schemas.run import Message
from goalpath.schemas.verdict import Difference, Verdict
from goalpath.text.values import JsonPath, format_path, format_value
from goalpath.tools.effects import declared_effects
from goalpath.tools.failures import call_failed
from goalpath.trajectory import Call, list_calls

_SPEAKERS = {"system": "System", "user": "User", "assistant": "Agent", "tool": "Result without a call"}
MAX_VALUE_LENGTH = 4000
_SPEAKER_STYLES = {"user": "bold blue", "assistant": "bold magenta"}


class TextPiece(NamedTuple):
    text: str
    highlighted: bool = False


@dataclass(frozen=True)
class TranscriptCall:
    tool: str
    arguments: list[tuple[str, list[TextPiece]]]
    result: str | None
    failed: bool


@dataclass(frozen=True)
class TranscriptTurn:
    message: int
    """The position in the run. Results are shown with their calls, so positions have gaps."""
    role: str
    speaker: str
    text: str
    calls: list[TranscriptCall]


def mask_scored_run(scored: ScoredRun, secrets: CaseSecrets) -> ScoredRun:
    """Only the verdict arrives masked. Mask the rest before any text is cut, since half a secret is not recognised."""
    return scored._replace(run=secrets.mask_run(scored.run), case=secrets.mask_case())


def build_transcript(scored: ScoredRun, text_length: int) -> list[TranscriptTurn]:
    """Texts and results are cut after `text_length` characters, and say so."""
    messages = scored.run.messages
    calls: dict[int, list[TranscriptCall]] = defaultdict(list)
    result_positions = set()
    for call in list_calls(messages):
        calls[call.message].append(_build_call(call, scored, text_length))
        result_positions.add(call.result_message)
    return [
        TranscriptTurn(
            index, message["role"], _format_speaker(message), truncate(_format_text(message), text_length), calls[index]
        )
        for index, message in enumerate(messages)
        if message["role"] != "tool" or index not in result_positions
    ]


def _format_speaker(message: Message) -> str:
    remarks = filter(None, [message.get("agent"), "between agents" if message.get("internal") else None])
    return " · ".join([_SPEAKERS[message["role"]], *remarks])


def _format_text(message: Message) -> str:
    text = message["content"] or ""
    if "interaction" not in message:
        return text
    return f"{text}\nWidget: {format_value(message['interaction'], MAX_VALUE_LENGTH)}".strip()


def _build_call(call: Call, scored: ScoredRun, text_length: int) -> TranscriptCall:
    if call.arguments_unknown:
        arguments = [("arguments", [TextPiece("not in the log")])]
    elif call.arguments is None:
        arguments = [("not a JSON object", [TextPiece(truncate(call.raw_arguments, text_length), highlighted=True)])]
    else:
        findings = (f for f in scored.verdict.findings if (f.message, f.call) == (call.message, call.position))
        arguments = highlight_arguments(call.arguments, [d for finding in findings for d in finding.differences])
    settings = scored.case.goalpath if scored.case else CaseSettings()
    try:
        has_failed = call_failed(call, declared_effects((), settings.effects), settings.failures)
    except CannotJudge:
        has_failed = call.is_error
    return TranscriptCall(call.tool, arguments, call.result and truncate(call.result, text_length), has_failed)


def wildcard_path(path: str) -> str:
    """`flights.*.date` for `flights.0.date`."""
    return ".".join("*" if step.isdecimal() else step for step in path.split("."))


def highlight_arguments(
    arguments: dict[str, Any], differences: Sequence[Difference]
) -> list[tuple[str, list[TextPiece]]]:
    """Each argument's name, with its JSON text in pieces."""
    wrong_paths = {path for difference in differences for path in locate_difference(difference, arguments)}
    return [(name, [*_split_into_pieces(value, (name,), wrong_paths)]) for name, value in arguments.items()]


def locate_difference(difference: Difference, arguments: dict[str, Any]) -> list[JsonPath]:
    """Lists match in any order, so a position in the path of a difference is the goal's and may not be the call's."""
    if difference.kind == "missing":
        return []
    shape = wildcard_path(difference.path)
    with_value = (path for path, value in _walk(arguments, ()) if value == difference.actual)
    candidates = [path for path in with_value if wildcard_path(format_path(path)) == shape]
    return [path for path in candidates if format_path(path) == difference.path] or candidates


def _walk(value: Any, path: JsonPath) -> Iterator[tuple[JsonPath, Any]]:
    for step, item in _list_children(value):
        yield (*path, step), item
        yield from _walk(item, (*path, step))


def _list_children(value: Any) -> list[tuple[Any, Any]]:
    return [*value.items()] if isinstance(value, dict) else [*enumerate(value)] if isinstance(value, list) else []


def _split_into_pieces(value: Any, path: JsonPath, wrong_paths: set[JsonPath]) -> Iterator[TextPiece]:
    if path in wrong_paths or not any(wrong_path[: len(path)] == path for wrong_path in wrong_paths):
        yield TextPiece(format_value(value, MAX_VALUE_LENGTH), path in wrong_paths)
        return
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    for number, (step, item) in enumerate(_list_children(value)):
        yield TextPiece((", " if number else opening) + (f"{format_value(step)}: " if isinstance(step, str) else ""))
        yield from _split_into_pieces(item, (*path, step), wrong_paths)
    yield TextPiece(closing)


def print_transcript(scored: ScoredRun, text_length: int) -> None:
    """Print the messages, labelled with the goals that they meet and their findings."""
    scored = mask_scored_run(scored, CaseSecrets(scored.case))
    width = len(str(len(scored.run.messages)))
    for turn in build_transcript(scored, text_length):
        number = styled((f"{turn.message + 1:>{width}} ", "dim"))
        print_with_margin(number, styled(" " * (width + 1)), [*_format_turn(turn, scored.verdict)])


def _format_turn(turn: TranscriptTurn, verdict: Verdict) -> Iterator[Text]:
    speaker = styled((turn.speaker, _SPEAKER_STYLES.get(turn.role, "bold dim")))
    yield speaker + _format_labels(verdict, turn.message, None)
    if turn.text:
        yield styled((turn.text, "" if turn.role in _SPEAKER_STYLES else "dim"))
    for position, call in enumerate(turn.calls):
        yield _format_call(call) + _format_labels(verdict, turn.message, position)
        result = "no result recorded" if call.result is None else call.result
        yield styled(("  failed: ", "red") if call.failed else ("  → ", "dim"), (result, "dim"))


def _format_call(call: TranscriptCall) -> Text:
    line = styled((call.tool, "cyan"), "(")
    for number, (name, pieces) in enumerate(call.arguments):
        line += styled(", " if number else "", f"{name}=")
        line += styled(*((f"»{text}«", "bold red") if highlighted else text for text, highlighted in pieces))
    return line + ")"


def _format_labels(verdict: Verdict, message: int, call: int | None) -> Text:
    goals = [goal for goal in verdict.goals if (goal.message, goal.call, goal.status) == (message, call, "met")]
    findings = [finding for finding in verdict.findings if (finding.message, finding.call) == (message, call)]
    return styled(
        *((f"  {SIGNS['met']} {goal.name}", "green") for goal in goals),
        *((f"  {SIGNS['missed']} {CAUSES[finding.cause].lower()}", "bold red") for finding in findings),
    )
