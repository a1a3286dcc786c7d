"""Finding the names in rules that the tools lack. A mistyped name would turn its rule off, and nobody would notice."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from goalpath.evaluator.rules import matches_tool
from goalpath.files.disk import read_text
from goalpath.files.rules import load_rules, locate_key
from goalpath.schemas.errors import did_you_mean
from goalpath.schemas.rules import WRITES, Rule
from goalpath.schemas.tool import Tool
from goalpath.tools.effects import agent_named_by


def find_rule_faults(file: Path, tools: Sequence[Tool]) -> Iterator[str]:
    """One line for each fault. Raises `InputError` if the file does not load."""
    rules = load_rules(file).rules
    for name, rule in rules.items() if tools else ():
        for steps, problem in _find_unknown_names(rule, tools):
            line, place = locate_key(read_text(file), ("rules", name, *steps))
            yield f"{file}, line {line}: {place}: {problem}"


def _find_unknown_names(rule: Rule, tools: Sequence[Tool]) -> Iterator[tuple[tuple[str, ...], str]]:
    known = [tool.name for tool in tools]
    named: dict[tuple[str, ...], Sequence[str]] = {("calls",): rule.calls or (), ("except",): rule.exempt}
    named["after",] = rule.after.call if rule.after else ()
    named |= {("arguments", path, "from"): limit.source.call for path, limit in rule.arguments.items() if limit.source}
    for steps, names in named.items():
        for name in names:
            is_built_in = (name == WRITES and steps == ("calls",)) or agent_named_by(name)
            if not is_built_in and not any(matches_tool(tool, [name]) for tool in known):
                yield steps, f"{name!r} is not among the tools. Correct it.{did_you_mean(name, known)}"
    calls = rule.calls or ()
    selected = [tool for tool in tools if WRITES in calls or matches_tool(tool.name, calls)]
    taken = {key for tool in selected for key in tool.properties}
    for path in rule.arguments if taken else ():
        if path not in taken and (key := path.partition(".")[0]) not in taken:
            yield ("arguments", path), f"none of the rule's tools takes {key!r}. Correct it.{did_you_mean(key, taken)}"
