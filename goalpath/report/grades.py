"""Graded rows in the terminal, and in the reports that runs get."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from goalpath.evaluator.batch import Scored
from goalpath.evaluator.summary import Tally
from goalpath.files.cases import case_hash
from goalpath.files.reference import as_text
from goalpath.grader.grades import Grade, Grades, GradeSummary, LabelAgreement, RowName
from goalpath.grader.templates import Template
from goalpath.report.console import counted, say
from goalpath.report.report_files import write_reports
from goalpath.report.terminal import FEW, LISTED, print_verdict
from goalpath.schemas.case import Case
from goalpath.schemas.goal import TextGoal
from goalpath.schemas.run import Message, Run
from goalpath.schemas.verdict import Finding, GoalOutcome, Metrics, Results, Verdict

_GOAL = "answer"
_NAMED = 5
_LONGEST_NAME = 80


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
    listed = [row for row in grades.rows if summary.total <= FEW or row.verdict != "pass"]
    for row in listed[:LISTED]:
        score = "" if row.score is None else f"  {row.score:.2f}"
        title = f"row {row.row}{score}" + ("" if row.key == f"row {row.row}" else f"  {_one_line(row.key)}")
        print_verdict(_verdict(row).model_copy(update={"id": title, "case": None}))
    if len(listed) > LISTED:
        say(f"… and {len(listed) - LISTED:,} more that did not pass. -o DIR or --json gives them all.")
    say()
    errors = counted(summary.errors, "error")
    say(f"{counted(summary.total, 'row')}: {summary.passed:,} passed, {summary.failed:,} failed, {errors}")
    if summary.mean_score is not None:
        scored = f" over the {counted(summary.total - summary.errors, 'row')} with a score" if summary.errors else ""
        say(f"Mean score of {summary.template}: {summary.mean_score:.3f}{scored}")
    if grades.dataset_version is not None:
        say(f"Dataset version {grades.dataset_version}")
    if summary.agreement:
        say(_agreement(summary.agreement))


def remarks_on(grades: Grades) -> Iterator[str]:
    """What the counts do not show: rows that did not pair up, and what could not be done."""
    summary = grades.summary
    if summary.missing:
        yield f"Missing, and not counted: no output for {_some(summary.missing, 'reference row')}"
        if not summary.allow_missing:
            yield "The result is incomplete. Add the missing outputs, or pass --allow-missing."
    if summary.unmatched:
        yield f"Unmatched: no reference row for {_some(summary.unmatched, 'output')}"
    for doubled in summary.doubled[:_NAMED]:
        rows = ", ".join(map(str, doubled.rows[:_NAMED])) + (", …" if len(doubled.rows) > _NAMED else "")
        yield f"Doubled in the {doubled.table}: rows {rows} ({_one_line(doubled.key)})"
    if len(summary.doubled) > _NAMED:
        yield f"… and {len(summary.doubled) - _NAMED:,} more that are doubled. --json gives them all."
    yield from summary.notes
    noted: dict[str, list[int]] = {}
    for row in grades.rows:
        for note in row.notes:
            noted.setdefault(note, []).append(row.row)
    for note, numbers in list(noted.items())[:FEW]:
        yield f"Row {numbers[0]}{f' and {len(numbers) - 1:,} more' if numbers[1:] else ''}: {note}"


def write_grade_reports(folder: Path, grades: Grades) -> None:
    """Each row stands as a run of two messages, whose case has the expected output as its one goal."""
    tally, hashes = Tally(), {}

    def scored() -> Iterator[Scored]:
        for row in grades.rows:
            one = _as_run(row, grades.summary)
            tally.add(one.verdict)
            if one.case:
                hashes[one.case.name] = case_hash(one.case)
            yield one

    def finish() -> Results:
        missing = tuple(_case_name(row.key) for row in grades.summary.missing)
        settings = grades.summary.model_dump(include={"allow_missing", "min_pass_rate"})
        summary = tally.summary().model_copy(update={"cases_without_runs": missing, **settings})
        return Results(runs=(), summary=summary, case_hashes=hashes, dataset_version=grades.dataset_version)

    write_reports(folder, scored(), finish)


def _as_run(row: Grade, summary: GradeSummary) -> Scored:
    verdict, question = _verdict(row), as_text(row.input or row.key)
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
    return Scored(verdict.model_copy(update={"notes": (*notes, *row.notes)}), run, case)


def _verdict(row: Grade) -> Verdict:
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


def _agreement(found: LabelAgreement) -> str:
    kappa = "undefined" if found.kappa is None else f"{found.kappa:.2f}"
    return (
        f"Agreement with {counted(found.labelled, 'label')}: accuracy {found.accuracy:.1%}, kappa {kappa} "
        f"({found.false_passes:,} wrongly passed, {found.false_fails:,} wrongly failed, {found.errors:,} not judged)"
    )


def _some(rows: Sequence[RowName], noun: str) -> str:
    named = "".join(f"\n  row {row.row}  {_one_line(row.key)}" for row in rows[:_NAMED])
    return counted(len(rows), noun) + named + ("\n  …" if len(rows) > _NAMED else "")


def _one_line(key: str) -> str:
    text = " ".join(key.split())
    return text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]}…"


def _case_name(key: str) -> str:
    """Short, and different for different keys."""
    short = _one_line(key)
    return key if short == key else f"{short} {hashlib.sha256(key.encode(errors='replace')).hexdigest()[:8]}"
