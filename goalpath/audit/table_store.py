"""A reference table as the audit reads, changes and grades it."""

from collections.abc import Mapping

from goalpath.audit.store import located, typed
from goalpath.grader.grading import grade_against
from goalpath.grader.mapping import as_text
from goalpath.grader.settings import Settings
from goalpath.grader.templates import template_named
from goalpath.grader.versions import TableFile
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.schemas.verdict import Outcome
from goalpath.versions.diffs import describe_differences
from goalpath.versions.entries import Label, RoundInputs


class TableStore(TableFile):
    def with_value(self, label: Label, place: str, value: str) -> Label:
        """`place` is a variable or its column."""
        known = {column: variable for variable, column in self.columns.items()} | {v: v for v in self.columns}
        if place not in known:
            raise InputError(f"{place!r} is none of {', '.join(self.columns)}. Name one.{did_you_mean(place, known)}")
        return label | {known[place]: as_cell(typed(value, label.get(known[place], "")))}

    def describe_label(self, label: Label) -> list[str]:
        return [f"{variable}: {as_text(value)}" for variable, value in label.items() if value != ""]

    def describe_change(self, before: Label, after: Label) -> list[str]:
        """An explanation's wording is left out, so that rewording it does not make a rejected change a new one."""
        apart = {"explanation": None}
        return list(describe_differences(before | apart, after | apart)) or list(describe_differences(before, after))

    def outcomes(self, labels: Mapping[str, Label], inputs: RoundInputs) -> list[tuple[str, Outcome]]:
        if inputs.runs is None:
            return []
        settings = Settings(output_mapping=inputs.output_mapping)
        reference = self.holding(labels, self.reference)
        grades = grade_against(reference, located(self, inputs.runs), template_named(inputs.template), settings)
        return [(output_name(grade.row), grade.verdict) for grade in grades.rows]


def output_name(row: int) -> str:
    return f"output row {row}"


def as_cell(value: object) -> object:
    """A cell is text, a list or an object."""
    return value if isinstance(value, list | dict) else as_text(value)
