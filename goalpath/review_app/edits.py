"""What a click in the app changes in a case or a row. Everything else in the label stays as it was written."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, Literal, NamedTuple

from goalpath.audit.label_edits import set_cell, set_goal_value
from goalpath.distill.case_edits import add_reply, find_goal, make_goal_optional, make_goal_required, parse_path
from goalpath.distill.goals import GoalData
from goalpath.distill.widen import widen_case
from goalpath.evaluator.arguments import IGNORE, path_spellings
from goalpath.files.cases import dump_case, parse_case
from goalpath.masking.masker import mask, mask_case
from goalpath.masking.placeholders import PLACEHOLDER
from goalpath.review_app.workspace import OpenCase, Workspace
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.errors import InputError
from goalpath.text.values import JsonPath, format_path, leaves, to_text
from goalpath.versions.diffs import merge_labels
from goalpath.versions.entries import Label


class Edit(NoExtraKeysModel):
    kind: Literal["goal", "argument", "value", "keyword", "keyword_value", "add_keyword", "accept", "cell"]
    goal: str = ""
    place: str = ""
    """An argument's dotted path, a keyword, a run, or a row's variable."""
    required: bool = True
    text: str = ""


class Edited(NamedTuple):
    label: Label
    accepted: list[str]
    """In words, what accepting runs has changed."""


def apply_edits(workspace: Workspace, name: str, label: Label, edits: Sequence[Edit]) -> Edited:
    """Raises `InputError` if an edit does not apply, or the result is invalid."""
    accepted: list[str] = []
    for edit in edits:
        if edit.kind in ("value", "keyword_value", "add_keyword", "cell") and PLACEHOLDER.search(edit.text):
            raise InputError("That text contains a masked secret. Leave the value as it is, or make it free.")
        if workspace.is_table:
            label = set_cell(label, edit.place, edit.text, {variable: variable for variable in label})
        elif edit.kind == "accept":
            label, words = _accept_run(workspace.open(name, label), edit.place)
            accepted += words
        else:
            label = _edit_goal(label, edit)
    if edits and not workspace.is_table:
        version = dump_case(parse_case(label, name, name)).get("goalpath", {}).get("format_version", 1)
        if version > label.get("goalpath", {}).get("format_version", 1):
            label = label | {"goalpath": label.get("goalpath", {}) | {"format_version": version}}
    return Edited(label, accepted)


def is_argument_free(goal: GoalData, path: JsonPath, value: Any) -> bool:
    """The strategy of the nearest enclosing path applies, unless the argument has a matcher."""
    matchers, strategies = goal.get("goalpath", {}).get("matchers", {}), goal.get("arg_matching") or {}
    for length in range(len(path), 0, -1):
        for spelling in path_spellings(path[:length]):
            if spelling in matchers or spelling in strategies:
                return spelling not in matchers and (strategies[spelling] == "ignore" or value == IGNORE)
    return bool(value == IGNORE)


def _accept_run(opened: OpenCase, key: str) -> tuple[Label, list[str]]:
    """The widened case, with what it does not change left as it was written, and the changes in words."""
    run = opened.find_run(key)
    if broken := [finding.reason for finding in opened.verdicts[key].findings if finding.rule]:
        raise InputError(f"{' '.join(broken)} A case cannot permit that. Change the rule in rules.yaml.")
    widened, words = widen_case(opened.case, run, list(opened.own_runs.values()), opened.tools)
    before, after = (dump_case(mask_case(case, run)) for case in (opened.case, widened))
    return merge_labels(before, opened.label, after) or after, mask(words)


def _edit_goal(label: Label, edit: Edit) -> Label:
    name = edit.goal
    if edit.kind == "add_keyword" and not name:
        label, name = add_reply(label, [])
    elif all(goal.get("name") != name for goal in label["goal_details"]):
        raise InputError(f"The case has no goal {name!r}. Reload the page.")
    if edit.kind == "value":
        return set_goal_value(label, f"{name}.{edit.place}", edit.text)
    if edit.kind == "goal":
        return make_goal_required(label, name) if edit.required else make_goal_optional(label, name)
    label = deepcopy(label)
    goal = find_goal(label, name)
    settings = goal.setdefault("goalpath", {})
    _GOAL_EDITS[edit.kind](goal, edit)
    for key in ("matchers", "optional_keywords"):
        if not settings.get(key, True):
            del settings[key]
    for key in ("goalpath", "arg_matching"):
        if goal.get(key) == {}:
            del goal[key]
    return label


def _require_argument(goal: GoalData, edit: Edit) -> None:
    values = dict(leaves(goal.get("args") or {}))
    if (path := parse_path(goal.get("args"), edit.place)) not in values:
        raise InputError(f"The goal {edit.goal} has no argument {edit.place!r}. Reload the page.")
    if edit.required and values[path] == IGNORE:
        raise InputError(f"{edit.place} has no value to require. Type one first.")
    strategies = goal["arg_matching"] = goal.get("arg_matching") or {}
    strategies.pop(format_path(path), None)
    if not edit.required:
        goal["goalpath"].get("matchers", {}).pop(format_path(path), None)
    if is_argument_free(goal, path, values[path]) == edit.required:
        strategies[format_path(path)] = "strict" if edit.required else "ignore"


def _find_keyword(goal: GoalData, text: str) -> Any:
    for keyword in goal.get("keywords") or ():
        if to_text(keyword) == text:
            return keyword
    raise InputError(f"The goal {goal['name']} has no keyword {text!r}. If it is a masked secret, edit the file.")


def _require_keyword(goal: GoalData, edit: Edit) -> None:
    keyword = _find_keyword(goal, edit.place)
    others = [other for other in goal["goalpath"].get("optional_keywords", ()) if other != keyword]
    goal["goalpath"]["optional_keywords"] = others if edit.required else [*others, keyword]


def _add_keyword(goal: GoalData, edit: Edit) -> None:
    if not (keyword := " ".join(edit.text.split())):
        raise InputError("A keyword cannot be empty. Type one, or select it in a reply.")
    goal["keywords"] = list(dict.fromkeys([*(goal.get("keywords") or ()), keyword]))
    _require_keyword(goal, edit.model_copy(update={"place": keyword, "required": True}))


def _change_keyword(goal: GoalData, edit: Edit) -> None:
    """What was said about the old keyword, such as its alternatives, does not hold for the new one."""
    old, settings = _find_keyword(goal, edit.place), goal["goalpath"]
    _require_keyword(goal, edit.model_copy(update={"required": True}))
    for key in ("alternatives", "counts"):
        settings.get(key, {}).pop(edit.place, None)
    goal["keywords"] = [edit.text.strip() if keyword == old else keyword for keyword in goal["keywords"]]
    goal["keywords"] = [keyword for keyword in goal["keywords"] if keyword != ""]


_GOAL_EDITS: dict[str, Callable[[GoalData, Edit], None]] = {
    "argument": _require_argument,
    "keyword": _require_keyword,
    "keyword_value": _change_keyword,
    "add_keyword": _add_keyword,
}
