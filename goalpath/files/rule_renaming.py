"""Rename a tool or an argument in the text of `rules.yaml`, so that its comments and layout stay."""

import json
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import yaml

from goalpath.files.disk import read_text
from goalpath.files.rules import find_rules_file, load_rules

_TOOL_KEYS = ("calls", "except", "after", "call")


class RenamedRules(NamedTuple):
    path: Path
    text: str = ""
    changed: tuple[str, ...] = ()
    """The names of the rules."""
    warnings: tuple[str, ...] = ()


def rename_in_rules(cases: Path, tool: str, argument: str, new: str) -> RenamedRules:
    """The new text of a dataset's rules. Without `argument`, the tool itself is renamed."""
    if (path := find_rules_file(cases)) is None:
        return RenamedRules(cases)
    rules, text = load_rules(path).rules, read_text(path)
    edits: dict[yaml.Node, str] = {}
    changed, warnings = [], []
    for name, node in _list_entries(_get_value(yaml.compose(text, yaml.SafeLoader), "rules")):
        if argument:
            calls = rules[name.value].calls or ()
            keys = (key for key, _ in _list_entries(_get_value(node, "arguments")))
            found = {key: new + key.value[len(argument) :] for key in keys if key.value.split(".")[0] == argument}
            if found and calls != (tool,):
                if any(pattern == "writes" or fnmatchcase(tool, pattern) for pattern in calls):
                    warnings.append(f"{path}: {name.value} limits {argument} of other tools too. Add {new} by hand.")
                continue
        else:
            found = {scalar: new for scalar in _list_tool_scalars(node) if scalar.value == tool}
            for pattern in (scalar.value for scalar in _list_tool_scalars(node) if scalar.value != tool):
                if fnmatchcase(tool, pattern) != fnmatchcase(new, pattern):
                    warnings.append(
                        f"{path}: {pattern} in {name.value} matches only one of {tool} and {new}. Check it."
                    )
        edits |= found
        changed += [name.value] * bool(found)
    for scalar in sorted(edits, key=lambda scalar: -scalar.start_mark.index):
        text = text[: scalar.start_mark.index] + _quote(edits[scalar]) + text[scalar.end_mark.index :]
    return RenamedRules(path, text, tuple(changed), tuple(warnings))


def _quote(name: str) -> str:
    return name if name.isidentifier() and yaml.safe_load(name) == name else json.dumps(name, ensure_ascii=False)


def _list_entries(node: yaml.Node | None) -> list[tuple[yaml.Node, yaml.Node]]:
    return list(node.value) if isinstance(node, yaml.MappingNode) else []


def _get_value(node: yaml.Node | None, key: str) -> yaml.Node | None:
    return next((value for name, value in _list_entries(node) if name.value == key), None)


def _list_tool_scalars(node: yaml.Node) -> Iterator[yaml.Node]:
    for key, value in _list_entries(node):
        if isinstance(value, yaml.MappingNode):
            yield from () if key.value == "result" else _list_tool_scalars(value)
        elif key.value in _TOOL_KEYS:
            yield from value.value if isinstance(value, yaml.SequenceNode) else [value]
