"""A case's goal graph, laid out for the page and drawn for the terminal and for Mermaid.

Each goal has a row, below all goals that must come before it. Its edges run down a lane beside the rows, as in a commit
graph, which stays narrow however many goals there are.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from rich.text import Text

from goalpath.evaluator.arguments import IGNORE, named_arguments
from goalpath.evaluator.bindings import describe_binding
from goalpath.evaluator.prepared import prepare_case
from goalpath.masking.masker import mask_case
from goalpath.report.case_summary import describe_outcome
from goalpath.report.console import print_with_margin, printable, styled, truncate
from goalpath.report.display_names import SIGNS, STATUSES, reason_without_goal
from goalpath.schemas.case import Case
from goalpath.schemas.goal import CallSpec, Goal, InteractionGoal, TextGoal, ToolGoal
from goalpath.schemas.graph import build_graph
from goalpath.schemas.matcher import Matcher
from goalpath.schemas.verdict import GoalOutcome, Verdict
from goalpath.text.values import clip, format_value

_MAX_VALUE_LENGTH = 2000
_COLOURS = {"met": "green", "missed": "red", "out_of_order": "yellow", "skipped": "dim"}
_MAX_LANES = 8
_TERMINAL_VALUE_LENGTH = 400
_MERMAID_STYLES = {
    "met": "fill:#e1f5e9,stroke:#11703f",
    "missed": "fill:#fdeaec,stroke:#b92030,stroke-width:3px",
    "out_of_order": "fill:#fdf1d4,stroke:#855400,stroke-width:3px",
    "skipped": "fill:#f3f5f8,stroke:#8690a1",
}
_MERMAID_REQUIREMENTS = 4
_MERMAID_LINE_LENGTH = 48

Requirement = tuple[str, str]
"""What is looked at, and what it must be."""


@dataclass(frozen=True)
class GoalNode:
    name: str
    action: str
    """Such as `call pay` or `reply`."""
    requirements: list[Requirement]
    optional: bool
    note: str | None
    after: list[int]
    """The rows of the goals that have an edge to this one."""
    lane: int
    last_row: int
    """The last row that this goal's lane must reach."""


def lay_out_goals(case: Case) -> list[GoalNode]:
    """One node per goal, in topological order. A goal continues a lane that ends at it, or takes the first free one."""
    prepared = prepare_case(case)
    graph = build_graph(case.goals, prepared.goals)
    rows = {goal.name: row for row, goal in enumerate(prepared.goals)}
    nodes: list[GoalNode] = []
    lane_ends: dict[int, int] = {}
    for row, goal in enumerate(prepared.goals):
        after = sorted(rows[name] for name in graph.predecessors(goal.name))
        ending_here = [nodes[earlier].lane for earlier in after if nodes[earlier].last_row == row]
        lane = min(ending_here) if ending_here else next(lane for lane in count() if lane_ends.get(lane, -1) < row)
        lane_ends[lane] = max((rows[name] for name in graph.successors(goal.name)), default=row)
        node = GoalNode(
            name=goal.name,
            action=_describe_action(goal),
            requirements=list(_list_requirements(goal)),
            optional=row in prepared.optional or row in prepared.replaceable,
            note=goal.goalpath.note,
            after=after,
            lane=lane,
            last_row=lane_ends[lane],
        )
        nodes.append(node)
    return nodes


def list_requirements(case: Case) -> list[Requirement]:
    """What a case requires or permits outside its graph."""
    return [
        *(("A judge checks", assertion.check) for assertion in case.assertions),
        *(("Allowed", _describe_spec(spec)) for spec in case.goalpath.allowed),
        *(("Forbidden", _describe_spec(spec)) for spec in case.goalpath.forbidden),
        *(("No reply contains", format_value(keyword)) for keyword in case.goalpath.forbidden_keywords),
    ]


def _describe_action(goal: Goal) -> str:
    if isinstance(goal, ToolGoal):
        settings = goal.goalpath
        verb = "ask the user, then call" if settings.confirm else "call" if settings.check is None else "check with"
        return f"{verb} {goal.tool_name}{' or a like tool' * settings.any_tool}{', and fail' * settings.expect_failure}"
    return "show a widget" if isinstance(goal, InteractionGoal) else "reply"


