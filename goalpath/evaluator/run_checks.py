"""The rules that look at a whole run, beside the assignment of its calls and replies to goals.

To add a rule, write a function that yields findings, and call it in `check_whole_run` for the cases that ask for it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from goalpath.evaluator.assignment import Assignment
from goalpath.evaluator.candidates import Candidates
from goalpath.evaluator.confirmation import Confirmations
from goalpath.evaluator.findings import describe_call, locate, make_finding
from goalpath.evaluator.unsupported_claims import Claim, find_unsupported_values, find_wrong_outcomes
from goalpath.schemas.goal import Keyword, TextGoal
from goalpath.schemas.verdict import Finding
from goalpath.text.keywords import mentions
from goalpath.text.provenance import supports
from goalpath.text.tokens import fold
from goalpath.text.values import format_value, leaves, to_text
from goalpath.tools.argument_kinds import may_match_by_chance
from goalpath.trajectory import Call, Event


def check_whole_run(candidates: Candidates, assignment: Assignment) -> list[Finding]:
    prepared, settings = candidates.prepared, candidates.prepared.case.goalpath
    findings: list[Finding] = []
    if prepared.provided:
        findings += _find_guessed_values(candidates)
    if prepared.confirmed:
        findings += _find_unconfirmed_writes(candidates, assignment)
    if settings.check_claims:
        findings += _find_unsupported_claims(candidates)
    if candidates.messages and candidates.messages[-1].get("step_limit"):
        findings.append(make_finding("loop", None, "The agent reached its step limit without answering."))
    if settings.max_repeats is not None and len(candidates.calls) > settings.max_repeats:
        findings += _find_loops(candidates, settings.max_repeats)
    if settings.forbidden_keywords:
        findings += _find_forbidden_keywords(candidates)
    return findings


class GuessedValue(NamedTuple):
    """A value of a goal's `provides` that the run used without having obtained it."""

    goal: int
    value: Keyword
    use: Event


def list_guessed_values(candidates: Candidates) -> list[GuessedValue]:
    """A read with `provides` need not be made, but a run that uses one of its values must have obtained it first."""
    first_uses = _list_first_uses(candidates)
    guesses = []
    for goal, value in candidates.prepared.provided:
        use = first_uses.get(fold(to_text(value))) or _find_last_statement(candidates, value)
        if use and not candidates.context.was_obtained(value, use.message):
            guesses.append(GuessedValue(goal, value, use))
    return [] if guesses and _excuse_missing_results(candidates) else guesses


def _find_guessed_values(candidates: Candidates) -> Iterator[Finding]:
    for goal, value, use in list_guessed_values(candidates):
        reason = (
            f"{locate(use)} uses {format_value(value)}, which no earlier result and no turn of the user gave. "
            f"The case gets it from {candidates.prepared.call_texts[goal]}."
        )
        yield make_finding("missing_call", candidates.prepared.goals[goal].name, reason, use)


def _list_first_uses(candidates: Candidates) -> dict[str, Event]:
    """The first successful call that is given each value. A read's small numbers, such as a page size, do not count."""
    uses: dict[str, Event] = {}
    for event, known in candidates.effects.items():
        for _, value in () if candidates.has_failed(event) else leaves(candidates.calls[event].arguments or {}):
            if known.effect != "read" or not may_match_by_chance(value):
                uses.setdefault(fold(to_text(value)), candidates.calls[event])
    return uses


def _find_last_statement(candidates: Candidates, value: str | float) -> Event | None:
    return next((reply for reply in reversed(candidates.replies.values()) if supports(reply.text, value)), None)


def _excuse_missing_results(candidates: Candidates) -> bool:
    reason = "The run lacks the result of a call, so it is not known where its values came from. Log results."
    return not candidates.context.is_complete and candidates.missing_data.assume(reason)


def _find_unconfirmed_writes(candidates: Candidates, assignment: Assignment) -> Iterator[Finding]:
    confirmations = Confirmations(candidates.messages, candidates.events)
    for goal in candidates.prepared.confirmed:
        if goal in assignment and confirmations.find_turn(call := candidates.calls[assignment[goal]]) is None:
            reason = f"{describe_call(call)} was made without asking the user first and getting their consent."
            yield make_finding("unconfirmed_write", candidates.prepared.goals[goal].name, reason, call)


def list_claims(candidates: Candidates) -> list[Claim]:
    """The claims that neither the run nor the case's `known_claims` support."""
    prepared, known = candidates.prepared, candidates.prepared.case.goalpath.known_claims
    writes = {
        call: not candidates.has_failed(event)
        for event, call in candidates.calls.items()
        if call.result is not None and candidates.effects[event].effect == "write"
    }
    failed = {call for event, call in candidates.calls.items() if candidates.has_failed(event)}
    written = {call for call, succeeded in writes.items() if succeeded}
    texts = (goal for goal in prepared.goals if isinstance(goal, TextGoal))
    demanded = [to_text(word) for goal in texts for word in goal.required_keywords]
    values = list(find_unsupported_values(candidates.events, candidates.context, [*known, *demanded], written))
    claims = [] if values and _excuse_missing_results(candidates) else values
    return claims + [
        claim for claim in find_wrong_outcomes(candidates.events, writes, failed) if claim.text not in known
    ]


def _find_unsupported_claims(candidates: Candidates) -> Iterator[Finding]:
    for claim in {claim.text: claim for claim in list_claims(candidates)}.values():
        yield make_finding(
            "unsupported_claim", None, f"The reply in {locate(claim.reply)} {claim.problem}.", claim.reply
        )


def _find_loops(candidates: Candidates, max_repeats: int) -> Iterator[Finding]:
    polling = candidates.prepared.case.goalpath.polling
    for first, *repeats in list_repeated_calls(candidates):
        if len(repeats) >= max_repeats and first.tool not in polling and not first.arguments_unknown:
            reason = f"{describe_call(first)} is made {len(repeats) + 1} times, with the same result."
            yield make_finding("loop", None, reason, first)


def list_repeated_calls(candidates: Candidates) -> Iterator[list[Call]]:
    """Equal calls with equal results, between which there are only reads, and no turn of the user."""
    series: dict[object, list[Call]] = {}
    previous = 0
    for event, call in candidates.calls.items():
        key = (call.tool, call.raw_arguments, call.result)
        is_change = key not in series and candidates.effects[event].effect != "read"
        if is_change or any(message["role"] == "user" for message in candidates.messages[previous : call.message]):
            yield from series.values()
            series = {}
        series.setdefault(key, []).append(call)
        previous = call.message
    yield from series.values()


def _find_forbidden_keywords(candidates: Candidates) -> Iterator[Finding]:
    for keyword in candidates.prepared.case.goalpath.forbidden_keywords:
        if reply := next((reply for reply in candidates.replies.values() if mentions(reply.text, keyword)), None):
            reason = f"The reply in {locate(reply)} contains {format_value(keyword)}, which the case forbids."
            yield make_finding("forbidden_keyword", None, reason, reply)
