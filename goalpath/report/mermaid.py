"""A goal graph as a Mermaid flowchart."""

import re

from goalpath.report.console import printable
from goalpath.report.diagram import Node, diagram_of
from goalpath.report.words import SIGNS, STATUSES
from goalpath.schemas.case import Case
from goalpath.schemas.verdict import Verdict

_STYLES = {
    "met": "fill:#e1f5e9,stroke:#11703f",
    "missed": "fill:#fdeaec,stroke:#b92030,stroke-width:3px",
    "out_of_order": "fill:#fdf1d4,stroke:#855400,stroke-width:3px",
    "skipped": "fill:#f3f5f8,stroke:#8690a1",
}
_DEMANDS_SHOWN = 4
_LINE_LENGTH = 48


def to_mermaid(case: Case, *, verdict: Verdict | None = None) -> str:
    """A case's goal graph as Mermaid text. With a verdict, it shows what became of each goal and the broken edges."""
    nodes = diagram_of(case)
    statuses = {goal.name: goal.status for goal in verdict.goals} if verdict else {}
    broken = {(finding.after, finding.goal) for finding in verdict.findings} if verdict else set()
    lines = []
    for row, node in enumerate(nodes):
        status = statuses.get(node.name)
        lines.append(f'g{row}["{_label(node, status)}"]' + (f":::{status}" if status else ""))
    for row, node in enumerate(nodes):
        for earlier in node.after:
            arrow = "-. broken .->" if (nodes[earlier].name, node.name) in broken else "-->"
            lines.append(f"g{earlier} {arrow} g{row}")
    lines += [f"classDef {status} {_STYLES[status]},color:#1a2130" for status in sorted(set(statuses.values()))]
    return "flowchart TD\n" + "".join(f"    {line}\n" for line in lines)


def _label(node: Node, status: str | None) -> str:
    lines = [node.action + (" (optional)" if node.optional else "")]
    lines += [f"{label}: {demand}" for label, demand in node.demands[:_DEMANDS_SHOWN]]
    if len(node.demands) > _DEMANDS_SHOWN:
        lines.append(f"and {len(node.demands) - _DEMANDS_SHOWN} more")
    lines = [line if len(line) <= _LINE_LENGTH else f"{line[: _LINE_LENGTH - 1]}…" for line in lines]
    if status:
        lines.append(f"{SIGNS[status]} {STATUSES[status]}")
    return "<br>".join(map(_escaped, [node.name, *lines]))


def _escaped(text: str) -> str:
    """Mermaid reads a label as Markdown and HTML, so ASCII signs that could be either become its entity codes.

    An underscore inside a word is safe, and so is a colon before a space.
    """
    unsafe = r"""["#$%&*;<>\[\\\]`{|}~\t\n]|(?<![^\W_])_|_(?![^\W_])|:(?! )|^[-+]|(?<=\d)[.)](?= )"""
    return re.sub(unsafe, lambda sign: f"#{ord(sign[0])};", printable(text))
