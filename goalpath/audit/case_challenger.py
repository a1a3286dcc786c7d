"""Ask a model whether a case is right under the policy, and what it makes of the challenges from runs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from goalpath.audit.case_runs import CaseRuns, digest_runs
from goalpath.audit.challenges import ChallengeBatch, EvidenceLevel, Proposal, rank, with_dissent
from goalpath.audit.evidence import find_policy, fit_transcripts
from goalpath.audit.model_edits import EDIT_INSTRUCTIONS, EDIT_SCHEMA, apply_edits
from goalpath.grader.fact_check import contains_quotation
from goalpath.llm.model import Model
from goalpath.llm.prompts import DATA_ONLY, TEXT_SCHEMA, build_prompt, enum_schema, object_schema
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.text.json_text import digest
from goalpath.versions.diffs import describe_case, describe_case_change
from goalpath.versions.entries import Challenge, Evidence

TRANSCRIPT_BUDGET = 120_000
"""Characters of transcript in one request, which is about 30,000 tokens."""
_MAX_RUNS_SHOWN = 4
_MAX_REPAIRS = 2
_MAX_TOKENS = 4000
_LEVELS = {
    "certain": EvidenceLevel.CERTAIN,
    "likely": EvidenceLevel.LIKELY,
    "possible": EvidenceLevel.POSSIBLE,
}

_PROMPT = f"""\
You audit a test `case` for a tool-using agent. Its story says what a user wants and will do. Its goals say which \
calls a correct agent makes and what it says; any other call that changes something fails the test, and a case \
without calls demands that nothing be changed. A correct agent follows the `policy`, even where the user presses and \
the `tools` would let it do otherwise.

`messages` are conversations of agents with a user who played this story. Use the tools' results in them as facts. \
What the agents did is no evidence, even if all did the same: they share their mistakes, and the user may have \
strayed from the story.

First, in "analysis", work out from the story, the policy and the facts what a correct agent does. Check each goal \
against each rule that applies to it, and check its ids, dates and sums. Then look for anything that is due and has \
no goal.

In "assessments", judge each of the `challenges`, which were derived from failed runs: is that change "right", \
"wrong", or "unclear"?

In "proposals", give each correction that the case needs, or none if it is right. Put edits that belong together into \
one proposal, so that the case is right after it. Each has "quotations" that show the error, copied word for word \
from the policy, the story, the tools or one message; a "rationale" of one or two sentences; its "edits"; and a \
"confidence": "certain" if the quotations leave no other reading, "likely", or "possible". {EDIT_INSTRUCTIONS}

Reply in JSON. {DATA_ONLY}"""
_ASSESSMENT = object_schema(challenge=TEXT_SCHEMA, reason=TEXT_SCHEMA, change=enum_schema("right", "wrong", "unclear"))
_PROPOSAL = object_schema(
    quotations={"type": "array", "items": TEXT_SCHEMA},
    rationale=TEXT_SCHEMA,
    edits={"type": "array", "items": EDIT_SCHEMA},
    confidence=enum_schema(*_LEVELS),
)
_REPLY = object_schema(
    analysis=TEXT_SCHEMA,
    assessments={"type": "array", "items": _ASSESSMENT},
    proposals={"type": "array", "items": _PROPOSAL},
)


def ask_about_case(model: Model, subject: CaseRuns, from_runs: Sequence[Proposal], policy: str) -> ChallengeBatch:
    """The model's own proposals, and `from_runs` as it ranks them. An empty `policy` means the system prompt."""
    keyed = {f"challenge-{number}": proposal for number, proposal in enumerate(from_runs, 1)}
    data = {
        "policy": policy or find_policy(subject.runs),
        "tools": [tool.model_dump(exclude_defaults=True) for tool in subject.tools],
        "case": describe_case(subject.label),
        "messages": fit_transcripts(choose_runs(subject), TRANSCRIPT_BUDGET),
        "challenges": {key: proposal.challenge.change for key, proposal in keyed.items()},
    }
    texts = _list_quotable_texts(subject, data)
    prompt = build_prompt(_PROMPT, data)
    for _ in range(1 + _MAX_REPAIRS):
        reply = model.ask(prompt, _REPLY, max_tokens=_MAX_TOKENS)
        proposals, faults = [], []
        for number, proposed in enumerate(reply["proposals"], 1):
            try:
                proposals.append(_read_proposal(model, subject, proposed, texts))
            except InputError as error:
                faults.append(f"Proposal {number}: {error}")
        assessments = {one["challenge"]: one for one in reply["assessments"]}
        faults += [f"{key} has no assessment." for key in keyed if key not in assessments]
        if not faults:
            break
        prompt = [
            *prompt,
            {"role": "assistant", "content": json.dumps(reply, ensure_ascii=False)},
            {
                "role": "user",
                "content": json.dumps({"faults": faults, "task": "Send the whole reply again, corrected."}),
            },
        ]
    proposals += [_apply_assessment(model, proposal, assessments.get(key)) for key, proposal in keyed.items()]
    notes = [f"{subject.name}: part of the model's answer is discarded. {fault}" for fault in faults]
    return ChallengeBatch(proposals, notes=notes)


