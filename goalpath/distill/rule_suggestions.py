"""Finding the rules that nearly all runs of a log keep.

A first pass collects candidates from the checks that agents made before writing. A second pass counts with the code
that enforces rules, so a suggested rule flags exactly the runs that are given as its exceptions.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from goalpath.distill.checks import find_checks
from goalpath.distill.indexed_run import index_run
from goalpath.evaluator.candidates import Candidates
from goalpath.evaluator.rules import RuleChecker
from goalpath.evaluator.scanner import Scanner
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.errors import CannotJudge
from goalpath.schemas.rules import WRITES, Rule
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool

LEAST_SHARE = 0.9
LEAST_RUNS = 5
EXCEPTIONS_NAMED = 10
_MOST_CHECKS = 20


class SuggestedRule(NoExtraKeysModel):
    """A rule that nearly all runs keep. That does not show that it is right, so a person should decide."""

    name: str
    rule: Rule
    runs: int
    """The runs with a call that the rule is about."""
    kept: int
    exceptions: tuple[str, ...]
    """The ids of the first runs that break it."""


def infer_rules(read_runs: Callable[[], Iterable[Run]], tools: list[Tool]) -> list[SuggestedRule]:
    """`read_runs` is called twice."""
    tallies = {name: _Tally(Rule.model_validate(rule)) for name, rule in _list_candidates(read_runs(), tools)}
    scanner = Scanner(tools)
    for run in read_runs():
        try:
            candidates = scanner.read_run(run)
        except CannotJudge:
            continue
        for tally in tallies.values():
            tally.add(run.id, candidates)
    return [found for name, tally in tallies.items() if (found := tally.suggest(name))]


def _list_candidates(runs: Iterable[Run], tools: list[Tool]) -> Iterator[tuple[str, dict[str, Any]]]:
    id_paths: dict[str, set[str]] = defaultdict(set)
    id_arguments: set[str] = set()
    outcomes: Counter[tuple[str, str]] = Counter()
    for run in runs:
        indexed = index_run(run, tools)
        checks = find_checks(indexed, indexed.writes[-1].message, set()) if indexed.writes else {}
        outcomes.update(sorted({(c.tool, json.dumps(k.outcome)) for c, k in checks.items() if not k.identifies}))
        for call, check in checks.items():
            if check.identifies:
                id_paths[call.tool].update(check.outcome)
                sent = (pair for later in indexed.calls for pair in (later.arguments or {}).items())
                id_arguments.update(key for key, value in sent if value in check.outcome.values())
    if id_paths:
        paths = set().union(*id_paths.values())
        source = {"call": sorted(id_paths), "path": paths.pop() if len(paths) == 1 else ""}
        yield "identify-before-writes", {"calls": WRITES, "after": sorted(id_paths)}
        for key in sorted(id_arguments):
            yield f"only-own-{key}", {"calls": "*", "arguments": {key: {"from": source}}}
    yield "confirm-before-writes", {"calls": WRITES, "confirm": True}
    commonest: dict[str, dict[str, Any]] = {}
    for (tool, outcome), _ in outcomes.most_common(_MOST_CHECKS):
        commonest.setdefault(tool, json.loads(outcome))
    for tool, values in commonest.items():
        yield f"{tool}-first", {"calls": WRITES, "after": {"call": tool, "result": values.get("", values or None)}}


@dataclass
class _Tally:
    """Counts runs by the tools that a rule was about and those that broke it, so that it can be narrowed afterwards."""

    rule: Rule
    counts: Counter[tuple[frozenset[str], frozenset[str]]] = field(default_factory=Counter)
    exceptions: dict[str, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))
    """By tool, the number and id of the first runs in which it broke the rule."""
    seen: int = 0

    def add(self, run_id: str, candidates: Candidates) -> None:
        self.seen += 1
        checker = RuleChecker(candidates)
        calls = checker.list_successful_calls(self.rule)
        used = {call.tool for call in calls if self.rule.arguments.keys() <= (call.arguments or {}).keys()}
        broken = {finding.tool or "" for finding in checker.check_rule("", self.rule)}
        if used and (broken or not checker.undecided):
            self.counts[frozenset(used), frozenset(broken)] += 1
            for tool in broken:
                if len(self.exceptions[tool]) < EXCEPTIONS_NAMED:
                    self.exceptions[tool].append((self.seen, run_id))

    def suggest(self, name: str) -> SuggestedRule | None:
        """Leaves out the tools that mostly break the rule and, if that is not enough, all that often do."""
        used = {tool for tools, _ in self.counts for tool in tools}
        for least in (0.5, LEAST_SHARE):
            tools = {tool for tool in used if (counted := self._count({tool}))[1] >= least * counted[0]}
            runs, kept = self._count(tools)
            if runs >= LEAST_RUNS and kept >= LEAST_SHARE * runs:
                others = used - tools
                scope = (
                    {"exempt": tuple(sorted(others))} if len(others) < len(tools) else {"calls": tuple(sorted(tools))}
                )
                broken = sorted({run for tool in tools for run in self.exceptions[tool]})[:EXCEPTIONS_NAMED]
                rule = self.rule.model_copy(update=scope)
                return SuggestedRule(name=name, rule=rule, runs=runs, kept=kept, exceptions=tuple(i for _, i in broken))
        return None

    def _count(self, tools: set[str]) -> tuple[int, int]:
        """The runs that use any of these tools, and those of them in which none breaks the rule."""
        groups = [(broken, count) for (used, broken), count in self.counts.items() if used & tools]
        return sum(count for _, count in groups), sum(count for broken, count in groups if not broken & tools)
