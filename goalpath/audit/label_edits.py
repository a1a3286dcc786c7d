"""Set a value that a person or a model typed, in a copy of a case or a row."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from goalpath.distill.case_edits import parse_path, set_arguments, value_at
from goalpath.files.reference import as_text
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.schemas.verdict import Difference
from goalpath.text.json_text import parse_json
from goalpath.text.values import format_path
from goalpath.versions.entries import Label
from goalpath.versions.ledger import LabelStore


def apply_values(store: LabelStore, name: str, label: Label, values: Mapping[str, str]) -> Label:
    """Set values that a person or a model typed, by their places. Raises `InputError` if the result is invalid."""
    for place, text in values.items():
        label = set_cell(label, place, text, store.columns) if store.columns else set_goal_value(label, place, text)
    store.validate(name, label, name)
    return label


def set_cell(row: Label, place: str, text: str, columns: Mapping[str, str]) -> Label:
    """`place` is a variable or its column."""
    variables = {column: variable for variable, column in columns.items()} | {v: v for v in columns}
    if place not in variables:
        raise InputError(f"Unknown column {place!r}. Name one of {', '.join(columns)}.{did_you_mean(place, variables)}")
    return row | {variables[place]: to_cell(_parse_typed(text, row.get(variables[place], "")))}


def to_cell(value: object) -> object:
    """A cell is text, a list or an object."""
    return value if isinstance(value, list | dict) else as_text(value)


def set_goal_value(case: Label, place: str, text: str) -> Label:
    """`place` is `GOAL.ARGUMENT` for a call, and `GOAL.keywords` or `GOAL.response` for a text goal."""
    case = deepcopy(case)
    goals = {goal["name"]: goal for goal in case["goal_details"] if "name" in goal}
    name, *rest = parse_path(goals, place)
    if name not in goals or not rest:
        raise InputError(f"{place!r} is not GOAL.ARGUMENT. The goals are {', '.join(goals)}.")
    goal = goals[name]
    fields = (goal.get("args") or {}) if "tool_name" in goal else goal
    path = parse_path(fields, format_path(tuple(rest)))
    try:
        value = _parse_typed(text, value_at(fields, path))
    except (LookupError, TypeError):
        hint = did_you_mean(format_path(path), fields)
        remedy = f"Name a value that it has, or give the whole case with --replacement FILE.{hint}"
        raise InputError(f"The goal {name} has no {format_path(path)!r}. {remedy}") from None
    if "tool_name" in goal:
        return set_arguments(case, str(name), [Difference(path=format_path(path), actual=value)])
    value_at(fields, path[:-1])[path[-1]] = [text] if path == ("keywords",) and not isinstance(value, list) else value
    return case


def _parse_typed(text: str, old: Any) -> Any:
    """What someone means by typing `text` in place of `old`: text stays text, and anything else is read as JSON."""
    try:
        value = parse_json(text, "")
    except InputError:
        return text
    return text if isinstance(old, str) and not isinstance(value, str) else value
