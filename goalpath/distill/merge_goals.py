"""Make one goal that accepts what several runs did at the same step."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from goalpath.distill.goals import GoalData, drop_empty
from goalpath.text.keywords import mentions
from goalpath.text.values import format_value


def merge_goals(goals: Sequence[GoalData], notes: list[str]) -> GoalData:
    """Make one goal that accepts what each of `goals` accepts, and add a note for each loosening."""
    if goals[0]["type"] == "text":
        return _merge_text_goals(goals)
    merged = deepcopy(goals[0])
    settings = merged.setdefault("goalpath", {})
    settings.setdefault("matchers", {})
    merged.setdefault("arg_matching", {})
    for key in dict.fromkeys(key for goal in goals for key in goal["args"]):
        if change := _merge_argument(merged, key, goals):
            notes.append(f"{key} of {merged['name']} {change}.")
    others = [goal.get("goalpath", {}) for goal in goals]
    for key in {"result_contains", "ordered", "paired"} & settings.keys():
        settings[key] = [value for value in settings[key] if all(value in other.get(key, ()) for other in others)]
    settings["confirm"] = all(other.get("confirm") for other in others)
    merged["goalpath"] = {key: value for key, value in settings.items() if value or key in ("provides", "check")}
    return {key: value for key, value in merged.items() if value or key == "args"}


def _merge_text_goals(goals: Sequence[GoalData]) -> GoalData:
    """Keep the keywords that every reply has. One is required if the case of any single run requires it."""
    first, *others = settings = [goal.get("goalpath", {}) for goal in goals]
    alternatives = first.get("alternatives", {})
    keywords = [
        word
        for word in dict.fromkeys(word for goal in goals for word in goal["keywords"])
        if all(any(mentions(goal["response"], form) for form in [word, *alternatives.get(word, ())]) for goal in goals)
    ]
    required = {
        word
        for goal, own in zip(goals, settings, strict=True)
        for word in goal["keywords"]
        if word not in own.get("optional_keywords", ())
    }
    merged = {key: value for key, value in first.items() if all(other.get(key) == value for other in others)} | {
        "optional_keywords": [word for word in keywords if word not in required],
        "alternatives": {word: forms for word, forms in alternatives.items() if word in keywords},
        "counts": {word: noun for word, noun in first.get("counts", {}).items() if word in keywords},
    }
    goal = {key: value for key, value in goals[0].items() if key != "goalpath"}
    return goal | {"keywords": keywords} | drop_empty({"goalpath": drop_empty(merged)})


def _merge_argument(merged: GoalData, key: str, goals: Sequence[GoalData]) -> str | None:
    """Loosen one argument of `merged` until it covers all of `goals`. Return a description of the change, if any."""
    strategies, matchers = merged["arg_matching"], merged["goalpath"]["matchers"]
    with_key = [goal for goal in goals if key in goal["args"]]
    is_always_given = len(with_key) == len(goals)
    values = list({format_value(g["args"][key], 10**6).casefold(): g["args"][key] for g in with_key}.values())
    first_matchers, *other_matchers = (_get_matchers(goal, key) for goal in with_key)
    merged["args"].setdefault(key, values[0])
    if any(other != first_matchers for other in other_matchers) or (first_matchers and not is_always_given):
        for path in first_matchers:
            matchers.pop(path, None)
        strategies[key] = "ignore"
        return "is ignored, since the runs fill it in different ways"
    matchers.update(first_matchers)
    if any(goal.get("arg_matching", {}).get(key) == "ignore" for goal in with_key):
        strategies[key] = "ignore"
    elif len(values) > 1:
        matchers[key] = {"one_of": values}
        strategies[key] = "ignore" if is_always_given else "optional"
        return f"varied between the runs, and may be any of {', '.join(map(format_value, values))}"
    elif not is_always_given:
        strategies[key] = "optional"
        return f"is optional: {len(with_key)} of {len(goals)} runs give it"
    return None


def _get_matchers(detail: GoalData, key: str) -> dict[str, Any]:
    matchers = detail.get("goalpath", {}).get("matchers", {})
    return {path: matcher for path, matcher in matchers.items() if path == key or path.startswith(f"{key}.")}
