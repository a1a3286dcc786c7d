"""Make a case from one run."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from goalpath.distill import goals
from goalpath.distill.answers import Answer, find_answers, make_answer
from goalpath.distill.arguments import ArgumentRules, classify_with_sources
from goalpath.distill.conversation import Conversation, read_conversation
from goalpath.distill.edges import find_call_edges, reduce_edges
from goalpath.distill.kinds import is_filler
from goalpath.distill.sources import find_source, user_said
from goalpath.distill.story import answered_turns, write_story
from goalpath.evaluator.case_checks import HELLO_PASSES, passes_on_hello
from goalpath.evaluator.run_scorer import score_run
from goalpath.files.cases import parse_case
from goalpath.llm.model import Model
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Effect, Tool
from goalpath.text.values import leaves, to_text
from goalpath.tools.effects import guess_effect
from goalpath.trajectory import Call


def distill(
    run: Run,
    tools: Iterable[Tool] = (),
    *,
    kind: Literal["recorded", "imported", "generated"] = "recorded",
    agent: str | None = None,
    redacted: bool = False,
    model: Model | None = None,
    keywords: Sequence[str] | None = None,
) -> Case:
    """Make a case that `run` passes, named after it. Anything that a person should review is in `origin.notes`.

    `model` writes the story. `keywords` are for a run that was planned: each of its calls is a goal, and its last reply
    must state just these. Raises `InputError` if the run gives no case.
    """
    if run.error:
        raise InputError(f"{run.id}: broke off, so it gives no case. Use a run that ended. Its error: {run.error}")
    chat = read_conversation(run, tools)
    compared = [leaf for call in chat.calls for _, leaf in leaves(call.arguments or {}) if not is_filler(leaf)]
    story = write_story(chat, compared, model)
    calls, answers = _choose_goals(chat, asked_a_question=story.asked_a_question)
    if keywords is not None:
        calls, reply = list(chat.calls), chat.replies[-1]
        stated = {word: find_source(chat, word, reply.message) for word in keywords}
        answers = [Answer(reply, stated, [call for call in calls if not chat.is_write(call)])]
    if not calls and not answers:
        raise InputError(f"{run.id}: has no successful call and no reply, so it gives no case. Finish the chat first.")

    rules_by_call = classify_with_sources(chat, [*calls, *(call for answer in answers for call in answer.reads)])
    details, edges = _build_graph(chat, rules_by_call, answers)

    turns = [turn.text for turn in answered_turns(chat)]
    origin: dict[str, Any] = {"kind": kind, "runs": [run.id]} | ({"redacted": True} if redacted else {})
    if model and not story.note:
        origin["model"] = model.name
    effects = _list_unguessable_effects(chat)
    data = {
        "agent": agent or _get_agent_name(run),
        "goals": reduce_edges([detail["name"] for detail in details], edges),
        "goal_details": details,
        "story": story.text,
        "starting_sentence": turns[0] if turns else "",
        "user_prompts": turns[1:],
        "goalpath": ({"effects": effects} if effects else {}) | {"origin": origin},
    }
    notes = [*filter(None, [story.note]), *_write_notes(chat, rules_by_call, answers)]
    return validate_case(data, run.id, [run], notes)


def validate_case(data: dict[str, Any], name: str, runs: Sequence[Run], notes: list[str]) -> Case:
    """Parse the case in `data`, check that each of its runs passes it, and add `notes` to its origin."""
    case = parse_case(data, name, name)
    for run in runs:
        if (verdict := score_run(case, run)).verdict != "pass":
            raise InputError(f"{run.id}: would not pass its own case, so none was made. {' '.join(verdict.reasons)}")
    notes = list(dict.fromkeys([*notes, *([HELLO_PASSES] if passes_on_hello(case) else [])]))
    if not notes:
        return case
    data["goalpath"]["origin"]["notes"] = notes
    return parse_case(data, name, name)


def _build_graph(
    chat: Conversation, rules_by_call: Mapping[Call, ArgumentRules], answers: Sequence[Answer]
) -> tuple[list[goals.GoalData], list[tuple[str, str]]]:
    """Build a goal for each call and answer, and the edges between them."""
    names = goals.name_goals(list(rules_by_call))
    used_values: dict[Call, list[str]] = {call: [] for call in rules_by_call}
    for source, value in (flow for rules in rules_by_call.values() for flow in rules.flows):
        used_values[source.call].append(to_text(value))
    details = [goals.build_tool_goal(chat, call, names, used_values[call], answers) for call in rules_by_call]
    edges = [(names[first], names[later]) for first, later in find_call_edges(chat, rules_by_call)]
    for number, answer in enumerate(answers, 1):
        name = "summarize" if answer is answers[-1] else f"answer-{number}"
        details.append(goals.build_text_goal(chat, name, answer, names))
        edges += [(names[call], name) for call in (*chat.writes, *answer.reads)]
    return details, edges


def _choose_goals(chat: Conversation, *, asked_a_question: bool) -> tuple[list[Call], list[Answer]]:
    """Choose what a run is judged by: its writes, or else the hand-over that ends it, or else its answers."""
    if writes := chat.writes:
        closing = [reply for reply in chat.replies if reply.message > writes[-1].message]
        if closing and asked_a_question:
            return writes, [max((make_answer(chat, reply) for reply in closing), key=lambda a: len(a.keywords))]
        return writes, [Answer(reply, {}, []) for reply in closing[:1]]
    calls = list(chat.calls)
    if calls and chat.is_hand_over(calls[-1]) and "back" not in calls[-1].tool.lower().split("_"):
        return calls[-1:], []
    answers = find_answers(chat)
    return [] if answers else calls[-1:], answers


def _get_agent_name(run: Run) -> str:
    named = (run.model_extra or {}).get("agent")
    return named if isinstance(named, str) and named else "agent"


def _list_unguessable_effects(chat: Conversation) -> dict[str, Effect]:
    """The declared effects that a tool's name does not show. With them, the case needs no tools file."""
    return {
        name: tool.effect
        for name, tool in sorted(chat.tools.items())
        if tool.effect and (guess_effect(name).basis == "unknown" or guess_effect(name).effect != tool.effect)
    }


def _write_notes(
    chat: Conversation, rules_by_call: Mapping[Call, ArgumentRules], answers: Sequence[Answer]
) -> Iterator[str]:
    for call, known in chat.calls.items():
        if known.basis == "unknown":
            yield f"{call.tool} has no known verb in its name, so it counts as a read. If it writes, say so in --tools."
    for call, rules in rules_by_call.items():
        yield from rules.notes
        if call.arguments_unknown or call.arguments is None:
            yield f"The run has no readable arguments for {call.tool}, so its goal accepts any."
        for source, value in rules.bound.values():
            if user_said(chat, value, call.message):
                yield f"The user repeats {value}, which {source.call.tool} made. Play this case with --user-model."
    if not chat.writes and any(answer.reads and not any(answer.keywords.values()) for answer in answers):
        yield "The answer repeats no value of a result, so a wrong one may pass. Add keywords, or score with --judge."
    if not chat.turns:
        yield "The run has no user message. Write the story and the starting sentence before evaluating."
