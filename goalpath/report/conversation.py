"""A run's transcript in the terminal."""

from collections.abc import Iterator

from rich.text import Text

from goalpath.evaluator.batch import Scored
from goalpath.report.console import styled
from goalpath.report.graph import print_beside
from goalpath.report.transcript import ShownCall, Turn, transcript_of
from goalpath.report.words import CAUSES, SIGNS
from goalpath.schemas.verdict import Verdict

_SPEAKER_STYLES = {"user": "bold blue", "assistant": "bold magenta"}


def print_conversation(scored: Scored, text_length: int) -> None:
    """Print the messages, labelled with the goals that they meet and the faults found in them."""
    width = len(str(len(scored.run.messages)))
    for turn in transcript_of(scored, text_length):
        number = styled((f"{turn.message + 1:>{width}} ", "dim"))
        print_beside(number, styled(" " * (width + 1)), [*_lines(turn, scored.verdict)])


def _lines(turn: Turn, verdict: Verdict) -> Iterator[Text]:
    yield styled((turn.speaker, _SPEAKER_STYLES.get(turn.role, "bold dim"))) + _labels(verdict, turn.message, None)
    if turn.text:
        yield styled((turn.text, "" if turn.role in _SPEAKER_STYLES else "dim"))
    for position, call in enumerate(turn.calls):
        yield _signature(call) + _labels(verdict, turn.message, position)
        result = "no result recorded" if call.result is None else call.result
        yield styled(("  failed: ", "red") if call.failed else ("  → ", "dim"), (result, "dim"))


def _signature(call: ShownCall) -> Text:
    line = styled((call.tool, "cyan"), "(")
    for number, (name, pieces) in enumerate(call.arguments):
        line += styled(", " if number else "", f"{name}=")
        line += styled(*((f"»{text}«", "bold red") if marked else text for text, marked in pieces))
    return line + ")"


def _labels(verdict: Verdict, message: int, call: int | None) -> Text:
    goals = [goal for goal in verdict.goals if (goal.message, goal.call, goal.status) == (message, call, "met")]
    findings = [finding for finding in verdict.findings if (finding.message, finding.call) == (message, call)]
    return styled(
        *((f"  {SIGNS['met']} {goal.name}", "green") for goal in goals),
        *((f"  {SIGNS['missed']} {CAUSES[finding.cause].lower()}", "bold red") for finding in findings),
    )