def _list_requirements(goal: Goal) -> Iterator[Requirement]:
    if isinstance(goal, ToolGoal):
        yield from _describe_arguments(goal)
        if goal.args is None or goal.goalpath.extra_args == "forbid":
            yield "other arguments" if goal.args else "arguments", "none"
        if goal.goalpath.result_contains:
            yield "result contains", ", ".join(map(format_value, goal.goalpath.result_contains))
        if goal.goalpath.check:
            yield "outcome", describe_outcome(goal.goalpath.check)
        if goal.goalpath.provides:
            yield "must be looked up before use", ", ".join(map(format_value, goal.goalpath.provides))
    elif isinstance(goal, InteractionGoal):
        yield goal.identifier.key, format_value(goal.identifier.value, _MAX_VALUE_LENGTH)
    else:
        yield from _list_reply_requirements(goal)


def _list_reply_requirements(goal: TextGoal) -> Iterator[Requirement]:
    settings = goal.goalpath
    forms = ((word, *settings.alternatives.get(str(word), ())) for word in goal.required_keywords)
    if keywords := [*(" or ".join(map(format_value, one)) for one in forms), *map(describe_binding, goal.bindings)]:
        yield "keywords", ", ".join(keywords)
    if settings.answer or settings.declines:
        yield "answer", settings.answer or "declines"
    if settings.optional_keywords:
        yield "optional keywords", ", ".join(map(format_value, settings.optional_keywords))
    if goal.reference_answer:
        yield "example, compared only by a judge", goal.reference_answer


def _describe_spec(spec: CallSpec) -> str:
    arguments = ", ".join(f"{path}: {requirement}" for path, requirement in _describe_arguments(spec))
    return f"{spec.tool_name}({arguments})" if arguments else spec.tool_name


def _describe_arguments(spec: CallSpec) -> Iterator[Requirement]:
    args, matchers, strategies = named_arguments(spec), spec.goalpath.matchers, spec.arg_matching or {}
    for path in {**args, **strategies, **matchers}:
        value = format_value(args[path], _MAX_VALUE_LENGTH) if path in args else "as above"
        strategy = strategies.get(path, "strict")
        if path in matchers:
            yield path, _describe_matcher(matchers[path], value)
        elif strategy == "ignore" or args.get(path) == IGNORE:
            yield path, "anything"
        elif strategy != "strict":
            yield path, f"{value} ({strategy})"
        elif path in args:
            yield path, value


def _describe_matcher(matcher: Matcher, value: str) -> str:
    if matcher.exact:
        return f"{value} (exactly)"
    if matcher.pattern is not None:
        return f"matches {matcher.pattern}"
    if matcher.tolerance is not None:
        return f"{value} (within {matcher.tolerance:g})"
    if matcher.one_of is not None:
        return f"one of {format_value(list(matcher.one_of), _MAX_VALUE_LENGTH)}"
    return describe_binding(matcher)


def print_graph(case: Case, verdict: Verdict | None = None) -> None:
    """Print the goals and their edges. With a verdict, also the status of each goal, and the reasons for a failure."""
    case = mask_case(case)
    nodes = lay_out_goals(case)
    outcomes = {outcome.name: outcome for outcome in verdict.goals} if verdict else {}
    findings = verdict.findings if verdict else ()
    lanes = max((node.lane + 1 for node in nodes), default=0)
    for row, node in enumerate(nodes):
        outcome = outcomes.get(node.name)
        sign = styled((SIGNS[outcome.status], f"bold {_COLOURS[outcome.status]}") if outcome else ("●", "cyan"))
        if lanes <= _MAX_LANES:
            beside, below = _draw_junction(nodes, row, lanes, sign), _draw_lanes(nodes, row, lanes)
        else:
            beside, below = sign + " ", styled("  ")
        lines = [_format_heading(node, outcome), *_format_details(node, nodes)]
        lines += [styled((reason_without_goal(f), "red")) for f in findings if f.goal == node.name]
        print_with_margin(beside, below, lines)
    for label, requirement in list_requirements(case):
        print_with_margin(styled(("· ", "dim")), styled("  "), [styled((f"{label}: ", "dim"), requirement)])
    for finding in findings:
        if finding.goal is None:
            print_with_margin(
                styled((f"{SIGNS['missed']} ", "bold red")), styled("  "), [styled((finding.reason, "red"))]
            )


def _format_heading(node: GoalNode, outcome: GoalOutcome | None) -> Text:
    heading = styled((node.name, "bold"), "  ", (node.action, "cyan"), ("  optional" if node.optional else "", "dim"))
    if outcome:
        place = "" if outcome.message is None else f", message {outcome.message + 1}"
        heading += styled("  ", (f"{STATUSES[outcome.status]}{place}", _COLOURS[outcome.status]))
    return heading


