"""A goal's arguments as a tree in which each place knows its own rule."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from goalpath.schemas.goal import CallPattern, Strategy
from goalpath.schemas.matcher import Matcher
from goalpath.schemas.tool import Tool
from goalpath.text.values import Path, dotted

IGNORE = "<IGNORE>"


@dataclass(frozen=True, slots=True)
class Expected:
    path: Path
    value: Any
    strategy: Strategy
    matcher: Matcher | None
    keys: dict[str, "Expected"] | None
    items: list["Expected"] | None
    ignored: bool
    """Nothing here is looked at, not even whether it is there."""
    takes_its_equal: bool = False
    """Whatever Python finds equal to `value` matches. Not so with a matcher, or where `true` could pass for 1."""


@dataclass(frozen=True, slots=True)
class ExpectedArguments:
    keys: dict[str, Expected]
    closed: bool
    """Other arguments are refused."""
    defaults: Mapping[str, Any]

    @property
    def accepts_anything(self) -> bool:
        return not self.closed and all(place.ignored for place in self.keys.values())


def expected_arguments(pattern: CallPattern, tool: Tool | None) -> ExpectedArguments:
    rules = pattern.goalpath
    args = {} if pattern.args is None or list(pattern.args) == ["IGNORE"] else deepcopy(pattern.args)
    for path in rules.matchers:
        _make_room(args, path)
    strategies = pattern.arg_matching or {}
    return ExpectedArguments(
        {key: _place((key,), value, "strict", strategies, rules.matchers) for key, value in args.items()},
        closed=pattern.args is None or rules.extra_args == "forbid",
        defaults=rules.defaults | (tool.defaults if tool else {}),
    )


def _make_room(args: dict[str, Any], path: str) -> None:
    """A matcher may name an argument that `args` leaves out."""
    if path in args:
        return
    key, _, rest = path.partition(".")
    inner = args.setdefault(key, {} if rest else IGNORE)
    if rest and isinstance(inner, dict):
        _make_room(inner, rest)


def spellings(path: Path) -> tuple[str, str]:
    """`flights.0.date` names one item's key, and `flights.date` that of every item."""
    return dotted(path), dotted(tuple(step for step in path if isinstance(step, str)))


def _place(
    path: Path, value: Any, inherited: Strategy, strategies: Mapping[str, Strategy], matchers: Mapping[str, Matcher]
) -> Expected:
    exact, general = spellings(path)
    strategy = strategies.get(exact) or strategies.get(general) or inherited
    matcher = matchers.get(exact) or matchers.get(general)
    keys = items = None
    if matcher:
        return Expected(path, value, strategy, matcher, None, None, ignored=False)
    if isinstance(value, dict):
        keys = {key: _place((*path, key), item, strategy, strategies, matchers) for key, item in value.items()}
    elif isinstance(value, list):
        items = [_place((*path, index), item, strategy, strategies, matchers) for index, item in enumerate(value)]
    inside = keys.values() if keys else items or ()
    ignored = value == IGNORE or (strategy == "ignore" and all(place.ignored for place in inside))
    takes_its_equal = value not in (0, 1) and all(place.takes_its_equal for place in inside)
    return Expected(path, value, strategy, None, keys, items, ignored, takes_its_equal)


def plain(value: Any) -> Expected:
    """A value to be compared by the default rules."""
    return _place((), value, "strict", {}, {})
