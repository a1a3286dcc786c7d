"""The rows of a table with their outputs, and the challenger of rows that needs no model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goalpath.audit.challenges import ChallengeBatch, EvidenceLevel, Proposal, rank
from goalpath.audit.label_edits import to_cell
from goalpath.files.disk import StrPath
from goalpath.files.reference import as_text, normalize_cell
from goalpath.files.tables import Table
from goalpath.grader.grade_table import grade_table
from goalpath.grader.matching import exact_match, fuzzy_match
from goalpath.grader.outputs_table import load_outputs
from goalpath.grader.templates import GradeOptions, load_template
from goalpath.masking.masker import mask
from goalpath.schemas.verdict import Outcome
from goalpath.text.values import format_value
from goalpath.versions.entries import Challenge, Evidence, Flip, Label, MatchTemplate, RoundInputs
from goalpath.versions.table_file import TableFile


@dataclass(frozen=True)
class RowOutputs:
    """One row of a reference table with the outputs that answer it."""

    name: str
    label: Label
    outputs: Mapping[str, Any]
    """By name. Empty outputs are left out."""
    table: TableFile
    template: MatchTemplate

    def grade(self, expected: Any, output: Any) -> Outcome:
        return (exact_match if self.template == "exact_match" else fuzzy_match)(expected, output).verdict

    def propose_answer(
        self,
        batch: ChallengeBatch,
        answer: Any,
        rationale: str,
        evidence: Sequence[Evidence],
        *,
        strength: float,
        challenger: str,
    ) -> None:
        """Add a challenger's view that `answer` is correct: as a proposal, or as upheld if the row says so already."""
        expected = self.label["expected"]
        challenge = Challenge(
            case=self.name,
            runs=tuple(name for name, output in self.outputs.items() if self.grade(answer, output) == "pass"),
            rationale=rationale,
            evidence=tuple(evidence),
            strength=strength,
            challenger=challenger,
            before=self.label,
        )
        if normalize_cell(answer) == normalize_cell(expected):
            batch.upheld.append(challenge)
            return
        if mask(answer) != answer:
            batch.notes.append(f"{self.name}: the proposed answer contains a secret, so it is not put in the ledger.")
            return
        after = self.label | {"expected": to_cell(answer)}
        # A judge is shown the explanation, so the old one must go with the answer that it explains.
        if after.get("explanation"):
            after["explanation"] = mask(rationale)
        verdicts = ((name, self.grade(expected, o), self.grade(answer, o)) for name, o in self.outputs.items())
        flips = tuple(Flip(run=name, before=old, after=new) for name, old, new in verdicts if old != new)
        update = {"after": after, "change": tuple(self.table.describe_change(self.label, after)), "flips": flips}
        batch.proposals.append(Proposal.from_evidence(challenge.model_copy(update=update)))


def group_outputs_by_row(
    table: TableFile,
    labels: Mapping[str, Label],
    outputs: StrPath | Table | None,
    inputs: RoundInputs,
    batch: ChallengeBatch,
) -> list[RowOutputs]:
    """Join outputs to the rows as `grade` does. Outputs without a row are reported in `batch`."""
    by_row: dict[str, dict[str, Any]] = defaultdict(dict)
    if outputs is not None:
        names = {row.number: name for name, row in table.rows.items()}
        options = GradeOptions(output_mapping=inputs.output_mapping)
        source, joined = load_outputs(outputs, load_template(inputs.template), table.overlay(labels), options)
        unmatched = [f"{source.path}, row {output.number}: {output.error}" for output in joined.rows if output.error]
        batch.report_unmatched(unmatched, any_matched=len(unmatched) < len(joined.rows))
        for output in joined.rows:
            for row in output.reference_rows if output.values["output"] != "" and not output.error else ():
                by_row[names.get(row.number, row.key)][_name_output(output.number)] = output.values["output"]
    return [RowOutputs(name, label, by_row[name], table, inputs.template) for name, label in labels.items()]


def grade_outputs(
    table: TableFile, labels: Mapping[str, Label], outputs: Path, inputs: RoundInputs
) -> list[tuple[str, Outcome]]:
    """The name and verdict of each output, with `labels` as the table's rows."""
    options = GradeOptions(output_mapping=inputs.output_mapping)
    grades = grade_table(table.overlay(labels), outputs, load_template(inputs.template), options)
    return [(_name_output(grade.row), grade.verdict) for grade in grades.rows]


def challenge_from_outputs(row: RowOutputs, batch: ChallengeBatch) -> None:
    """Propose the answer that most of a row's outputs give, if at least two do and they outnumber those that pass."""
    groups: dict[str, list[str]] = defaultdict(list)
    for name, output in row.outputs.items():
        groups[normalize_cell(output).rstrip(".!")].append(name)
    names = max(groups.values(), key=len, default=[])
    if len(names) < 2:
        return
    expected, answer = row.label["expected"], row.outputs[names[0]]
    passing = sum(row.grade(expected, output) == "pass" for output in row.outputs.values())
    agrees = row.grade(expected, answer) == "pass"
    if agrees or len(names) > passing:
        row.propose_answer(
            batch,
            expected if agrees else answer,
            f"{len(names)} of {len(row.outputs)} outputs agree on {format_value(mask(answer))}.",
            [Evidence(source=name, text=as_text(answer), agreement=True) for name in names],
            strength=rank(EvidenceLevel.AGREEMENT, len(names) - passing / 2),
            challenger="outputs",
        )


def _name_output(row_number: int) -> str:
    return f"output row {row_number}"
