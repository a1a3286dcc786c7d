"""Measures of a ranked list of items against the relevant ones, as trec_eval defines them."""

import ast
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from math import inf, log2
from typing import Any

from goalpath.files.grid import format_cell
from goalpath.files.reference import as_text
from goalpath.grader.grades import RowVerdict, UngradableError, apply_threshold
from goalpath.schemas.errors import InputError
from goalpath.text.json_text import parse_json

Measure = Callable[[Sequence[float], Sequence[float], int | None], float]
"""From the gains of the first k items found, the gains of all relevant items from high to low, and k."""

_SEPARATORS = "\n|;,"
_MAX_LISTED = 5


def recall(found: Sequence[float], relevant: Sequence[float], _k: int | None) -> float:
    return len(_hit_ranks(found)) / len(relevant)


def precision(found: Sequence[float], _relevant: Sequence[float], k: int | None) -> float:
    return len(_hit_ranks(found)) / (k or len(found) or 1)


def ndcg(found: Sequence[float], relevant: Sequence[float], k: int | None) -> float:
    return _discounted_gain(found) / _discounted_gain(relevant[:k])


def average_precision(found: Sequence[float], relevant: Sequence[float], _k: int | None) -> float:
    return sum(hits / rank for hits, rank in enumerate(_hit_ranks(found), 1)) / len(relevant)


def reciprocal_rank(found: Sequence[float], _relevant: Sequence[float], _k: int | None) -> float:
    return 1 / min(_hit_ranks(found), default=inf)


def hit(found: Sequence[float], _relevant: Sequence[float], _k: int | None) -> float:
    return float(any(found))


def grade_ranking(
    measure: Measure, expected: Any, output: Any, k: int | None = None, threshold: float | None = None
) -> RowVerdict:
    """Without a `threshold`, a list passes if none could score higher."""
    items = _list_items(_parse_cell(output, "output"), "output")
    # A cell such as "Paris, France" is one item, if the output lists it as one.
    gains = _parse_gains([expected] if expected in items else expected)
    if not gains:
        raise UngradableError("`expected` lists no relevant item, so there is nothing to find. Add one.")
    if items and {item.startswith("{") for item in items}.isdisjoint(item.startswith("{") for item in gains):
        raise UngradableError('Only one of `output` and `expected` lists objects. List ids in both, as ["doc-1"].')
    items = items[:k]
    found, relevant = [gains.get(item, 0) for item in items], sorted(gains.values(), reverse=True)
    ranks = _hit_ranks(found)
    detail = f"{len(ranks)} of {len(gains)} relevant items are among the first {k or len(items)}"
    detail += f", at rank {_format_list(ranks)}." if ranks else "."
    if absent := sorted(gains.keys() - items):
        detail += f" Not among them: {_format_list(absent)}."
    best = measure(relevant[:k], relevant, k)
    return apply_threshold(best if threshold is None else threshold, measure(found, relevant, k), detail)


def _hit_ranks(found: Sequence[float]) -> list[int]:
    return [position for position, gain in enumerate(found, 1) if gain]


def _discounted_gain(gains: Sequence[float]) -> float:
    return sum(gain / log2(position + 1) for position, gain in enumerate(gains, 1))


def _format_list(items: Sequence[object]) -> str:
    return ", ".join(str(item)[:60] for item in items[:_MAX_LISTED]) + (", …" if len(items) > _MAX_LISTED else "")


def _parse_gains(expected: Any) -> dict[str, float]:
    """A list gives each item the gain 1. An object gives each its own."""
    value = _parse_cell(expected, "expected")
    if not isinstance(value, Mapping):
        return dict.fromkeys(_list_items(value, "expected"), 1)
    if not all(isinstance(gain, int | float) and -inf < gain < inf for gain in value.values()):
        raise UngradableError('`expected` is an object, so each value must be a number: {"doc-1": 2, "doc-2": 1}.')
    return {format_cell(item): gain for item, gain in value.items() if gain > 0}


def _list_items(value: Any, variable: str) -> list[str]:
    """Each item once, at its first position."""
    if not isinstance(value, list | tuple):
        raise UngradableError(f'`{variable}` is not a list. Write it in order, as ["doc-1", "doc-2"].')
    texts = (as_text(item) if isinstance(item, list | dict) else format_cell(item) for item in value)
    return [text for text in dict.fromkeys(texts) if text]


def _parse_cell(value: Any, variable: str) -> Any:
    """A cell's list: in JSON, as Python prints one, or with the first of `_SEPARATORS` that it contains."""
    if not isinstance(value, str):
        return value
    if not value.startswith(("[", "{")):
        return value.split(next((separator for separator in _SEPARATORS if separator in value), "\n"))
    with suppress(InputError):
        return parse_json(value, variable)
    # NumPy prints ['a' 'b'], which Python would read as ['ab'].
    if "' '" not in value and "'\n '" not in value:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(value)
    raise UngradableError(f'`{variable}` is an invalid list. Write it as ["doc-1", "doc-2"].')
