"""Whether each argument of a call comes from the story, an earlier result or the schema, or is computed from them."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import permutations
from typing import Any

from goalpath.distill.relative_dates import find_date_rule, split_date
from goalpath.generator.days import spell
from goalpath.generator.facts import Fact, facts_of
from goalpath.generator.plan import Step
from goalpath.generator.requests import clauses_of
from goalpath.generator.vocabulary import among, content_words, stem
from goalpath.schemas.tool import Tool
from goalpath.text.keywords import mentions
from goalpath.text.provenance import is_supported
from goalpath.text.tokens import tokenize
from goalpath.text.values import Path, as_number, format_path, format_value, leaves, to_text
from goalpath.tools.argument_kinds import is_id_key, is_paging, is_prose, is_query, schema_at

_FACTORS = {"half": "0.5", "quarter": "0.25", "double": "2", "twice": "2", "week": "7", "hour": "60", "dozen": "12"}
_DAYS = {"day": 1, "night": 1, "week": 7}
_MOST_OPERANDS = 40


class Grounds:
    def __init__(self, story: str, today: date) -> None:
        self.story = story
        self.today = today
        self.facts: list[Fact] = facts_of(story, clauses_of(story), today)

    def faults(self, tool: Tool, arguments: dict[str, Any], earlier: Sequence[Step]) -> list[str]:
        return [
            f"{format_path(path)}={format_value(value)} appears neither in the story nor in an earlier result"
            for path, value in leaves(arguments)
            if not self._is_grounded(tool, path, value, [step.value for step in earlier])
        ]

    def _is_grounded(self, tool: Tool, path: Path, value: Any, results: list[Any]) -> bool:
        schema = schema_at(tool, path)
        if value is None or isinstance(value, bool) or value == "" or is_paging(path):
            return True
        if value in (*schema.get("enum", ()), schema.get("const"), schema.get("default")):
            return True
        if self._is_given(value, results):
            return True
        if is_prose(path, value) or is_query(tool.name, path, value):
            # The words are free, but not the ids in them.
            return all(self._is_given(token.text, results) for token in tokenize(value) if token.kind == "id")
        if dated := split_date(value):
            return self._is_a_given_day(*dated, results)
        if is_id_key(path):
            return False
        if any(value == spell(fact.value, "yyyy-mm") for fact in self.facts if isinstance(fact.value, date)):
            return True
        if (number := as_number(value)) is not None:
            return any(abs(number - computed) < Decimal("0.006") for computed in self._computed(results))
        said, words = content_words(self.story), content_words(value)
        is_example = mentions(str(schema.get("description", "")), value) and not re.search(r"[\d@]", value)
        return is_example or (bool(words) and all(word.isalpha() and among(word, said) for word in words))

    def _is_given(self, value: Any, results: list[Any]) -> bool:
        told = [self.story, *(to_text(fact.value) for fact in self.facts if fact.kind in ("number", "time"))]
        is_verbatim = any(fact.text == value for fact in self.facts)
        return is_verbatim or is_supported(value, [told, results])

    def _is_a_given_day(self, day: date, within: str, results: list[Any]) -> bool:
        """`within` is the text around the date, where a time of day must be given too."""
        times = [token.text for token in tokenize(within.replace("{date}T", " ")) if token.kind == "time"]
        if not all(text.startswith(("00:00", "23:59")) or self._is_given(text, results) for text in times):
            return False
        given = [fact.value for fact in self.facts if isinstance(fact.value, date)]
        given += [dated[0] for _, leaf in leaves(results) if (dated := split_date(leaf))]
        lengths = (f.value * _DAYS.get(stem(f.unit or ""), 0) for f in self.facts if f.kind == "number")
        spans = {0, *(length - end for length in lengths for end in (0, 1))}
        is_counted = any(abs((day - other).days) in spans for other in given)
        return (
            is_counted
            or is_supported(day.isoformat(), self.story)
            or bool(find_date_rule(day, self.today, [self.story]))
        )

    def _computed(self, results: list[Any]) -> Iterator[Decimal]:
        """Totals of a field, and one step of arithmetic on the numbers given."""
        fields: dict[tuple[str, ...], list[Decimal]] = {}
        for path, leaf in leaves(results):
            if not is_id_key(path) and (number := as_number(leaf)) is not None:
                fields.setdefault(tuple(key for key in path if isinstance(key, str)), []).append(number)
        told = [Decimal(str(fact.value)) for fact in self.facts if fact.kind == "number"]
        factors = [Decimal(factor) for word, factor in _FACTORS.items() if among(word, content_words(self.story))]
        totals = [sum(numbers, Decimal(0)) for numbers in (told, *fields.values())]
        yield from (*factors, *totals)
        operands = [*told, *factors, *(number for numbers in fields.values() for number in numbers)]
        for first, second in permutations(operands[:_MOST_OPERANDS], 2):
            yield from (first + second, first - second, first * second)
            if re.search(r"%|percent", self.story):
                yield from (first * (base + sign * second) / 100 for base, sign in ((0, 1), (100, 1), (100, -1)))
            if second:
                yield first / second
