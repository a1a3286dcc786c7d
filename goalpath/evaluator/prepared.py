"""A case made ready for scoring, once for all of its runs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from goalpath.evaluator.arguments import ExpectedArguments, expected_arguments
from goalpath.masking.case_secrets import CaseSecrets
from goalpath.masking.masker import Masker
from goalpath.schemas.case import Case, FailurePatterns
from goalpath.schemas.goal import Assertion, CallSpec, Goal, Keyword, TextGoal, ToolGoal
from goalpath.schemas.graph import GoalGraph, binding_sources, build_graph, topological_order
from goalpath.schemas.key_typos import find_key_typos
from goalpath.schemas.tool import Tool
from goalpath.text.values import format_arguments, to_text
from goalpath.tools.argument_kinds import may_match_by_chance
from goalpath.tools.effects import DeclaredEffects, ToolEffect, declared_effects, guess_effect


@dataclass(frozen=True, slots=True)
class PreparedCase:
    """What scoring needs to know about a case. A goal is identified by its position in `goals`."""

    case: Case
    faults: list[str]
    """Mistyped keys. No run can be judged while there are any."""
    secrets: CaseSecrets
    tools: Mapping[str, Tool]
    effects: DeclaredEffects
    """By tool name, the effects that the case or the tools declare."""
    failures: FailurePatterns
    allowed: Sequence[CallSpec]
    forbidden: Sequence[CallSpec]
    goals: list[Goal]
    """In topological order."""
    tool_goals: dict[int, ToolGoal]
    text_goals: frozenset[int]
    final_goals: frozenset[int]
    """The goals that no other follows, and that are bound to none."""
    checks: frozenset[str]
    """The names of the goals with `check`."""
    optional: frozenset[int]
    replaceable: frozenset[int]
    """The reads with `provides`, which another route may replace. They take part in no edge."""
    provided: list[tuple[int, Keyword]]
    """Each value in `provides`, with its goal."""
    any_tool: frozenset[int]
    leading_to: dict[int, list[int]]
    """For each goal with `any_tool`, the replaceable reads that come directly before it."""
    answered_by: dict[int, list[str]]
    """For each goal with `any_tool`, the facts of the replies that come directly after it."""
    confirmed: list[int]
    makes_writes: bool
    assertions: list[Assertion]
    tool_names: frozenset[str]
    """The tools that the goals call."""
    arguments: dict[int, ExpectedArguments]
    call_texts: dict[int, str]
    """Each tool goal written as a call, for messages."""
    first_duplicate: list[int]
    """For each goal, the first goal that has the same options, since it demands the same."""
    edges: list[tuple[int, int]]
    sources: dict[int, list[int]]
    """For each bound goal, the goals whose results it needs."""


def prepare_case(case: Case, tools: Iterable[Tool] = (), masker: Masker | None = None) -> PreparedCase:
    """Cases that share a `masker` read the environment's secrets only once."""
    definitions = {tool.name: tool for tool in tools}
    graph = build_graph(case.goals, case.named_goals)
    position = {name: index for index, name in enumerate(topological_order(graph))}
    goals = sorted(case.named_goals, key=lambda goal: position[goal.name])
    tool_goals = {index: goal for index, goal in enumerate(goals) if isinstance(goal, ToolGoal)}
    optional = _find_optional(goals)
    effects = _list_implied_writes(tool_goals.values()) | dict(
        declared_effects(definitions.values(), case.goalpath.effects)
    )
    replaceable = _find_replaceable(tool_goals.values(), goals, effects)
    any_tool = {goal.name for goal in tool_goals.values() if goal.goalpath.any_tool}
    skippable = optional | replaceable
    through_any_tool = skippable | any_tool
    edges = [
        (position[first], position[later])
        for first in graph.nodes - replaceable
        for later in _successors(graph, first, through_any_tool if first in any_tool else skippable)
        # One call may meet two goals with `any_tool`.
        if later not in replaceable and not (first in any_tool and later in any_tool)
    ]
    final = frozenset(index for index, goal in enumerate(goals) if not (graph[goal.name] or goal.bindings))
    arguments = {i: expected_arguments(goal, definitions.get(goal.tool_name)) for i, goal in tool_goals.items()}
    contents = [(_dump_demands(goal, arguments.get(index)), index in final) for index, goal in enumerate(goals)]
    first_with: dict[tuple[str, bool], int] = {}
    return PreparedCase(
        case=case,
        faults=find_key_typos(case),
        secrets=CaseSecrets(case, masker),
        tools=definitions,
        effects=effects,
        failures=case.goalpath.failures,
        allowed=case.goalpath.allowed,
        forbidden=case.goalpath.forbidden,
        goals=goals,
        tool_goals=tool_goals,
        text_goals=frozenset(index for index, goal in enumerate(goals) if isinstance(goal, TextGoal)),
        final_goals=final,
        checks=frozenset(goal.name for goal in tool_goals.values() if goal.goalpath.check is not None),
        optional=frozenset(position[name] for name in optional),
        replaceable=frozenset(position[name] for name in replaceable),
        provided=[(index, value) for index, goal in tool_goals.items() for value in goal.goalpath.provides or ()],
        any_tool=frozenset(position[name] for name in any_tool),
        leading_to={
            position[name]: [position[read] for read in graph.predecessors(name) if read in replaceable]
            for name in any_tool
        },
        answered_by={position[name]: _list_facts([goals[position[n]] for n in graph[name]]) for name in any_tool},
        confirmed=[index for index, goal in tool_goals.items() if goal.goalpath.confirm],
        makes_writes=any(goal.goalpath.extra_args == "forbid" for goal in tool_goals.values()),
        assertions=case.assertions,
        tool_names=frozenset(goal.tool_name for goal in tool_goals.values()),
        arguments=arguments,
        call_texts={i: f"{goal.tool_name}({format_arguments(goal.args or {})})" for i, goal in tool_goals.items()},
        first_duplicate=[first_with.setdefault(content, index) for index, content in enumerate(contents)],
        edges=sorted(edges),
        sources={
            index: [position[source] for source in sources]
            for index, goal in enumerate(goals)
            if (sources := binding_sources(goal))
        },
    )


