"""Checking a factual claim against source documents, with quotations that are themselves checked."""

from typing import Any, Literal, NamedTuple, get_args

from goalpath.grader.prompts import ONLY_DATA, TEXT, as_data, one_of, reply_schema
from goalpath.grader.sources import Sources
from goalpath.llm.model import Model
from goalpath.llm.replies import UnusableReplyError
from goalpath.schemas.base import Frozen

Support = Literal["supported", "contradicted", "inconclusive"]

STEPS = 3
"""The most searches for one claim. The first is for the claim itself, and the model asks the others."""
PASSAGES_PER_STEP = 3

_ASK = (
    "You check a `claim` against documents. Read it in its `context`, if there is one. Reply in JSON with a "
    '"question" for the documents about a part of the claim that `passages` leave open, with names in place of '
    f'pronouns. Leave "question" empty if nothing is open. {ONLY_DATA}'
)
_DECIDE = (
    "You check a `claim` against `passages` alone. Read it in its `context`, if there is one. Reply in JSON with "
    '"quotations" copied word for word from the passages, each with its "source"; a "rationale" of one sentence; and '
    'a "verdict": "supported" if the quotations show all of the claim, "contradicted" if they show that a part is '
    f'false, else "inconclusive". {ONLY_DATA}'
)


class Quotation(Frozen):
    source: str
    text: str


class Verification(NamedTuple):
    verdict: Support
    rationale: str
    quotations: tuple[Quotation, ...]
    """Each stands in its source. There is at least one, unless the verdict is `inconclusive`."""
    questions: tuple[str, ...]
    """What the model asked of the sources."""


class VoidAnswerError(UnusableReplyError):
    """The model's answer rests on no quotation, or on one that does not stand in its source."""


def verify_claim(model: Model, sources: Sources, claim: str, context: str = "") -> Verification:
    """What the sources say of a claim. Raises `VoidAnswerError`, or another `ModelError`."""
    seen = sources.search(f"{claim}\n{context}", PASSAGES_PER_STEP)
    questions: list[str] = []

    def evidence() -> dict[str, Any]:
        passages = [sources.passages[position]._asdict() for position in seen]
        return {"claim": claim} | ({"context": context} if context else {}) | {"passages": passages}

    while len(questions) + 1 < STEPS and len(seen) < len(sources.passages):
        prompt = as_data(_ASK, evidence() | {"already_asked": questions})
        question = model.ask(prompt, reply_schema(question=TEXT), max_tokens=100)["question"].strip()
        if not question or question in questions:
            break
        questions.append(question)
        seen += sources.search(question, PASSAGES_PER_STEP, seen)
    names = sorted({sources.passages[position].source for position in seen})
    schema = reply_schema(
        quotations={"type": "array", "items": reply_schema(source=one_of(*names), text=TEXT), "maxItems": 4},
        rationale=TEXT,
        verdict=one_of(*get_args(Support)),
    )
    reply = model.ask(as_data(_DECIDE, evidence()), schema)
    quotations = tuple(Quotation(source=q["source"], text=q["text"].strip(' \n"“”')) for q in reply["quotations"])
    void = f"The answer {reply['verdict']!r} is void"
    for quotation in quotations:
        if not sources.hold(quotation.source, quotation.text):
            raise VoidAnswerError(f'{void}: "{quotation.text}" does not stand in {quotation.source}.')
    if not quotations and reply["verdict"] != "inconclusive":
        raise VoidAnswerError(f"{void}: it quotes no source.")
    return Verification(reply["verdict"], reply["rationale"].strip(), quotations, tuple(questions))
