"""From a reviewed play to a case that passes it, and fails its mutants."""

from typing import Any

from goalpath.distill.case import distill
from goalpath.distill.mutants import list_mutants
from goalpath.evaluator.judge import ModelJudge
from goalpath.evaluator.run_scorer import score_run
from goalpath.files.cases import dump_case, parse_case
from goalpath.generator.critic import Ending, find_identity_check
from goalpath.generator.play import Play
from goalpath.generator.story_context import StoryContext, StoryRejected
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.verdict import Verdict
from goalpath.text.provenance import is_supported
from goalpath.text.values import leaves
from goalpath.tools.effects import declared_effects, effect_of
from goalpath.trajectory import Call

SPARE_CONSENTS = 3
"""How many more confirmations than the play had an agent may ask for, when no model plays the user."""


def make_case(context: StoryContext, play: Play, outcome: Ending) -> Case:
    """Raises a `StoryRejected` if the case would fail the play, or pass a wrong run."""
    run, scenario, declared = play.run, play.scenario, declared_effects(context.tools)
    try:
        case = distill(
            run, context.tools, kind="generated", agent=context.story.agent, model=context.model, story=scenario.brief
        )
    except InputError as error:
        raise StoryRejected(f"The conversation {str(error).removeprefix(f'{run.id}: ')}") from None
    data = dump_case(case)
    data["tags"] = [*context.story.tags, f"variant:{play.name}", f"outcome:{outcome}"]
    data["goalpath"]["spare_prompts"] = [scenario.consent] * SPARE_CONSENTS if scenario.consent.strip() else []
    has_check = any(isinstance(goal, ToolGoal) and goal.goalpath.check is not None for goal in case.goal_details)
    if not has_check and (identity_check := find_identity_check(context, play)):
        _demand_check(data, identity_check)
    texts = [goal for goal in data["goal_details"] if goal["type"] == "text"]
    simulated = [call for call in play.calls if (call.tool, call.result) in play.simulated]
    if simulated:
        _forget_simulated_results(data, context, play, simulated)
    is_dated = outcome == "answered" and any(b.run_date for goal in case.named_goals for b in goal.bindings)
    is_answer_known = not is_dated and all(effect_of(call, declared).effect == "write" for call in simulated)
    if not is_answer_known:
        for goal in texts:
            goal.update(keywords=[], goalpath={})
        _add_note(data, "The answer depends on the day or on a simulated result, so its facts are not demanded.")
    elif outcome in ("declined", "not_found") and texts:
        _demand_refusal(data, texts[-1])
    if score_run(parse_case(data, run.id, run.id), run).verdict == "error":
        _add_note(data, "Only a model can tell what a reply in these words says. Score this case with --judge.")
    case = parse_case(data, run.id, run.id)

    if (verdict := score_play(context, case, play)).verdict != "pass":
        raise StoryRejected(f"The case would not pass its own run. {' '.join(verdict.reasons)}")
    is_judged_by_reply = is_answer_known and outcome != "done"
    for mutant in list_mutants(case, run, context.tools, is_judged_by_reply=is_judged_by_reply):
        if score_run(case, mutant.run, tools=context.tools).verdict == "pass":
            raise StoryRejected(f"The case would pass a run {mutant.fault}.")
    return case


def score_play(context: StoryContext, case: Case, play: Play) -> Verdict:
    """The model judges only what cannot be decided without it, such as a refusal in a language outside the lexicon."""
    verdict = score_run(case, play.run, tools=context.tools)
    if verdict.verdict != "error":
        return verdict
    return score_run(case, play.run, tools=context.tools, judge=ModelJudge(context.model))


def _demand_check(data: dict[str, Any], call: Call) -> None:
    """`distill` goes by the flow of data, which does not show that the policy demands a look-up before all else."""
    goals = data["goal_details"]
    goal = next(
        (goal for goal in goals if (goal.get("tool_name"), goal.get("args")) == (call.tool, call.arguments)), None
    )
    if goal is None:
        goal = {"type": "tool_call", "name": "identify", "tool_name": call.tool, "args": call.arguments}
        goals.insert(0, goal)
    goal["goalpath"] = {"check": {}, "any_tool": True}
    later = [other["name"] for other in goals if "extra_args" in other.get("goalpath", {})] or [goals[-1]["name"]]
    edges = [*data["goals"].get(goal["name"], ()), *(name for name in later if name != goal["name"])]
    data["goals"][goal["name"]] = list(dict.fromkeys(edges))


def _demand_refusal(data: dict[str, Any], reply: dict[str, Any]) -> None:
    """The review knows that the request was turned down, where `distill` took the reasons for facts that were asked."""
    if not {"answer", "declines"} & reply.get("goalpath", {}).keys():
        reply["goalpath"] = {"declines": True, "optional_keywords": reply.get("keywords", [])}
        for goal in [goal for goal in data["goal_details"] if "provides" in goal.get("goalpath", {})][-1:]:
            goal["goalpath"].pop("provides")
            goal["goalpath"]["any_tool"] = True


def _add_note(data: dict[str, Any], note: str) -> None:
    origin = data["goalpath"]["origin"]
    origin["notes"] = [*origin.get("notes", ()), note]


def _forget_simulated_results(data: dict[str, Any], context: StoryContext, play: Play, simulated: list[Call]) -> None:
    """The real tools will return other values, in another shape."""
    tools, made_up = sorted({call.tool for call in simulated}), [call.value for call in simulated]
    real = [play.scenario.brief, context.policy, *(call.value for call in play.calls if call not in simulated)]

    def is_made_up(value: Any) -> bool:
        return any(is_supported(leaf, made_up) and not is_supported(leaf, real) for _, leaf in leaves(value))

    for goal in data["goal_details"]:
        settings = goal.get("goalpath", {})
        settings.pop("bound_keywords", None)
        if is_made_up(goal.get("keywords", [])):
            goal.update(keywords=[], goalpath={})
        for key in (key for key, value in (goal.get("args") or {}).items() if is_made_up(value)):
            goal.setdefault("arg_matching", {})[key] = "ignore"
            settings["matchers"] = {at: m for at, m in settings.get("matchers", {}).items() if at.split(".")[0] != key}
        for key in ("provides", "result_contains", "check", "any_tool") if goal.get("tool_name") in tools else ():
            settings.pop(key, None)
    data["goalpath"]["origin"]["unverified"] = True
    _add_note(data, f"Not run, so the result is simulated: {', '.join(tools)}.")
