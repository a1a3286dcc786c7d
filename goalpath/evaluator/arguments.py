"""Comparing a call's arguments with a goal's, and listing where they differ."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from goalpath.evaluator.bindings import RunFacts
from goalpath.evaluator.bipartite import maximum_matching, to_bits
from goalpath.evaluator.matchers import is_equal, resolve_matcher
from goalpath.schemas.goal import CallSpec, Strategy
from goalpath.schemas.matcher import Matcher
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Difference
from goalpath.text.fuzzy import fuzzy_equal
from goalpath.text.values import JsonPath, format_path, format_value, same_value

IGNORE = "<IGNORE>"

_ITEMS_COMPARED = 10
_NO_RULES = CallSpec.model_construct(tool_name="")


@dataclass(frozen=True, slots=True)
class ExpectedValue:
    """One node in the tree of a goal's arguments, with the rule that applies to it."""

    path: JsonPath
    value: Any
    strategy: Strategy
    matcher: Matcher | None = None
    keys: dict[str, "ExpectedValue"] | None = None
    items: list["ExpectedValue"] | None = None
    ignored: bool = False
    """Any value matches, and so does an absent one."""
    equality_suffices: bool = False
    """`actual == value` proves a match. It does not with a matcher, or where `true` could be taken for 1."""
    ordered: bool = False
    """It is a list whose order counts."""

    @property
    def may_be_absent(self) -> bool:
        return self.ignored or self.strategy == "optional"

    @property
    def is_literal(self) -> bool:
        """Whether a call is held to `value` itself: it is not ignored, and no matcher loosens or binds it."""
        return not self.ignored and (not self.matcher or bool(self.matcher.exact))

    @property
    def children(self) -> list["ExpectedValue"]:
        return [*self.keys.values()] if self.keys else self.items or []

    def walk(self) -> Iterator["ExpectedValue"]:
        """This node and all nodes below it."""
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True, slots=True)
class ExpectedArguments:
    """What a goal demands of a call's arguments."""

    keys: dict[str, ExpectedValue]
    forbids_extras: bool
    defaults: Mapping[str, Any]
    harmless_extras: bool = False
    """Despite `forbids_extras`, accept added prose, empty values, and fields restated as a result gave them."""
    paired: Sequence[Sequence[str]] = ()
    """Groups of list arguments that may only be reordered together."""

    @property
    def accepts_anything(self) -> bool:
        return not self.forbids_extras and all(node.ignored for node in self.keys.values())

    def gives(self, key: str) -> bool:
        """Whether the goal has a value for an argument. An optional null is as good as none."""
        return key in self.keys and not (self.keys[key].value is None and self.keys[key].strategy == "optional")

    def walk(self) -> Iterator[ExpectedValue]:
        return (node for top in self.keys.values() for node in top.walk())


def named_arguments(spec: CallSpec) -> dict[str, Any]:
    """Its `args`, which name none if they are null or have only Orchestrate's key `IGNORE`."""
    return {} if spec.args is None or list(spec.args) == ["IGNORE"] else spec.args


def expected_arguments(spec: CallSpec, tool: Tool | None) -> ExpectedArguments:
    """Combine a goal's `args`, `arg_matching` and `matchers` with the tool's defaults."""
    settings, args = spec.goalpath, named_arguments(spec)
    if settings.matchers:
        args = deepcopy(args)
    for path in settings.matchers:
        _add_missing_path(args, path)
    return ExpectedArguments(
        {key: _build_node((key,), value, "strict", spec) for key, value in args.items()},
        forbids_extras=spec.args is None or settings.extra_args == "forbid",
        defaults=settings.defaults | (tool.defaults if tool else {}),
        harmless_extras=settings.harmless_extras,
        paired=settings.paired,
    )


def _add_missing_path(args: dict[str, Any], path: str) -> None:
    """A matcher may name an argument that `args` leaves out."""
    if path in args:
        return
    key, _, rest = path.partition(".")
    inner = args.setdefault(key, {} if rest else IGNORE)
    if rest and isinstance(inner, dict):
        _add_missing_path(inner, rest)


def path_spellings(path: JsonPath) -> tuple[str, str]:
    """The two ways to name a path: `flights.0.date` for one item, and `flights.date` for every item."""
    return format_path(path), format_path(tuple(step for step in path if isinstance(step, str)))


