"""Reading the class that an output names, and the figures of a classifier."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any

from goalpath.files.reference import as_text, normalize_cell
from goalpath.grader.grades import ClassFigures, ClassificationSummary, RowVerdict
from goalpath.grader.json_fields import find_json
from goalpath.schemas.errors import InputError
from goalpath.text.answer_check import explain_non_answer
from goalpath.text.tokens import split_sentences
from goalpath.text.values import leaves, to_text

NO_CLASS = "(no class)"
MAX_CLASSES = 2000

_DECORATION = re.compile(r"^(?:[\s\"'`*(\[#]|- )+|[\s\"'`*)\].!]+$")
_MAX_LABEL_WORDS = 2


class Classes:
    """The labels in a table's `expected` column, in their first spelling."""

    def __init__(self, labels: Iterable[Any]) -> None:
        self._by_key: dict[str, str] = {}
        for label in map(as_text, labels):
            self._by_key.setdefault(_key(label), label)
        if len(self._by_key) > MAX_CLASSES:
            raise InputError(
                f"`expected` has {len(self._by_key):,} different values, and classification takes {MAX_CLASSES:,}. "
                "For free answers, use --template contains_answer."
            )

    def grade(self, expected: Any, output: Any) -> RowVerdict:
        wanted, given = self._by_key.get(_key(as_text(expected)), as_text(expected)), self.read(output)
        reason = "The output names no class, or several." if given == NO_CLASS else f'The class is "{given}".'
        return RowVerdict(
            score=float(wanted == given),
            verdict="pass" if wanted == given else "fail",
            reason=reason if wanted == given else f'{reason} Expected "{wanted}".',
            expected_class=wanted,
            predicted_class=given,
        )

    def read(self, output: Any) -> str:
        """The one class that is the output, a value of its JSON or a sentence of it, or else that it states."""
        text = as_text(output)
        if _key(text) in self._by_key:
            return self._by_key[_key(text)]
        values = [to_text(leaf) for value in find_json(output) for _, leaf in leaves(value)]
        parts = values or [sentence.rpartition(":")[2] for sentence in split_sentences(text)]
        named = {key for key in map(_key, parts) if key in self._by_key}
        # A short output that is no class, such as "very negative", is a label that the model made up.
        if not (named or values) and any(len(_key(part).split()) > _MAX_LABEL_WORDS for part in parts):
            named = self._find_stated(text)
        elif len(named) == 1 and not values and explain_non_answer(_spaced(text), *named):
            named = set()
        return self._by_key[named.pop()] if len(named) == 1 else NO_CLASS

    def _find_stated(self, text: str) -> set[str]:
        """Of "spam" and "not spam", only the longer counts. "billing_issue" does not state "billing"."""
        searched = _key(text)
        stated = {
            key
            for key, label in self._by_key.items()
            if key in searched and not (explain_non_answer(text, label) and explain_non_answer(text, key))
        }
        return {key for key in stated if not any(f" {key} " in f" {other} " for other in stated - {key})}


def _spaced(text: str) -> str:
    return re.sub(r"(?<=\w)[_-](?=\w)", " ", text)


def _key(label: str) -> str:
    """A label without letter case, quotation marks and Markdown, and with spaces between its words."""
    text = normalize_cell(label)
    return _spaced(_DECORATION.sub("", text[:1000])) or text


def measure_classes(rows: Iterable[RowVerdict]) -> ClassificationSummary | None:
    """None if no row was classified. A precision, recall or F1 with nothing to divide by is 0."""
    confusion: dict[str, Counter[str]] = defaultdict(Counter)
    predicted: Counter[str] = Counter()
    for row in rows:
        if row.expected_class and row.predicted_class:
            confusion[row.expected_class][row.predicted_class] += 1
            predicted[row.predicted_class] += 1
    if not predicted:
        return None
    classes = {}
    for label in sorted({*confusion, *predicted} - {NO_CLASS}):
        correct, support = confusion[label][label], confusion[label].total()
        classes[label] = ClassFigures(
            precision=correct / (predicted[label] or 1),
            recall=correct / (support or 1),
            f1=2 * correct / (support + predicted[label]),
            support=support,
        )
    return ClassificationSummary(
        accuracy=sum(confusion[label][label] for label in classes) / predicted.total(),
        macro_f1=fmean(figures.f1 for figures in classes.values()),
        classes=classes,
        confusion={label: dict(confusion[label]) for label in classes},
    )