def _dump_demands(goal: Goal, expected: ExpectedArguments | None) -> str:
    """A goal without its name, and without the values that it ignores."""
    nodes = expected.keys.items() if expected else ()
    ignored = {key for key, node in nodes if node.ignored and node.strategy == "ignore"}
    return goal.model_dump_json(exclude={"name": True, "args": ignored})


def _list_implied_writes(goals: Iterable[ToolGoal]) -> dict[str, ToolEffect]:
    """The tools whose name tells nothing, but whose call the user had to confirm, and whose goal is that of a write."""
    tools = (goal.tool_name for goal in goals if goal.goalpath.confirm and goal.goalpath.harmless_extras)
    return {tool: ToolEffect("write", "declared") for tool in tools if guess_effect(tool).effect is None}


def _list_facts(goals: Iterable[Goal]) -> list[str]:
    """A small number is in many results by chance, so a count goes with the word that it counts."""
    return [
        f"{to_text(word)} {goal.goalpath.counts.get(to_text(word), '')}".strip()
        for goal in goals
        if isinstance(goal, TextGoal)
        for word in goal.required_keywords
        if not may_match_by_chance(word) or to_text(word) in goal.goalpath.counts
    ]


def _find_optional(ordered_goals: list[Goal]) -> set[str]:
    """The goals that may be left out. One whose result a required goal needs is required too."""
    optional = {goal.name for goal in ordered_goals if goal.goalpath.optional}
    for goal in reversed(ordered_goals):
        if goal.name not in optional:
            optional.difference_update(binding_sources(goal))
    return optional


def _find_replaceable(tool_goals: Iterable[ToolGoal], goals: list[Goal], effects: DeclaredEffects) -> set[str]:
    """The reads with `provides`, unless their tool is declared a write, or a goal is bound to their result."""
    writes = {name for name, known in effects.items() if known.effect == "write"}
    names = {goal.name for goal in tool_goals if goal.goalpath.provides is not None and goal.tool_name not in writes}
    return names.difference(source for goal in goals for source in binding_sources(goal))


def _successors(graph: GoalGraph, name: str, optional: set[str]) -> Iterator[str]:
    """The goals that follow directly or through optional ones: leaving one out does not free its neighbours' order."""
    queue = list(graph[name])
    seen = set(queue)
    for later in queue:
        yield later
        if later in optional:
            queue += [further for further in graph[later] if further not in seen]
            seen.update(graph[later])