def _build_node(path: JsonPath, value: Any, inherited: Strategy, spec: CallSpec) -> ExpectedValue:
    strategies, matchers = spec.arg_matching or {}, spec.goalpath.matchers
    exact, general = path_spellings(path)
    strategy = strategies.get(exact) or strategies.get(general) or inherited
    if matcher := matchers.get(exact) or matchers.get(general):
        return ExpectedValue(path, value, strategy, matcher)
    keys = items = None
    if isinstance(value, dict):
        keys = {key: _build_node((*path, key), item, strategy, spec) for key, item in value.items()}
    elif isinstance(value, list):
        items = [_build_node((*path, index), item, strategy, spec) for index, item in enumerate(value)]
    children = keys.values() if keys else items or ()
    ignored = value == IGNORE or (strategy == "ignore" and all(child.ignored for child in children))
    equality_suffices = value not in (0, 1) and all(child.equality_suffices for child in children)
    ordered = exact in spec.goalpath.ordered or general in spec.goalpath.ordered
    return ExpectedValue(path, value, strategy, None, keys, items, ignored, equality_suffices, ordered)


def arguments_match(expected: ExpectedArguments, actual: dict[str, Any] | None, facts: RunFacts) -> bool:
    """`actual` is None for arguments that are not a JSON object."""
    if actual is None:
        return expected.accepts_anything
    return (
        _keys_match(expected.keys, _add_defaults(expected, actual), facts)
        and not _forbidden_keys(expected, actual)
        and not (expected.paired and _find_unpaired(expected, actual, facts))
    )


def _find_unpaired(expected: ExpectedArguments, actual: dict[str, Any], facts: RunFacts) -> list[Sequence[str]]:
    """The groups of `paired` lists whose items are no longer side by side as in the goal."""
    unpaired: list[Sequence[str]] = []
    for group in expected.paired:
        keys = [
            key
            for key in group
            if key in expected.keys and expected.keys[key].items and isinstance(actual.get(key), list)
        ]
        columns = [expected.keys[key].children for key in keys]
        wanted = [
            ExpectedValue((), None, "strict", items=list(row), ordered=True) for row in zip(*columns, strict=False)
        ]
        rows = [list(row) for row in zip(*(actual[key] for key in keys), strict=False)]
        if not _value_matches(ExpectedValue((), None, "strict", items=wanted), rows, facts):
            unpaired.append(keys)
    return unpaired


def _add_defaults(expected: ExpectedArguments, actual: dict[str, Any]) -> dict[str, Any]:
    """An argument that is left out counts as its default."""
    if not expected.defaults:
        return actual
    required = {key for key, node in expected.keys.items() if node.strategy != "optional"}
    return {key: value for key, value in expected.defaults.items() if key in required} | actual


def _forbidden_keys(expected: ExpectedArguments, actual: dict[str, Any]) -> list[str]:
    """The extra arguments that the goal refuses. Null and the tool's default do not count as extra."""
    if not expected.forbids_extras:
        return []
    return [
        key
        for key, value in actual.items()
        if key not in expected.keys
        and value is not None
        and not (key in expected.defaults and is_equal(expected.defaults[key], value, _default_match))
    ]


def _keys_match(keys: dict[str, ExpectedValue], actual: dict[str, Any], facts: RunFacts) -> bool:
    for key, node in keys.items():
        value = actual.get(key)
        if value is None and node.may_be_absent:
            continue
        if key not in actual or not _value_matches(node, value, facts):
            return False
    return True


def _value_matches(node: ExpectedValue, actual: Any, facts: RunFacts) -> bool:
    if node.ignored or (node.equality_suffices and actual == node.value):
        return True
    if node.matcher:
        return resolve_matcher(node.matcher, node.value, facts, _default_match).accepts(actual)
    if node.keys is not None:
        return isinstance(actual, dict) and _keys_match(node.keys, actual, facts)
    if node.items is not None:
        return isinstance(actual, list) and _items_match(node.items, actual, facts, ordered=node.ordered)
    return fuzzy_equal(node.value, actual) if node.strategy == "fuzzy" else same_value(node.value, actual)