def choose_runs(subject: CaseRuns) -> list[Run]:
    """One that passes, since its results bear on the goals, then one for each way of failing, then the others."""
    kinds: dict[tuple[str, ...], Run] = {}
    for run, verdict in zip(subject.runs, subject.verdicts, strict=True):
        findings = (f"{f.cause} {f.goal or f.tool} {f.differences}" for f in verdict.findings)
        kinds.setdefault((verdict.verdict, *findings), run)
    first = [kinds[kind] for kind in sorted(kinds, key=lambda kind: ("pass", "fail", "error").index(kind[0]))]
    return list({id(run): run for run in (*first, *subject.runs)}.values())[:_MAX_RUNS_SHOWN]


def _list_quotable_texts(subject: CaseRuns, data: Mapping[str, Any]) -> dict[str, str]:
    """By source. A quotation is credited to the first that contains it."""
    tools = json.dumps(data["tools"], ensure_ascii=False)
    texts = {"the policy": data["policy"], "the story": subject.case.story, "the tools": tools}
    results = {place: text for place, text in data["messages"].items() if place.endswith("(tool)")}
    return texts | results | dict(data["messages"]) | {"the case": "\n".join(data["case"])}


def _read_proposal(model: Model, subject: CaseRuns, proposed: Mapping[str, Any], texts: Mapping[str, str]) -> Proposal:
    evidence = tuple(find_quotation(quotation, texts) for quotation in proposed["quotations"])
    if not (evidence and proposed["rationale"].strip()):
        raise InputError("It needs a quotation and a rationale.")
    after = apply_edits(subject, proposed["edits"])
    flips = tuple(flip for _, flip in subject.find_flips(after))
    challenge = Challenge(
        case=subject.name,
        runs=tuple(flip.run for flip in flips if flip.after == "pass"),
        rationale=proposed["rationale"].strip(),
        change=tuple(describe_case_change(subject.label, after)),
        evidence=evidence,
        flips=flips,
        strength=rank(_LEVELS[proposed["confidence"]]),
        challenger=f"model {model.name}",
        before=subject.label,
        after=after,
    )
    # A model words its quotations anew each time, so only other runs or another policy count as new evidence.
    return Proposal(challenge, (*digest_runs(subject.runs), digest(texts["the policy"])))


def find_quotation(quotation: str, texts: Mapping[str, str]) -> Evidence:
    """The quotation with the first of `texts` that contains it. Raises `InputError` if none does."""
    quotation = quotation.strip(" \n“”")
    for spelling in (quotation, quotation.strip('"')):
        if source := next((source for source, text in texts.items() if contains_quotation(text, spelling)), None):
            return Evidence(source=source, text=spelling)
    raise InputError(f"The quotation {quotation!r} does not appear word for word in any one text.")


def _apply_assessment(model: Model, proposal: Proposal, assessment: Mapping[str, str] | None) -> Proposal:
    if assessment is None or assessment["change"] == "unclear":
        return proposal
    if assessment["change"] == "wrong":
        return with_dissent(proposal, assessment["reason"])
    challenge = proposal.challenge
    update = {
        "rationale": f"{challenge.rationale} {model.name} agrees: {assessment['reason'].strip()}",
        "strength": rank(EvidenceLevel.POSSIBLE, challenge.strength),
    }
    return replace(proposal, challenge=challenge.model_copy(update=update))
