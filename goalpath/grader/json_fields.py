"""Finding the JSON in an output, and comparing it with the expected value field by field."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from goalpath.files.reference import as_text, normalize_cell
from goalpath.grader.grades import FieldAccuracy, RowVerdict, UngradableError
from goalpath.text.terms import same_terms
from goalpath.text.tokens import tokenize
from goalpath.text.values import JsonPath, format_path, format_value, parse, to_text

_FENCE = re.compile(r"```[\w-]*(.*?)```", re.DOTALL)
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\\n]|\\.)*+"|[][{}]')
_ABSENT = object()
_MAX_LISTED = 5


class FieldComparison(NamedTuple):
    fields: dict[str, bool]
    """Whether each expected field is right. A position in a list is `*`, so one field covers all its items."""
    differences: list[str]
    extra: list[str]
    """The keys that only the output has."""

    def describe(self) -> str:
        more = len(self.differences) - _MAX_LISTED
        return " ".join(self.differences[:_MAX_LISTED]) + (f" And {more:,} more." if more > 0 else "")


def parse_cell(cell: Any) -> Any:
    """The list or object that a cell consists of, else the cell itself."""
    return parse(cell) if isinstance(cell, str) and cell.startswith(("[", "{")) else cell


def find_json(output: Any) -> list[Any]:
    """The different lists and objects in an output: those in Markdown fences if there are any, else those in prose."""
    if isinstance(whole := parse(output) if isinstance(output, str) else output, dict | list):
        return [whole]
    for text in ("\n".join(_FENCE.findall(output)), output):
        values = {as_text(value): value for value in map(parse, _list_bracketed(text)) if not isinstance(value, str)}
        if values:
            return list(values.values())
    return []


def _list_bracketed(text: str) -> Iterator[str]:
    """The outermost pairs of brackets. What is inside a value that was cut off does not count."""
    depth = start = 0
    for mark in _STRING_OR_BRACKET.finditer(text):
        if mark[0] in "[{":
            start, depth = start if depth else mark.start(), depth + 1
        elif mark[0] in "]}" and depth:
            depth -= 1
            if not depth:
                yield text[start : mark.end()]


def same_field(expected: Any, actual: Any) -> bool:
    """Equal apart from letter case, spacing, and the spelling of numbers, amounts and dates."""
    if isinstance(expected, dict | list) or isinstance(actual, dict | list):
        return bool(expected == actual)
    wanted, given = to_text(expected), to_text(actual)
    if normalize_cell(wanted) == normalize_cell(given):
        return True
    return any(token.is_fact for token in tokenize(f"{wanted} {given}")) and same_terms(wanted, given)


def compare_fields(expected: Any, output: Any, same: Callable[[Any, Any], bool] = same_field) -> FieldComparison:
    found = [value for value in find_json(output) if type(value) is type(expected)]
    result = FieldComparison({}, [], [])
    for path, wanted, given in _pair_fields(expected, found[0] if len(found) == 1 else _ABSENT, ()):
        name = format_path(path) or "The value"
        if wanted is _ABSENT and isinstance(path[-1], str):
            result.extra.append(name)
            continue
        if wanted is _ABSENT:
            difference = f"{name} is an extra item: {format_value(given, 60)}."
        elif given is _ABSENT:
            difference = "" if wanted is None and len(found) == 1 else f"{name} is missing."
        elif same(wanted, given):
            difference = ""
        else:
            difference = f"{name} is {format_value(given, 60)}, not {format_value(wanted, 60)}."
        field = ".".join("*" if isinstance(key, int) else key for key in path) or "*"
        result.fields[field] = result.fields.get(field, True) and not difference
        result.differences.extend([difference] * bool(difference))
    if len(found) != 1:
        kind = "object" if isinstance(expected, dict) else "list"
        result.differences[:] = [
            f"The output has {f'{len(found)} different JSON {kind}s' if found else f'no valid JSON {kind}'}."
        ]
    return result


def _pair_fields(expected: Any, actual: Any, path: JsonPath) -> Iterator[tuple[JsonPath, Any, Any]]:
    """Each leaf of `expected` with what `actual` has in its place, and what only `actual` has."""
    if not (isinstance(expected, dict | list) and expected):
        yield path, expected, actual
        return
    wanted, given = (
        {} if type(value) is not type(expected) else value if isinstance(value, dict) else dict(enumerate(value))
        for value in (expected, actual)
    )
    for key in wanted | given:
        yield from _pair_fields(wanted.get(key, _ABSENT), given.get(key, _ABSENT), (*path, key))


def json_fields(expected: Any, output: Any, threshold: float = 1) -> RowVerdict:
    """The score is the share of the expected fields that are right."""
    if not isinstance(wanted := parse_cell(expected), dict | list):
        raise UngradableError('`expected` is not a JSON object or list. Write it as {"field": "value"}.')
    result = compare_fields(wanted, output)
    score = sum(result.fields.values()) / len(result.fields)
    reason = result.describe() or "Every field is right."
    verdict = RowVerdict(score=score, verdict="pass" if score >= threshold - 1e-6 else "fail", reason=reason)
    notes = (f"Not checked, since `expected` lacks them: {', '.join(result.extra[:_MAX_LISTED])}.",)
    return verdict.model_copy(update={"fields": result.fields, "notes": notes if result.extra else ()})


def measure_fields(rows: Iterable[RowVerdict]) -> tuple[FieldAccuracy, ...]:
    """The accuracy of each field over the rows that expect it, the lowest first."""
    counts = Counter(entry for row in rows for entry in row.fields.items())
    totals = {field: counts[field, True] + counts[field, False] for field, _ in counts}
    fields = (
        FieldAccuracy(field=field, correct=counts[field, True], total=total, accuracy=counts[field, True] / total)
        for field, total in totals.items()
    )
    return tuple(sorted(fields, key=lambda field: field.accuracy))
