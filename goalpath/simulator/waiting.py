"""Whether a chat stopped too early to be judged: the agent has done nothing wrong, and waits for an answer."""

import re
from collections.abc import Sequence

from goalpath.evaluator.scoring import score_run
from goalpath.schemas.case import Case
from goalpath.schemas.run import Message, Run
from goalpath.schemas.tool import Tool

_SENTENCE_END = re.compile(r"(?<=[.!?])[\"'*)]*\s+|(?<=[。！？])|\n+")
_REQUEST = re.compile(
    r"""[?？؟](?!\w+=) | \b(?:
        (?:please|kindly)\ (?:\w+\ )?(?:provide|tell|give|confirm|share|send|enter|specify|state|choose|select|pick
            |reply|type|clarify|upload|say|verify|supply|indicate)
      | (?:i|we)(?:'ll|\ will|\ would|'d)?\ (?:\w+\ )?(?:need|require)\ (?:your|you\ to|to\ know|the|an?|some)
      | let\ me\ know | ^\W*(?:tell\ me|give\ me|provide|enter|confirm|reply)
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_COURTESY = re.compile(
    r"\b(?:anything|something|what|how) else\b|\b(?:other|further|more|additional|any) (?:questions?|help|assistance)\b"
    r"|\bif you (?:need|have)\b|\b(?:help|assist you) further\b|\bdoes (?:that|this) help\b",
    re.IGNORECASE,
)


def open_question(case: Case, run: Run, tools: Sequence[Tool]) -> str | None:
    """What the agent asked last, if goals remain and none of its calls was wrong."""
    question = question_in(run.messages)
    if question is None:
        return None
    findings = score_run(case, run, tools=tools).findings
    return question if findings and all(finding.call is None for finding in findings) else None


def question_in(messages: Sequence[Message]) -> str | None:
    """The question or request with which the agent ended its turn. "Anything else?" is none."""
    for message in reversed(messages):
        if message.get("internal") or message["role"] == "system":
            continue
        if message["role"] != "assistant":
            return None
        text = message["content"] or ""
        if "interaction" in message:
            return text or "a widget"
        for sentence in reversed(_SENTENCE_END.split(text.replace("’", "'"))):
            if _REQUEST.search(sentence) and not _COURTESY.search(sentence):
                return sentence.strip()
    return None
