"""How well verdicts agree with a column of known labels."""

from collections import Counter
from collections.abc import Sequence

from goalpath.files.tables import Table
from goalpath.grader.grades import Agreement
from goalpath.grader.mapping import as_text
from goalpath.schemas.errors import InputError
from goalpath.schemas.verdict import Outcome

_WORDS: dict[Outcome, str] = {
    "pass": "pass passed yes y true 1 1.0 correct right supported",
    "fail": "fail failed no n false 0 0.0 incorrect wrong contradicted inconclusive",
}
_LABELS = {word: label for label, words in _WORDS.items() for word in words.split()}


def labels_in(table: Table, name: str) -> list[Outcome | None]:
    """Each row's label, or None where the cell is empty."""
    column = table.column(name)
    words = [as_text(row.cells[column]).lower() for row in table.rows]
    for row, word in zip(table.rows, words, strict=True):
        if word and word not in _LABELS:
            raise InputError(
                f"{table.path}: row {row.number} has the label {word[:40]!r}. Write pass or fail, or yes or no."
            )
    if not any(words):
        raise InputError(f"{table.path}: {column!r} holds no labels. Write pass or fail into it.")
    return [_LABELS.get(word) for word in words]


def agreement(labels: Sequence[Outcome | None], verdicts: Sequence[Outcome]) -> Agreement:
    """At least one row must have a label."""
    pairs = [(label, verdict) for label, verdict in zip(labels, verdicts, strict=True) if label]
    known, given = Counter(label for label, _ in pairs), Counter(verdict for _, verdict in pairs)
    accuracy = sum(label == verdict for label, verdict in pairs) / len(pairs)
    chance = sum(known[label] * given[label] for label in known) / len(pairs) ** 2
    return Agreement(
        labelled=len(pairs),
        accuracy=accuracy,
        kappa=(accuracy - chance) / (1 - chance) if chance < 1 else None,
        false_passes=pairs.count(("fail", "pass")),
        false_fails=pairs.count(("pass", "fail")),
        errors=given["error"],
    )
