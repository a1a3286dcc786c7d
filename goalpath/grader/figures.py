"""The figures of graded rows: over all of them, by template and by group, and their agreement with known labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from goalpath.grader.classification import measure_classes
from goalpath.grader.grades import Grade, GradeFigures, LabelAgreement, RowVerdict
from goalpath.grader.json_fields import measure_fields
from goalpath.schemas.verdict import Outcome


def measure_rows(rows: Sequence[Grade]) -> GradeFigures:
    labels = [row.label for row in rows]
    by_template = {name: _measure([row.by_template[name] for row in rows], labels) for name in rows[0].by_template}
    return _measure(rows, labels).model_copy(update={"by_template": by_template})


def measure_groups(rows: Sequence[Grade], column: str) -> dict[str, GradeFigures]:
    groups: dict[str, list[Grade]] = defaultdict(list)
    for row in rows:
        groups[row.groups[column]].append(row)
    return {value: measure_rows(group) for value, group in groups.items()}


def _measure(verdicts: Sequence[RowVerdict], labels: Sequence[Outcome | None]) -> GradeFigures:
    outcomes = [verdict.verdict for verdict in verdicts]
    scores = [verdict.score for verdict in verdicts if verdict.score is not None]
    return GradeFigures(
        passed=outcomes.count("pass"),
        failed=outcomes.count("fail"),
        errors=outcomes.count("error"),
        pass_rate=outcomes.count("pass") / len(outcomes),
        mean_score=fmean(scores) if scores else None,
        agreement=measure_agreement(labels, outcomes) if any(labels) else None,
        fields=measure_fields(verdicts),
        classification=measure_classes(verdicts),
    )


def measure_agreement(labels: Sequence[Outcome | None], verdicts: Sequence[Outcome]) -> LabelAgreement:
    """Compare verdicts with labels. At least one row must have a label."""
    pairs = [(label, verdict) for label, verdict in zip(labels, verdicts, strict=True) if label]
    label_counts, verdict_counts = Counter(label for label, _ in pairs), Counter(verdict for _, verdict in pairs)
    accuracy = sum(label == verdict for label, verdict in pairs) / len(pairs)
    chance = sum(label_counts[label] * verdict_counts[label] for label in label_counts) / len(pairs) ** 2
    return LabelAgreement(
        labelled=len(pairs),
        accuracy=accuracy,
        kappa=(accuracy - chance) / (1 - chance) if chance < 1 else None,
        false_passes=pairs.count(("fail", "pass")),
        false_fails=pairs.count(("pass", "fail")),
        errors=verdict_counts["error"],
    )
