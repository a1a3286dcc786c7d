"""A goal graph in the terminal."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from goalpath.report.console import out, styled
from goalpath.report.diagram import Node, diagram_of, rules_of
from goalpath.report.words import SIGNS, STATUSES, bare_reason, clipped
from goalpath.schemas.case import Case
from goalpath.schemas.verdict import GoalOutcome, Verdict

_COLOURS = {"met": "green", "missed": "red", "out_of_order": "yellow", "skipped": "dim"}
_MOST_LANES = 8
_DEMAND_LENGTH = 400


def print_graph(case: Case, verdict: Verdict | None = None) -> None:
    """Print the goals and their edges. With a verdict, also what became of each goal, and the reasons for a failure."""
    nodes = diagram_of(case)
    outcomes = {outcome.name: outcome for outcome in verdict.goals} if verdict else {}
    findings = verdict.findings if verdict else ()
    lanes = max((node.lane + 1 for node in nodes), default=0)
    for row, node in enumerate(nodes):
        outcome = outcomes.get(node.name)
        sign = styled((SIGNS[outcome.status], f"bold {_COLOURS[outcome.status]}") if outcome else ("●", "cyan"))
        if lanes <= _MOST_LANES:
            beside, below = _junction(nodes, row, lanes, sign), _lanes_below(nodes, row, lanes)
        else:
            beside, below = sign + " ", styled("  ")
        lines = [_heading(node, outcome), *_details(node, nodes)]
        lines += [styled((bare_reason(f), "red")) for f in findings if f.goal == node.name]
        print_beside(beside, below, lines)
    for label, rule in rules_of(case):
        print_beside(styled(("· ", "dim")), styled("  "), [styled((f"{label}: ", "dim"), rule)])
    for finding in findings:
        if finding.goal is None:
            print_beside(styled((f"{SIGNS['missed']} ", "bold red")), styled("  "), [styled((finding.reason, "red"))])


def print_beside(first: Text, rest: Text, lines: Sequence[Text]) -> None:
    """Print `lines` with `first` in the margin of the first and `rest` in that of the others.

    Only a terminal gets long lines folded, so that a log can be searched.
    """
    width = max(out.width - rest.cell_len, 20)
    folded = (part for line in lines for part in (line.wrap(out, width) if out.is_terminal else line.split()))
    for number, part in enumerate(folded):
        out.print((rest if number else first) + part)


def _heading(node: Node, outcome: GoalOutcome | None) -> Text:
    heading = styled((node.name, "bold"), "  ", (node.action, "cyan"), ("  optional" if node.optional else "", "dim"))
    if outcome:
        place = "" if outcome.message is None else f", message {outcome.message + 1}"
        heading += styled("  ", (f"{STATUSES[outcome.status]}{place}", _COLOURS[outcome.status]))
    return heading


def _details(node: Node, nodes: Sequence[Node]) -> Iterator[Text]:
    if node.after:
        yield styled(("  after ", "dim"), (", ".join(nodes[row].name for row in node.after), "dim"))
    for label, demand in node.demands:
        yield styled((f"  {label}: ", "dim"), clipped(demand, _DEMAND_LENGTH).replace("\n", "\n    "))
    # The line also leaves room for a lane to show between this goal and the next.
    if not node.demands and not node.after:
        yield styled(("  any will do", "dim"))
    if node.note:
        yield styled((f"  {node.note}", "italic dim"))


def _open_lanes(nodes: Sequence[Node], row: int) -> set[int]:
    """The lanes that go on below `row`."""
    return {node.lane for node in nodes[: row + 1] if node.until > row}


def _lanes_below(nodes: Sequence[Node], row: int, lanes: int) -> Text:
    going_on = _open_lanes(nodes, row)
    return styled(("".join("│ " if lane in going_on else "  " for lane in range(lanes)), "dim"))


def _junction(nodes: Sequence[Node], row: int, lanes: int, sign: Text) -> Text:
    """The margin of a goal's own line, where the lanes of the goals before it turn toward its sign."""
    own, going_on = nodes[row].lane, _open_lanes(nodes, row)
    joining = {nodes[earlier].lane for earlier in nodes[row].after}
    left, right = min({own, *joining}), max({own, *joining})
    margin = Text()
    for lane in range(lanes):
        if lane == own:
            margin += sign
        elif lane in joining:
            at_left, between, at_right = "├┼┤" if lane in going_on else "╰┴╯"
            margin.append(at_left if lane == left else at_right if lane == right else between, "dim")
        else:
            margin.append("│" if lane in going_on else "─" if left < lane < right else " ", "dim")
        margin.append("─" if left <= lane < right else " ", "dim")
    return margin
