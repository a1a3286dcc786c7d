"""Graded rows in the terminal, and in the reports that runs get."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from goalpath.evaluator.dataset_scorer import ScoredRun
from goalpath.evaluator.metrics import VerdictCounter
from goalpath.files.cases import case_hash
from goalpath.files.reference import as_text
from goalpath.grader.grades import Grade, Grades, GradeSummary, LabelAgreement, RowName
from goalpath.grader.templates import Template
from goalpath.report.console import pluralize, say
from goalpath.report.report_files import write_reports
from goalpath.report.score_report import MAX_LISTED, MAX_LISTED_WITH_PASSES, print_verdict
from goalpath.schemas.case import Case
from goalpath.schemas.goal import TextGoal
from goalpath.schemas.run import Message, Run
from goalpath.schemas.verdict import Finding, GoalOutcome, Metrics, Results, Verdict

_GOAL = "answer"
_MAX_NAMED = 5
_MAX_NAME_LENGTH = 80


def print_templates(templates: Iterable[Template], *, as_json: bool) -> None:
    if as_json:
        keys = ("name", "summary", "variables", "optional")
        print(json.dumps({"templates": [{key: getattr(template, key) for key in keys} for template in templates]}))
        return
    for template in templates:
        needs = ", ".join([*template.variables, *(f"[{variable}]" for variable in template.optional)])
        say((f"{template.name:<24}", "bold"), needs, (f"\n{'':<24}{template.summary}", "dim"))


def print_grades(grades: Grades) -> None:
    summary = grades.summary
    listed = [row for row in grades.rows if summary.total <= MAX_LISTED_WITH_PASSES or row.verdict != "pass"]
    for row in listed[:MAX_LISTED]:
        score = "" if row.score is None else f"  {row.score:.2f}"
        title = f"row {row.row}{score}" + ("" if row.key == f"row {row.row}" else f"  {_shorten_key(row.key)}")
        print_verdict(_convert_to_verdict(row).model_copy(update={"id": title, "case": None}))
    if len(listed) > MAX_LISTED:
        say(f"… and {len(listed) - MAX_LISTED:,} more that did not pass. -o DIR or --json gives them all.")
    say()
    errors = pluralize(summary.errors, "error")
    missing = f". {len(summary.missing):,} more had no output." if summary.missing else ""
    say(f"{pluralize(summary.total, 'row')}: {summary.passed:,} passed, {summary.failed:,} failed, {errors}{missing}")
    if summary.mean_score is not None:
        scored = f" over the {pluralize(summary.total - summary.errors, 'row')} with a score" if summary.errors else ""
        say(f"Mean score of {summary.template}: {summary.mean_score:.3f}{scored}")
    if grades.dataset_version is not None:
        say(f"Dataset version {grades.dataset_version}")
    if summary.agreement:
        say(_format_agreement(summary.agreement))


def list_warnings(grades: Grades) -> Iterator[str]:
    """What the counts do not show: rows that could not be joined, and what could not be done."""
    summary = grades.summary
    if summary.missing:
        yield f"Missing, and not counted: no output for {_format_rows(summary.missing, 'reference row')}"
        if not summary.allow_missing:
            yield "The result is incomplete. Add the missing outputs, or pass --allow-missing."
    if summary.unmatched:
        yield f"Unmatched: no reference row for {_format_rows(summary.unmatched, 'output')}"
    for duplicate in summary.doubled[:_MAX_NAMED]:
        rows = ", ".join(map(str, duplicate.rows[:_MAX_NAMED])) + (", …" if len(duplicate.rows) > _MAX_NAMED else "")
        yield f"Duplicates in the {duplicate.table}: rows {rows} ({_shorten_key(duplicate.key)})"
    if len(summary.doubled) > _MAX_NAMED:
        yield f"… and {len(summary.doubled) - _MAX_NAMED:,} more duplicates. --json gives them all."
    yield from summary.notes
    rows_by_note: dict[str, list[int]] = {}
    for row in grades.rows:
        for note in row.notes:
            rows_by_note.setdefault(note, []).append(row.row)
    for note, numbers in list(rows_by_note.items())[:MAX_LISTED_WITH_PASSES]:
        yield f"Row {numbers[0]}{f' and {len(numbers) - 1:,} more' if numbers[1:] else ''}: {note}"


def write_grade_reports(folder: Path, grades: Grades) -> None:
    """Each row becomes a run of two messages, whose case has the expected output as its only goal."""
    counter, hashes = VerdictCounter(), {}

    def convert_rows() -> Iterator[ScoredRun]:
        for row in grades.rows:
            scored_run = _convert_to_run(row, grades.summary)
            counter.add(scored_run.verdict)
            if scored_run.case:
                hashes[scored_run.case.name] = case_hash(scored_run.case)
            yield scored_run

    def finish() -> Results:
        missing = tuple(_case_name(row.key) for row in grades.summary.missing)
        settings = grades.summary.model_dump(include={"allow_missing", "min_pass_rate"})
        summary = counter.summary().model_copy(update={"cases_without_runs": missing, **settings})
        return Results(runs=(), summary=summary, case_hashes=hashes, dataset_version=grades.dataset_version)

    write_reports(folder, convert_rows(), finish)


def _convert_to_run(row: Grade, summary: GradeSummary) -> ScoredRun:
    verdict, question = _convert_to_verdict(row), as_text(row.input or row.key)
    notes = [f"Score of {summary.template}: {row.score:.3g}."] if row.score is not None else []
    if row.verdict == "pass":
        notes.append(row.reason)
    if row.examples:
        notes.append(f"The judge was shown these reference rows: {', '.join(str(e.row) for e in row.examples)}.")
    messages: list[Message] = [
        {"role": "user", "content": question},
        {"role": "assistant", "content": as_text(row.output)},
    ]
    goal = TextGoal(type="text", name=_GOAL, response=None if row.expected is None else as_text(row.expected))
    case = Case(goals={_GOAL: ()}, goal_details=(goal,), story=question).named(_case_name(row.key))
    run = Run(id=verdict.id, case=case.name, messages=messages)
    return ScoredRun(verdict.model_copy(update={"notes": (*notes, *row.notes)}), run, case)


def _convert_to_verdict(row: Grade) -> Verdict:
    passed, error = row.verdict == "pass", row.verdict == "error"
    finding = Finding(cause="wrong_answer", reason=row.reason, goal=_GOAL, message=1)
    outcome = GoalOutcome(name=_GOAL, status="met", message=1) if passed else GoalOutcome(name=_GOAL, status="missed")
    return Verdict(
        id=f"row-{row.row}",
        case=_case_name(row.key),
        verdict=row.verdict,
        reasons=() if passed else (row.reason,),
        metrics=Metrics(
            total_steps=2, llm_steps=1, text_match=passed, journey_completion=passed, is_success=passed, is_error=error
        ),
        findings=(finding,) if row.verdict == "fail" else (),
        goals=() if error else (outcome,),
    )


def _format_agreement(agreement: LabelAgreement) -> str:
    kappa = "undefined" if agreement.kappa is None else f"{agreement.kappa:.2f}"
    return (
        f"Agreement with {pluralize(agreement.labelled, 'label')}: accuracy {agreement.accuracy:.1%}, kappa {kappa} "
        f"({agreement.false_passes:,} wrongly passed, {agreement.false_fails:,} wrongly failed, "
        f"{agreement.errors:,} not judged)"
    )


def _format_rows(rows: Sequence[RowName], noun: str) -> str:
    named = "".join(f"\n  row {row.row}  {_shorten_key(row.key)}" for row in rows[:_MAX_NAMED])
    return pluralize(len(rows), noun) + named + ("\n  …" if len(rows) > _MAX_NAMED else "")


def _shorten_key(key: str) -> str:
    text = " ".join(key.split())
    return text if len(text) <= _MAX_NAME_LENGTH else f"{text[:_MAX_NAME_LENGTH]}…"


def _case_name(key: str) -> str:
    """Short, and different for different keys."""
    short = _shorten_key(key)
    return key if short == key else f"{short} {hashlib.sha256(key.encode(errors='replace')).hexdigest()[:8]}"
