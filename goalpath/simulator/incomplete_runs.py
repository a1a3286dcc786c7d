"""Find live runs that stopped too early to be judged.

Either the agent is waiting for an answer that the user never gave, or it asked for a tool call that has no result.
In a log, a call without a result counts as made, since many logs omit results. In a live run it usually means that
the agent paused for approval, or that nothing executes its calls.
"""

import re
from collections.abc import Sequence

from goalpath.evaluator.run_scorer import score_run
from goalpath.schemas.case import Case
from goalpath.schemas.run import Message, Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Verdict
from goalpath.simulator.agents.interface import MissingResult
from goalpath.text.tokens import split_sentences
from goalpath.tools.effects import declared_effects, effect_of, hand_over_target
from goalpath.tools.failures import call_failed
from goalpath.trajectory import Call, list_calls

_FINAL_CAUSES = ("forbidden_call", "forbidden_keyword", "unsupported_claim", "loop")
"""Beside these, any finding about a write that went through is final."""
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


def score_despite_early_stop(case: Case, run: Run, tools: Sequence[Tool]) -> Run:
    """Move the run's `error` to `stopped` if it had done something that no later turn could put right."""
    if not run.error:
        return run
    judged = remove_unexecuted_calls(run).model_copy(update={"error": None, "stopped": run.error})
    calls = list_calls(judged.messages)
    effects = declared_effects(tools, case.goalpath.effects)
    writes = {
        (call.message, call.position)
        for call in calls
        if effect_of(call, effects).effect == "write" and not call_failed(call, effects, case.goalpath.failures)
    }
    for finding in score_run(case, judged, tools=tools).findings:
        if finding.cause in _FINAL_CAUSES or (finding.message, finding.call) in writes:
            return judged
    return run


def find_open_question(case: Case, run: Run, tools: Sequence[Tool]) -> str | None:
    """Return what the agent asked last, if goals remain and it has done nothing wrong."""
    question = find_last_question(run.messages)
    if question is None:
        return None
    findings = score_run(case, run, tools=tools).findings
    is_open = all(finding.call is None and finding.cause not in _FINAL_CAUSES for finding in findings)
    return question if findings and is_open else None


def find_last_question(messages: Sequence[Message]) -> str | None:
    """Return the question or request that ended the agent's turn. A courtesy such as "Anything else?" is neither."""
    for message in reversed(messages):
        if message.get("internal") or message["role"] == "system":
            continue
        if message["role"] != "assistant":
            return None
        text = message["content"] or ""
        if "interaction" in message:
            return text or "a widget"
        for sentence in reversed(split_sentences(text.replace("’", "'"))):
            if _REQUEST.search(sentence) and not _COURTESY.search(sentence):
                return sentence
    return None


def find_calls_without_result(messages: Sequence[Message]) -> list[Call]:
    """List the calls that have no result. A hand-over to another agent needs none."""
    return [call for call in list_calls(messages) if call.result is None and not hand_over_target(call)]


def remove_unexecuted_calls(run: Run) -> Run:
    """Move each call without a result from its message's `tool_calls` to `unexecuted_calls`, which is not scored."""
    messages: list[dict[str, object]] = [dict(message) for message in run.messages]
    positions: dict[int, set[int]] = {}
    for call in find_calls_without_result(run.messages):
        positions.setdefault(call.message, set()).add(call.position)
    for index, unexecuted in positions.items():
        calls = list(enumerate(run.messages[index]["tool_calls"]))
        messages[index]["unexecuted_calls"] = [call for position, call in calls if position in unexecuted]
        messages[index]["tool_calls"] = [call for position, call in calls if position not in unexecuted]
        if not messages[index]["tool_calls"]:
            del messages[index]["tool_calls"]
    return run.model_copy(update={"messages": messages})


def resolve_missing_results(case: Case, run: Run, tools: Sequence[Tool], meaning: MissingResult) -> Run:
    """Return the run as it should be saved and scored, given what a missing result means for this agent.

    The run gets an `error` if only such a call would meet a goal, or if the verdict depends on whether one was made.
    """
    calls = find_calls_without_result(run.messages)
    if not calls or meaning == "executed":
        return run
    without_calls = remove_unexecuted_calls(run)
    if_made, if_not_made = (score_run(case, version, tools=tools) for version in (run, without_calls))
    meets_a_goal = bool(_list_met_goals(if_made) - _list_met_goals(if_not_made))
    names = ", ".join(dict.fromkeys(call.tool for call in calls))
    if meaning == "not_executed":
        error = (
            f"The agent asked for {names}, but the call was never executed. A graph that pauses before its tools needs "
            "a checkpointer and an interrupt() that the user answers, or a function around it that resumes it."
        )
        return without_calls.model_copy(update={"error": error}) if meets_a_goal else without_calls
    if meets_a_goal or if_made.verdict != if_not_made.verdict or if_made.verdict == "error":
        error = (
            f"The agent asked for {names}, but the call has no result, so it may never have been executed. Have the "
            "agent run each call and report its result."
        )
        return run.model_copy(update={"error": error})
    return run


def _list_met_goals(verdict: Verdict) -> set[str]:
    return {goal.name for goal in verdict.goals if goal.status in ("met", "out_of_order")}