def _items_match(items: list[ExpectedValue], actual: list[Any], facts: RunFacts, *, ordered: bool) -> bool:
    if len(actual) != len(items):
        return False
    for item, value in zip(items, actual, strict=True):
        if not _value_matches(item, value, facts):
            is_elsewhere = not ordered and any(
                _value_matches(item, other, facts) for other in actual if other is not value
            )
            return is_elsewhere and len(_pair_items(items, actual, facts)) == len(actual)
    return True


def _default_match(expected: Any, actual: Any) -> bool:
    return _value_matches(_build_node((), expected, "strict", _NO_RULES), actual, RunFacts(day=None))


def _pair_items(items: list[ExpectedValue], actual: list[Any], facts: RunFacts) -> dict[int, int]:
    """Pair as many expected items as possible with actual ones, by position and in any order."""
    return maximum_matching(
        [to_bits([at for at, value in enumerate(actual) if _value_matches(item, value, facts)]) for item in items]
    )


class Mismatch(NamedTuple):
    """A cheap form of `Difference`. Most are only counted, to find the nearest call or list item."""

    kind: Literal["differs", "missing", "extra"]
    path: JsonPath
    node: ExpectedValue | None
    actual: Any = None
    rule: str | None = None
    place: JsonPath | None = None
    """The path in the call, in whose lists an item may have another position than in the goal's."""

    def to_difference(self, facts: RunFacts) -> Difference:
        expected, rule = None, None
        if self.node and self.node.matcher:
            _, expected, rule = resolve_matcher(self.node.matcher, self.node.value, facts, _default_match)
        elif self.node:
            expected, rule = self.node.value, self.rule or ("fuzzy" if self.node.strategy == "fuzzy" else None)
        return Difference(path=format_path(self.path), kind=self.kind, expected=expected, actual=self.actual, rule=rule)


def find_mismatches(expected: ExpectedArguments, actual: dict[str, Any], facts: RunFacts) -> list[Mismatch]:
    """Every place where a call's arguments differ from a goal's."""
    found = _key_mismatches(expected.keys, _add_defaults(expected, actual), facts)
    for first, *others in () if found else _find_unpaired(expected, actual, facts):
        rule = f"paired with {' and '.join(f'{key} = {format_value(expected.keys[key].value)}' for key in others)}"
        found.append(Mismatch("differs", (first,), expected.keys[first], actual[first], rule))
    return found + [Mismatch("extra", (key,), None, actual[key]) for key in _forbidden_keys(expected, actual)]


def _key_mismatches(keys: dict[str, ExpectedValue], actual: dict[str, Any], facts: RunFacts) -> list[Mismatch]:
    found = []
    for key, node in keys.items():
        if actual.get(key) is None and node.may_be_absent:
            continue
        if key not in actual:
            found.append(Mismatch("missing", node.path, node))
        elif not _value_matches(node, actual[key], facts):
            found += _value_mismatches(node, actual[key], facts)
    return found


def _value_mismatches(node: ExpectedValue, actual: Any, facts: RunFacts) -> list[Mismatch]:
    """Where a value that does not match differs. A list item without a match is compared with the nearest one."""
    if node.keys is not None and isinstance(actual, dict):
        return _key_mismatches(node.keys, actual, facts)
    if node.items is None or not isinstance(actual, list):
        return [Mismatch("differs", node.path, node, actual)]
    paired = _pair_items(node.items, actual, facts)
    if node.ordered and len(paired) == len(actual) == len(node.items):
        return [Mismatch("differs", node.path, node, actual, "in this order")]
    unpaired = sorted(set(range(len(actual))).difference(paired.values()))
    found = []
    for index, item in enumerate(node.items):
        if index not in paired and unpaired:
            tried = {other: _value_mismatches(item, actual[other], facts) for other in unpaired[:_ITEMS_COMPARED]}
            nearest = min(tried, key=lambda other: len(tried[other]))
            unpaired.remove(nearest)
            for one in tried[nearest]:
                found.append(one._replace(place=(*node.path, nearest, *(one.place or one.path)[len(item.path) :])))
        elif index not in paired:
            found.append(Mismatch("missing", item.path, item, place=(*node.path, "*")))
    return found + [Mismatch("extra", (*node.path, index), None, actual[index]) for index in unpaired]
