"""A comparison for the terminal, and as Markdown for a pull request."""

import re
from collections import Counter

from goalpath.report.console import counted, printable, say
from goalpath.report.words import clipped, percent
from goalpath.schemas.comparison import CaseChange, Change, Comparison
from goalpath.schemas.verdict import Counts

_LISTED: dict[Change, tuple[str, str]] = {
    "newly_failing": ("Newly failing", "red"),
    "newly_passing": ("Newly passing", "green"),
    "flaky": ("Flaky", "yellow"),
}
# These keep the Markdown within the 65,536 characters of a comment on GitHub.
_ROWS = 30
_CELL_LENGTH = 240


def print_comparison(comparison: Comparison) -> None:
    for change, (title, colour) in _LISTED.items():
        if cases := [case for case in comparison.cases if case.change == change]:
            say((f"{title} ({len(cases):,})", f"bold {colour}"))
            width = max(len(case.case) for case in cases)
            for case in cases:
                edited = "  case edited" if case.edited else ""
                say(f"  {case.case:{width}}  {_passes(case.before)} → {_passes(case.after)}", (edited, "yellow"))
                if case.reason and change == "newly_failing":
                    say((f"    {case.reason}", "dim"))
            say()
    for sentence in _findings(comparison):
        say(sentence)
    say((_headline(comparison), "bold red" if comparison.regression else "bold"))


def as_markdown(comparison: Comparison) -> str:
    blocks = [f"### goalpath: {_headline(comparison)}", " ".join(_findings(comparison))]
    for warning in comparison.warnings:
        # A warning's names, which are the users' text, follow its colon.
        sentence, colon, names = warning.partition(": ")
        blocks.append(f"> **Warning:** {sentence}{colon}{names and _code(names.removesuffix('.'))}")
    for change, (title, _) in _LISTED.items():
        if cases := [case for case in comparison.cases if case.change == change]:
            table = ["| Case | Passed before | Passed after | Why it fails |", "|---|---|---|---|"]
            blocks += [f"**{title} ({len(cases):,})**", "\n".join([*table, *map(_row, cases[:_ROWS])])]
            if len(cases) > _ROWS:
                blocks.append(f"And {len(cases) - _ROWS:,} more, which `goalpath compare` lists.")
    return "\n\n".join(blocks)


def _headline(comparison: Comparison) -> str:
    failing = sum(case.change == "newly_failing" for case in comparison.cases)
    if comparison.regression:
        return f"Regression: {counted(failing, 'case')} newly failing." if failing else "Regression: fewer runs pass."
    if comparison.not_judged:
        return f"Undecided: {counted(len(comparison.not_judged), 'case')} could no longer be judged."
    return "No regression beyond noise." if failing else "No regression."


def _findings(comparison: Comparison) -> list[str]:
    changes = Counter(case.change for case in comparison.cases)
    tally = ", ".join(f"{count:,} {change.replace('_', ' ')}" for change, count in changes.items())
    p = "p < 0.001" if comparison.p_value < 0.001 else f"p = {comparison.p_value:.3f}"
    reading = {
        "noise": "Overall, this cannot be told from noise",
        "better": "This gain is more than noise",
        "worse": "This drop is more than noise",
    }[comparison.trend]
    return [
        f"{counted(len(comparison.cases), 'case')} compared: {tally}.",
        f"Pass rate {percent(comparison.pass_rate_before)} → {percent(comparison.pass_rate_after)}. "
        f"{reading} (paired test, {p}).",
    ]


def _passes(counts: Counts) -> str:
    return f"{counts.passed:,}/{counts.passed + counts.failed:,}"


def _row(case: CaseChange) -> str:
    name = _code(case.case) + (" (case edited)" if case.edited else "")
    cells = [name, _passes(case.before), _passes(case.after), _code(case.reason) if case.reason else ""]
    return "| " + " | ".join(re.sub(r"(\\*)\|", r"\1\1\\|", cell) for cell in cells) + " |"


def _code(text: str) -> str:
    """A code span, inside which nothing is markup, a link or a mention."""
    line = clipped(" ".join(printable(text).split()), _CELL_LENGTH)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"
