"""The edits that a model may propose for a case: their JSON Schema, and applying them."""

from collections.abc import Mapping, Sequence
from typing import Any

from goalpath.audit.case_runs import CaseRuns
from goalpath.distill import case_edits as edits
from goalpath.evaluator.case_validation import check_cases
from goalpath.files.cases import parse_case
from goalpath.llm.prompts import TEXT_SCHEMA, enum_schema, object_schema
from goalpath.schemas.errors import InputError
from goalpath.text.json_text import parse_json
from goalpath.text.values import to_text
from goalpath.versions.diffs import describe_case_change
from goalpath.versions.entries import Label

# Each action, with the fields that it takes.
_ACTIONS = {
    "remove_goal": ("goal",),
    "add_call": ("tool", "arguments_json"),
    "add_reply": ("keywords_json",),
    "set_argument": ("goal", "path", "value_json"),
    "remove_argument": ("goal", "path"),
    "ignore_argument": ("goal", "path"),
    "set_keywords": ("goal", "keywords_json"),
    "set_tool": ("goal", "tool"),
    "make_optional": ("goal",),
    "add_edge": ("goal", "later_goal"),
    "remove_edge": ("goal", "later_goal"),
}
EDIT_SCHEMA = {
    "anyOf": [
        object_schema(action=enum_schema(action), **dict.fromkeys(fields, TEXT_SCHEMA))
        for action, fields in _ACTIONS.items()
    ]
}
EDIT_INSTRUCTIONS = (
    "Edits apply in order. A `path` is dotted, such as items.0.id, and may name a whole list. A field that ends in "
    "_json is JSON text. An added call is named TOOL-N, with the lowest N that is free. The actions and their fields: "
    + "; ".join(f"{action}({', '.join(fields)})" for action, fields in _ACTIONS.items())
    + "."
)


def apply_edits(subject: CaseRuns, proposed: Sequence[Mapping[str, str]]) -> Label:
    """The case after these edits. Raises `InputError`, in words from which a model can correct them."""
    label = subject.label
    for number, edit in enumerate(proposed, 1):
        try:
            label = _apply_edit(label, edit)
        except InputError as error:
            raise InputError(f"Edit {number}: {error}") from None
        except (LookupError, TypeError, ValueError):
            raise InputError(f"Edit {number}: the goal has no such argument or edge.") from None
    label = edits.ensure_a_goal(label)
    if not describe_case_change(subject.label, label):
        raise InputError("Its edits change nothing.")
    if faults := sorted(_list_faults(subject, label) - _list_faults(subject, subject.label)):
        raise InputError(" ".join(faults))
    return label


def _list_faults(subject: CaseRuns, label: Label) -> set[str]:
    return set(check_cases([parse_case(label, subject.name, subject.name)], subject.tools).faults)


def _apply_edit(label: Label, edit: Mapping[str, str]) -> Label:
    names = [goal["name"] for goal in label["goal_details"] if "name" in goal]
    for field in ("goal", "later_goal"):
        if field in edit and edit[field] not in names:
            raise InputError(f"there is no goal {edit[field]!r}. The goals are {', '.join(names)}.")
    goal = edit.get("goal", "")
    match edit["action"]:
        case "remove_goal":
            return edits.remove_goal(label, goal)
        case "add_call":
            return edits.add_goal(label, edit["tool"], _parse_field(edit, "arguments_json", dict))[0]
        case "add_reply":
            keywords = _parse_field(edit, "keywords_json", list)
            return edits.add_reply(label, keywords, response=" ".join(map(to_text, keywords)))[0]
        case "set_keywords":
            return edits.set_keywords(label, goal, _parse_field(edit, "keywords_json", list))
        case "set_tool":
            return edits.set_tool(label, goal, edit["tool"])
        case "make_optional":
            return edits.make_goal_optional(label, goal)
        case "add_edge":
            return edits.add_edge(label, goal, edit["later_goal"])
        case "remove_edge":
            return edits.remove_edge(label, goal, edit["later_goal"])
    return _edit_argument(label, goal, edit)


def _edit_argument(label: Label, goal: str, edit: Mapping[str, str]) -> Label:
    arguments = edits.find_goal(label, goal)["args"] or {}
    path = edits.parse_path(arguments, edit["path"].removeprefix("args."))
    if edit["action"] == "set_argument":
        if "." in str(path[-1]) and path[-1] not in arguments:
            raise KeyError(path)
        return edits.set_argument(label, goal, path, _parse_field(edit, "value_json", object))
    edits.value_at(arguments, path)  # It must be there.
    if edit["action"] == "remove_argument":
        return edits.remove_argument(label, goal, path)
    return edits.relax_arguments(label, goal, {path: None})


def _parse_field(edit: Mapping[str, str], field: str, kind: type) -> Any:
    value = parse_json(edit[field], field)
    if not isinstance(value, kind):
        raise InputError(f"{field} must be a JSON {'object' if kind is dict else 'list'}.")
    return value
