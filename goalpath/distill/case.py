"""Make a case from one run."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, Literal

from goalpath.distill.answers import Answer, find_answers, find_answers_beside_writes
from goalpath.distill.arguments import classify_arguments
from goalpath.distill.goals import drop_empty
from goalpath.distill.graph import build_goals
from goalpath.distill.indexed_run import IndexedRun, index_run
from goalpath.distill.model_choices import apply_model_choices
from goalpath.distill.story import WrittenStory, answered_turns, list_agent_questions, write_story
from goalpath.distill.value_sources import user_said
from goalpath.evaluator.bindings import MissingDataPolicy
from goalpath.evaluator.candidates import Candidates
from goalpath.evaluator.case_validation import HELLO_PASSES, passes_on_hello
from goalpath.evaluator.prepared import prepare_case
from goalpath.evaluator.run_checks import list_claims, list_guessed_values, list_repeated_calls
from goalpath.evaluator.run_scorer import score_run
from goalpath.evaluator.scanner import MAX_REPEATS
from goalpath.files.cases import parse_case
from goalpath.llm.model import Model
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Effect, Tool
from goalpath.text.values import leaves
from goalpath.tools.argument_kinds import is_filler
from goalpath.tools.effects import guess_effect
from goalpath.trajectory import Call

_CLAIMS_NOTED = 3


def distill(
    run: Run,
    tools: Iterable[Tool] = (),
    *,
    kind: Literal["recorded", "imported", "generated"] = "recorded",
    agent: str | None = None,
    redacted: bool = False,
    model: Model | None = None,
    story: str | None = None,
) -> Case:
    """Make a case that `run` passes, named after it. Anything that a person should review is in `origin.notes`.

    `model` writes the story unless it is given, and picks the facts that were asked for and the arguments that were
    free. Raises `InputError` if the run gives no case.
    """
    if run.error:
        raise InputError(f"{run.id}: broke off, so it gives no case. Use a run that ended. Its error: {run.error}")
    indexed = index_run(run, tools)
    model_notes: list[str] = []
    compared = [leaf for call in indexed.calls for _, leaf in leaves(call.arguments or {}) if not is_filler(leaf)]
    brief = WrittenStory(story) if story else write_story(indexed, compared, model)
    if model and indexed.turns:
        indexed, model_notes = apply_model_choices(indexed, model)
    calls, answers = _choose_goals(indexed)
    if not answers and all(call is indexed.refusal for call in calls):
        raise InputError(f"{run.id}: has no successful call and no reply, so it gives no case. Finish the chat first.")
    graph = build_goals(indexed, calls, answers)

    turns = [turn.text for turn in answered_turns(indexed)]
    origin: dict[str, Any] = {"kind": kind, "runs": [run.id]} | ({"redacted": True} if redacted else {})
    if model and not (brief.note and indexed.model_facts is None):
        origin["model"] = model.name
    settings = {
        "effects": _list_unguessable_effects(indexed),
        "check_claims": True,
        "max_repeats": MAX_REPEATS,
        "polling": _list_polled_tools(indexed),
        "asked": list_agent_questions(indexed),
        "origin": origin,
    }
    data = {
        "agent": agent or _get_agent_name(run),
        "goals": graph.goals,
        "goal_details": graph.details,
        "story": brief.text,
        "starting_sentence": turns[0] if turns else "",
        "user_prompts": turns[1:],
        "goalpath": drop_empty(settings),
    }
    notes = [*filter(None, [brief.note]), *model_notes, *_write_notes(indexed, graph.calls, answers)]
    return validate_case(data, run.id, [run], notes)


def validate_case(data: dict[str, Any], name: str, runs: Sequence[Run], notes: list[str]) -> Case:
    """Parse the case in `data`, check that each of its runs passes it, and add `notes` to its origin."""
    case = parse_case(data, name, name)
    for run in runs:
        if score_run(case, run).verdict != "pass":
            notes = [*notes, *_allow_what_the_run_did(data, case, run)]
            case = parse_case(data, name, name)
            if (verdict := score_run(case, run)).verdict != "pass":
                reasons = " ".join(verdict.reasons)
                raise InputError(f"{run.id}: would not pass its own case, so none was made. {reasons}")
    notes = list(dict.fromkeys([*notes, *([HELLO_PASSES] if passes_on_hello(case) else [])]))
    if not notes:
        return case
    data["goalpath"]["origin"]["notes"] = notes
    return parse_case(data, name, name)


def _allow_what_the_run_did(data: dict[str, Any], case: Case, run: Run) -> list[str]:
    """Let other runs poll, and state and use values without a source, as this one does. Return the notes on that.

    A recording is taken to be right. Its agent may have had instructions that were not logged.
    """
    candidates = Candidates(prepare_case(case), run, MissingDataPolicy(lenient=False))
    details = {detail["name"]: detail for detail in data["goal_details"]}
    for guess in list_guessed_values(candidates):
        details[candidates.prepared.goals[guess.goal].name]["goalpath"]["provides"].remove(guess.value)
    if polled := {calls[0].tool for calls in list_repeated_calls(candidates) if len(calls) > MAX_REPEATS}:
        data["goalpath"]["polling"] = sorted(polled.union(case.goalpath.polling))
    if claims := list({claim.text: claim for claim in list_claims(candidates)}.values()):
        data["goalpath"]["known_claims"] = [*case.goalpath.known_claims, *(claim.text for claim in claims)]
    return [f"A recorded reply {claim.problem}. Other runs may do the same." for claim in claims[:_CLAIMS_NOTED]]


def _choose_goals(run: IndexedRun) -> tuple[list[Call], list[Answer]]:
    """Choose what a run is judged by: its writes, or else the hand-over that ends it, or else its answers.

    A call whose effect is not known may be a write, so it is always a goal.
    """
    calls = list(run.calls)
    unknown = [call for call, known in run.calls.items() if known.effect is None]
    if run.writes:
        return [*run.writes, *unknown], find_answers_beside_writes(run)
    if calls and run.is_hand_over(calls[-1]) and "back" not in calls[-1].tool.lower().split("_"):
        return [*unknown, calls[-1]], []
    answers = find_answers(run)
    return [*unknown, *([] if answers else calls[-1:])], answers


def _list_polled_tools(run: IndexedRun) -> list[str]:
    """The tools that the run calls several times in a row with the same arguments, as when it waits for a job."""
    calls = (event for event in run.events if isinstance(event, Call))
    series = ((tool, list(group)) for (tool, _), group in groupby(calls, lambda call: (call.tool, call.arguments)))
    return sorted(
        {tool for tool, same in series if len(same) > 2 or len({c.result for c in same if c in run.calls}) > 1}
    )


def _get_agent_name(run: Run) -> str:
    named = (run.model_extra or {}).get("agent")
    return named if isinstance(named, str) and named else "agent"


def _list_unguessable_effects(run: IndexedRun) -> dict[str, Effect]:
    """The declared effects that a tool's name does not show. With them, the case needs no tools file."""
    return {
        name: tool.effect
        for name, tool in sorted(run.tools.items())
        if tool.effect and guess_effect(name).effect != tool.effect
    }


def _write_notes(run: IndexedRun, calls: Sequence[Call], answers: Sequence[Answer]) -> Iterator[str]:
    for call, known in run.calls.items():
        if known.effect is None and run.is_write(call):
            yield f"{call.tool} is taken for a write, since the user confirmed it. If it reads, say so with --tools."
        elif known.effect is None:
            yield f"{call.tool} may read or write, so each call to it is a goal. Say which it does with --tools."
    for call in calls:
        matching = classify_arguments(run, call)
        yield from matching.notes
        if call.arguments_unknown or call.arguments is None:
            yield f"The run has no readable arguments for {call.tool}, so its goal accepts any."
        for source, value in matching.bound.values():
            if user_said(run, value, call.message):
                yield f"The user repeats {value}, which {source.call.tool} made. Play this case with --user-model."
    if not run.writes and any(a.reads and not (a.asked.values or a.asked.answer or a.declines) for a in answers):
        yield "The answer has no required fact, so a wrong one may pass. Add keywords, or score with --judge."
    if not run.turns:
        yield "The run has no user message. Write the story and the starting sentence before evaluating."