def _format_details(node: GoalNode, nodes: Sequence[GoalNode]) -> Iterator[Text]:
    if node.after:
        yield styled(("  after ", "dim"), (", ".join(nodes[row].name for row in node.after), "dim"))
    for label, requirement in node.requirements:
        yield styled((f"  {label}: ", "dim"), truncate(requirement, _TERMINAL_VALUE_LENGTH).replace("\n", "\n    "))
    # The line also leaves room for a lane to show between this goal and the next.
    if not node.requirements and not node.after:
        yield styled(("  no conditions", "dim"))
    if node.note:
        yield styled((f"  {node.note}", "italic dim"))


def _open_lanes(nodes: Sequence[GoalNode], row: int) -> set[int]:
    """The lanes that continue below `row`."""
    return {node.lane for node in nodes[: row + 1] if node.last_row > row}


def _draw_lanes(nodes: Sequence[GoalNode], row: int, lanes: int) -> Text:
    open_lanes = _open_lanes(nodes, row)
    return styled(("".join("│ " if lane in open_lanes else "  " for lane in range(lanes)), "dim"))


def _draw_junction(nodes: Sequence[GoalNode], row: int, lanes: int, sign: Text) -> Text:
    """The margin of a goal's own line, where the lanes of the goals before it turn toward its sign."""
    own, open_lanes = nodes[row].lane, _open_lanes(nodes, row)
    joining = {nodes[earlier].lane for earlier in nodes[row].after}
    left, right = min({own, *joining}), max({own, *joining})
    margin = Text()
    for lane in range(lanes):
        if lane == own:
            margin += sign
        elif lane in joining:
            at_left, between, at_right = "├┼┤" if lane in open_lanes else "╰┴╯"
            margin.append(at_left if lane == left else at_right if lane == right else between, "dim")
        else:
            margin.append("│" if lane in open_lanes else "─" if left < lane < right else " ", "dim")
        margin.append("─" if left <= lane < right else " ", "dim")
    return margin


def to_mermaid(case: Case, *, verdict: Verdict | None = None) -> str:
    """Return a case's goal graph as Mermaid text. With a verdict, it shows each goal's status and the broken edges."""
    case = mask_case(case)
    nodes = lay_out_goals(case)
    statuses = {goal.name: goal.status for goal in verdict.goals} if verdict else {}
    broken = {(finding.after, finding.goal) for finding in verdict.findings} if verdict else set()
    lines = []
    for row, node in enumerate(nodes):
        status = statuses.get(node.name)
        lines.append(f'g{row}["{_format_mermaid_label(node, status)}"]' + (f":::{status}" if status else ""))
    for row, node in enumerate(nodes):
        for earlier in node.after:
            arrow = "-. broken .->" if (nodes[earlier].name, node.name) in broken else "-->"
            lines.append(f"g{earlier} {arrow} g{row}")
    lines += [f"classDef {status} {_MERMAID_STYLES[status]},color:#1a2130" for status in sorted(set(statuses.values()))]
    return "flowchart TD\n" + "".join(f"    {line}\n" for line in lines)


def _format_mermaid_label(node: GoalNode, status: str | None) -> str:
    lines = [node.action + (" (optional)" if node.optional else "")]
    lines += [f"{label}: {requirement}" for label, requirement in node.requirements[:_MERMAID_REQUIREMENTS]]
    if len(node.requirements) > _MERMAID_REQUIREMENTS:
        lines.append(f"and {len(node.requirements) - _MERMAID_REQUIREMENTS} more")
    lines = [clip(line, _MERMAID_LINE_LENGTH) for line in lines]
    if status:
        lines.append(f"{SIGNS[status]} {STATUSES[status]}")
    return "<br>".join(map(_escape_mermaid, [node.name, *lines]))


def _escape_mermaid(text: str) -> str:
    """Mermaid reads a label as Markdown and HTML, so ASCII signs that could be either become its entity codes.

    An underscore inside a word is safe, and so is a colon before a space.
    """
    unsafe = r"""["#$%&*;<>\[\\\]`{|}~\t\n]|(?<![^\W_])_|_(?![^\W_])|:(?! )|^[-+]|(?<=\d)[.)](?= )"""
    return re.sub(unsafe, lambda sign: f"#{ord(sign[0])};", printable(text))
