"""Finding the names in rules that the tools lack. A mistyped name would turn its rule off, and nobody would notice."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rapidfuzz.distance import OSA

from goalpath.evaluator.rules import matches_tool
from goalpath.files.disk import read_text
from goalpath.files.rules import load_rules, locate_key
from goalpath.schemas.case import Case
from goalpath.schemas.errors import did_you_mean
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.rules import WRITES, Rule, Rules
from goalpath.schemas.tool import Tool
from goalpath.tools.effects import agent_named_by


def find_rule_faults(file: Path, tools: Sequence[Tool]) -> Iterator[str]:
    """One line for each fault. Raises `InputError` if the file does not load."""
    rules = load_rules(file).rules
    for name, rule in rules.items() if tools else ():
        for steps, problem in _find_unknown_names(rule, tools):
            line, place = locate_key(read_text(file), ("rules", name, *steps))
            yield f"{file}, line {line}: {place}: {problem}"


def find_ineffective_rules(rules: Rules, tools: Sequence[Tool], cases: Iterable[Case]) -> Iterator[str]:
    """One line for each name that makes its rule check nothing, as far as the tools and the cases show that.

    Cases name only some of the tools, and a forbidden tool need not exist. There, only a near miss is a fault.
    """
    defined = {tool.name: tool for tool in tools}
    taken = {tool.name: set(tool.properties) for tool in tools}
    for case in cases if rules.rules else ():
        for goal in case.goal_details:
            if isinstance(goal, ToolGoal):
                taken.setdefault(goal.tool_name, set()).update(goal.args or ())
    for name, rule in rules.rules.items():
        calls = rule.calls or ()
        for wanted in calls:
            is_known = wanted == WRITES or agent_named_by(wanted) or any(matches_tool(t, [wanted]) for t in taken)
            if not is_known and ((tools and not rule.forbid) or _has_near_miss(wanted, taken)):
                remedy = f"Correct it, or define it with --tools.{did_you_mean(wanted, taken)}"
                yield f"Rule {name} is about {wanted!r}, which is not among the tools. {remedy}"
        selected = [tool for tool in taken if WRITES in calls or matches_tool(tool, calls)]
        keys = {key for tool in selected for key in taken[tool]}
        is_complete = selected and all(tool in defined and defined[tool].properties for tool in selected)
        for path in rule.arguments:
            if keys.isdisjoint((path, key := path.partition(".")[0])) and (is_complete or _has_near_miss(key, keys)):
                remedy = f"Correct it, or define it with --tools.{did_you_mean(key, keys)}"
                yield f"Rule {name} limits {key!r}, which none of its tools takes. {remedy}"


def _has_near_miss(name: str, known: Iterable[str]) -> bool:
    """One slip apart, but not in the first letter, as `get_` and `set_` are, or in a number."""
    plain, *others = ("".join(filter(str.isalnum, one.casefold())) for one in (name, *known))
    return any(
        other[:1] == plain[:1] and OSA.distance(plain, other) <= (len(plain) > 4 and (plain + other).isalpha())
        for other in others
    )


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
