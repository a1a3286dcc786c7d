"""Rename a tool or an argument in the text of `rules.yaml`, so that its comments and layout stay."""

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import yaml

from goalpath.files.disk import read_text
from goalpath.files.rules import find_rules_file, parse_rules
from goalpath.schemas.errors import InputError
from goalpath.schemas.rules import WRITES, Rule

_ANCHOR = re.compile(r"(&\S+\s+)?")
_TOOL_KEYS = ("calls", "except", "after", "call")


class RenamedRules(NamedTuple):
    path: Path
    old_text: str = ""
    text: str = ""
    changed: tuple[str, ...] = ()
    """The names of the rules."""
    warnings: tuple[str, ...] = ()


def rename_in_rules(cases: Path, tool: str, argument: str, new: str) -> RenamedRules:
    """The new text of a dataset's rules. Without `argument`, the tool itself is renamed.

    What covers other tools too, such as `delete_*` or a limit on all writes, stays and gets the new name beside it.
    """
    if (path := find_rules_file(cases)) is None:
        return RenamedRules(cases)
    text = old_text = read_text(path)
    before, editor, warnings = parse_rules(text, path).rules, _Editor(text), []
    for name, node in _list_entries(_get_value(yaml.compose(text, yaml.SafeLoader), "rules")):
        if argument:
            _rename_limits(editor, _get_value(node, "arguments"), before.get(name.value), tool, argument, new)
            continue
        for names in _list_tool_values(node):
            if pattern := _rename_tool(editor, names, tool, new):
                warnings.append(f"{path}: {pattern} in {name.value} matches {new}, but did not match {tool}. Check it.")
    text = editor.apply()
    after = parse_rules(text, f"{path} (as it would be after the renaming)").rules
    for key, rule in before.items() if argument else ():
        renamed = _rename_paths(rule, tool, argument, new)
        kept = rule.arguments.keys() - (renamed if rule.calls == (tool,) else ())
        if after[key].arguments.keys() != {*kept, *renamed.values()}:
            raise InputError(f"{path}: {key} shares its arguments through a YAML alias. Write them out first.")
    changed = tuple(key for key in before if before[key] != after[key])
    return RenamedRules(path, old_text, text, changed, tuple(warnings))


class _Editor:
    """Collects changes to the scalars of a YAML text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._edits: dict[yaml.Node, str] = {}

    def replace(self, scalar: yaml.Node, text: str) -> None:
        self._edits[scalar] = text

    def add_after(self, parent: yaml.Node, scalar: yaml.Node, text: str) -> None:
        """Add an item to a list, after one of its scalars."""
        self.replace(scalar, f"{_quote(scalar.value)}{self._separator(parent, scalar)}{text}")

    def add_before(self, parent: yaml.Node, key: yaml.Node, text: str) -> None:
        """Add an entry to a mapping, before one of its keys."""
        self.replace(key, f"{text}{self._separator(parent, key)}{_quote(key.value)}")

    def _separator(self, parent: yaml.Node, child: yaml.Node) -> str:
        start = child.start_mark
        newline = "\r\n" if "\r\n" in self._text else "\n"
        is_inline = getattr(parent, "flow_style", False)
        return ", " if is_inline else newline + self._text[start.index - start.column : start.index]

    def apply(self) -> str:
        text = self._text
        for scalar in sorted(self._edits, key=lambda scalar: -scalar.start_mark.index):
            anchor = _ANCHOR.match(text, scalar.start_mark.index)
            assert anchor
            text = text[: anchor.end()] + self._edits[scalar] + text[scalar.end_mark.index :]
        return text


def _rename_tool(editor: _Editor, names: yaml.Node, tool: str, new: str) -> str | None:
    """Return a pattern that only the new name matches, if there is one."""
    scalars = names.value if isinstance(names, yaml.SequenceNode) else [names]
    old_matches, new_matches = ([s for s in scalars if fnmatchcase(name, s.value)] for name in (tool, new))
    if exact := [scalar for scalar in scalars if scalar.value == tool]:
        for scalar in exact:
            editor.replace(scalar, _quote(new))
    elif old_matches and not new_matches:
        if isinstance(names, yaml.SequenceNode):
            editor.add_after(names, old_matches[0], _quote(new))
        else:
            editor.replace(names, f"[{_quote(names.value)}, {_quote(new)}]")
    return new_matches[0].value if new_matches and not old_matches else None


def _rename_limits(editor: _Editor, limits: yaml.Node | None, rule: Rule | None, tool: str, old: str, new: str) -> None:
    if limits is None or rule is None:
        return
    renamed = _rename_paths(rule, tool, old, new)
    for key, _ in _list_entries(limits):
        if key.value in renamed and rule.calls == (tool,):
            editor.replace(key, _quote(renamed[key.value]))
        elif key.value in renamed and renamed[key.value] not in rule.arguments:
            limit = rule.arguments[key.value].model_dump(mode="json", exclude_defaults=True)
            editor.add_before(limits, key, f"{_quote(renamed[key.value])}: {json.dumps(limit, ensure_ascii=False)}")


def _rename_paths(rule: Rule, tool: str, old: str, new: str) -> dict[str, str]:
    """The new path of each limit that a rule puts on the tool's argument."""
    is_selected = any(name == WRITES or fnmatchcase(tool, name) for name in rule.calls or ())
    if not is_selected or any(fnmatchcase(tool, name) for name in rule.exempt):
        return {}
    return {path: new + path[len(old) :] for path in rule.arguments if path.split(".")[0] == old}


def _quote(name: str) -> str:
    return name if name.isidentifier() and yaml.safe_load(name) == name else json.dumps(name, ensure_ascii=False)


def _list_entries(node: yaml.Node | None) -> list[tuple[yaml.Node, yaml.Node]]:
    return list(node.value) if isinstance(node, yaml.MappingNode) else []


def _get_value(node: yaml.Node | None, key: str) -> yaml.Node | None:
    return next((value for name, value in _list_entries(node) if name.value == key), None)


def _list_tool_values(node: yaml.Node) -> Iterator[yaml.Node]:
    """Each name of a tool, or list of them, in a rule."""
    for key, value in _list_entries(node):
        if isinstance(value, yaml.MappingNode):
            yield from () if key.value == "result" else _list_tool_values(value)
        elif key.value in _TOOL_KEYS:
            yield value
