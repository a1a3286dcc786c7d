"""A comparison for the terminal, and as Markdown for a pull request."""

import re
from collections import Counter

from goalpath.grader.comparison import GradeComparison
from goalpath.masking.masker import mask
from goalpath.report.console import format_percent, pluralize, printable, say, truncate
from goalpath.schemas.comparison import CaseChange, Change, Comparison
from goalpath.schemas.verdict import Counts

_SECTIONS: dict[Change, tuple[str, str]] = {
    "newly_failing": ("Newly failing", "red"),
    "newly_passing": ("Newly passing", "green"),
    "flaky": ("Flaky", "yellow"),
}
# These keep the Markdown within the 65,536 characters of a comment on GitHub.
_MAX_ROWS = 30
_MAX_CELL_LENGTH = 240


def print_comparison(comparison: Comparison) -> None:
    for change, (title, colour) in _SECTIONS.items():
        if cases := [case for case in comparison.cases if case.change == change]:
            say((f"{title} ({len(cases):,})", f"bold {colour}"))
            width = max(len(case.case) for case in cases)
            for case in cases:
                edited = f"  {_name_unit(comparison)} edited" if case.edited else ""
                passes = f"{_format_passes(case.before)} → {_format_passes(case.after)}"
                say(f"  {case.case:{width}}  {passes}", (edited, "yellow"))
                if case.reason and change == "newly_failing":
                    say((f"    {case.reason}", "dim"))
            say()
    for sentence in _describe_totals(comparison):
        say(sentence)
    for name, before, after, growth in (usage.describe() for usage in comparison.usage):
        say(f"{name} per run: {before} → {after}", (f"  {growth}" if growth else "", "bold"))
    say((_format_headline(comparison), "bold red" if comparison.regression else "bold"))


def format_markdown(comparison: Comparison) -> str:
    blocks = [f"### goalpath: {_format_headline(comparison)}", " ".join(_describe_totals(comparison))]
    for warning in comparison.warnings:
        # A warning's names, which are the users' text, follow its colon.
        sentence, colon, names = warning.partition(": ")
        blocks.append(f"> **Warning:** {sentence}{colon}{names and _format_code(names.removesuffix('.'))}")
    if comparison.usage:
        rows = (f"| {' | '.join(usage.describe())} |" for usage in comparison.usage)
        blocks.append("\n".join(["| Per run | Before | After | Change |", "|---|--:|--:|--:|", *rows]))
    for change, (title, _) in _SECTIONS.items():
        if cases := [case for case in comparison.cases if case.change == change]:
            table = [
                f"| {_name_unit(comparison).title()} | Passed before | Passed after | Why it fails |",
                "|---|---|---|---|",
            ]
            blocks += [
                f"**{title} ({len(cases):,})**",
                "\n".join([*table, *(_format_row(case, _name_unit(comparison)) for case in cases[:_MAX_ROWS])]),
            ]
            if len(cases) > _MAX_ROWS:
                blocks.append(f"And {len(cases) - _MAX_ROWS:,} more, which `goalpath compare` lists.")
    return "\n\n".join(blocks)


def _name_unit(comparison: Comparison) -> str:
    return "row" if isinstance(comparison, GradeComparison) else "case"


def _format_headline(comparison: Comparison) -> str:
    unit = _name_unit(comparison)
    failing = sum(case.change == "newly_failing" for case in comparison.cases)
    if comparison.regression:
        fewer = f"fewer {'rows' if unit == 'row' else 'runs'} pass"
        return f"Regression: {f'{pluralize(failing, unit)} newly failing' if failing else fewer}."
    if comparison.not_judged:
        return f"Undecided: {pluralize(len(comparison.not_judged), unit)} could no longer be judged."
    return "No regression beyond noise." if failing else "No regression."


def _describe_totals(comparison: Comparison) -> list[str]:
    changes = Counter(case.change for case in comparison.cases)
    counts = ", ".join(f"{count:,} {change.replace('_', ' ')}" for change, count in changes.items())
    p = "p < 0.001" if comparison.p_value < 0.001 else f"p = {comparison.p_value:.3f}"
    conclusion = {
        "noise": "Overall, this cannot be told from noise",
        "better": "This gain is more than noise",
        "worse": "This drop is more than noise",
    }[comparison.trend]
    scores = comparison.mean_scores if isinstance(comparison, GradeComparison) else {}
    return [
        f"{pluralize(len(comparison.cases), _name_unit(comparison))} compared: {counts}.",
        f"Pass rate {format_percent(comparison.pass_rate_before)} → {format_percent(comparison.pass_rate_after)}. "
        f"{conclusion} (paired test, {p}).",
        *(f"Mean score of {name} {before:.3f} → {after:.3f}." for name, (before, after) in scores.items()),
    ]


def _format_passes(counts: Counts) -> str:
    return f"{counts.passed:,}/{counts.passed + counts.failed:,}"


def _format_row(case: CaseChange, unit: str) -> str:
    name = _format_code(case.case) + (f" ({unit} edited)" if case.edited else "")
    cells = [
        name,
        _format_passes(case.before),
        _format_passes(case.after),
        _format_code(case.reason) if case.reason else "",
    ]
    return "| " + " | ".join(re.sub(r"(\\*)\|", r"\1\1\\|", cell) for cell in cells) + " |"


def _format_code(text: str) -> str:
    """A code span, inside which nothing is markup, a link or a mention."""
    line = truncate(" ".join(printable(mask(text)).split()), _MAX_CELL_LENGTH)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"
