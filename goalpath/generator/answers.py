"""The answer to a request, from results alone. It states what was asked for and no more, as each value is demanded."""

import re
from collections.abc import Callable
from typing import Any

from goalpath.evaluator.keywords import holds, mentions
from goalpath.evaluator.tokens import tokens_of
from goalpath.evaluator.values import as_number, spelled
from goalpath.generator.coverage import Reading
from goalpath.generator.misses import is_empty
from goalpath.generator.plan import Refusal
from goalpath.generator.requests import Clause
from goalpath.generator.senses import PERSONS
from goalpath.generator.supplies import Field, fields_of, objects_of
from goalpath.generator.vocabulary import IDENTIFIERS, VAGUE, among, content_words, is_plural, name_words, stem

MAX_KEYWORDS = 10
_EXACT = {"number", "date", "time", "id"}
_ANSWERED_BY = {"much": {"number"}, "when": {"date", "time"}, "where": {"number", "id"}, "who": {"id"}}
"""The kinds of token in a sentence that can answer each question."""
_WHAT_DAY = re.compile(r"\bwhat (?:day|date)\b", re.IGNORECASE)
_NAME_WITH_A_NUMBER = re.compile(r"[A-Z][a-z]+ \d{1,2}")
"""As in "Pixel 8", whose number alone tells nothing."""


def answer_for(reading: Reading, request: Clause) -> tuple[str, list[str]]:
    """A sentence, and the keywords in it."""
    chain = reading.chain
    if not chain.made:
        return f"Done: {' '.join(name_words(chain.tool.name))}.", []
    topic = " ".join(objects_of(chain.tool)).capitalize()
    if any(step.simulated for step in chain.made):
        return f"{topic}: as the tool gives it.", []
    if any(option.slot.kind == "query" for option in chain.options) and not _names_a_field(reading):
        # The case demands the documents. Which of their words answer the question takes a reader to tell.
        return f"{topic}: {max(map(_text, reading.records), key=lambda text: _overlap(text, request))[:600]}", []
    values = [value for record in reading.records if not is_empty(record) for value in _asked(record, reading, request)]
    sentence = f"{topic}: {', '.join(map(spelled, values)).rstrip('.') or 'none'}."
    is_count = (
        (request.says("many") or "the number of" in request.text)
        and isinstance(chain.made[0].value, list)
        and len(chain.made) == 1
    )
    asks_more = request.says("and") and request.says("what", "which", *_ANSWERED_BY)
    if (request.is_yes_or_no and not asks_more) or (is_count and not any(isinstance(value, int) for value in values)):
        return sentence, []
    keywords = [keyword for value in values for keyword in _keywords(value, request) if not holds(chain.calls, keyword)]
    if values and not keywords and request.says("many", *_ANSWERED_BY):
        raise Refusal(f"The result of {chain.tool.name} has no value of its own that answers {request.text!r}.")
    told = " | ".join([request.text, *(fact.text for fact in reading.used)])
    if keywords and all(mentions(told, keyword) for keyword in keywords) and not request.says("or"):
        raise Refusal(f"{chain.tool.name} tells only what {request.text!r} says itself, so something else is wanted.")
    return sentence, list(dict.fromkeys(keywords))[:MAX_KEYWORDS]


def _asked(record: Any, reading: Reading, request: Clause) -> list[Any]:
    """The fields that the model or the request names, or else the one that tells the record from others."""
    objects = objects_of(reading.chain.tool)
    if reading.field is not None:
        return [leaf for key, leaf in fields_of(record) if tuple(key) == reading.field and leaf is not None]
    fields = _fitting_fields(record, reading, request)
    particular = [word for word in reading.evidence if not among(word, objects)]
    for wanted in (particular, [*reading.evidence]):
        if named := [(key, leaf) for key, leaf in fields if any(among(word, key) for word in wanted)]:
            if request.says("and"):
                return [leaf for word in wanted for _, leaf in _named_by(word, named)]
            return [leaf for _, leaf in _best_named(named, wanted, reading, request)]
    titles = [leaf for key, leaf in fields if key[-1:] in (["name"], ["title"])]
    # The tool's description may call a field by another name than its result does.
    asks_for_a_field = request.says("many") or not (titles or request.is_yes_or_no or any(map(is_plural, particular)))
    is_ambiguous = request.says("much", "when") or (particular and asks_for_a_field)
    if is_ambiguous and len({tuple(key) for key, _ in fields}) > 1:
        keys = ", ".join(dict.fromkeys(" ".join(key) for key, _ in fields))
        raise Refusal(f"{request.text!r} could mean any of: {keys}. Name the one that is meant.")
    if request.says("which") and not titles and fields and not isinstance(fields[0][1], str):
        titles = [leaf for key, leaf in fields_of(record) if IDENTIFIERS.intersection(key[-1:])]
    return (titles or [leaf for _, leaf in fields])[:1]


def _fitting_fields(record: Any, reading: Reading, request: Clause) -> list[Field]:
    """Each test narrows them, unless it would leave none."""
    fields = [
        (key, leaf)
        for key, leaf in fields_of(record)
        if leaf is not None and (not key or isinstance(leaf, bool) or not holds(reading.chain.calls, leaf))
    ]
    asks_one_thing = not request.says("and") or request.is_yes_or_no
    tests: list[tuple[bool, Callable[[list[str], Any], bool]]] = [
        (True, lambda key, leaf: not _is_a_wrapping(key, leaf)),
        (request.says("much") and asks_one_thing, lambda _, leaf: _has_a(leaf, *_ANSWERED_BY["much"])),
        (request.says("many") and asks_one_thing, _is_a_count),
        (request.says("when"), lambda _, leaf: _has_a(leaf, *_ANSWERED_BY["when"])),
        (request.says("when") and asks_one_thing, lambda _, leaf: _has_a(leaf, _day_or_hour(reading, request))),
        (request.says("where") and asks_one_thing, lambda _, leaf: not _has_a(leaf, "date")),
        (request.says("who") and asks_one_thing, _is_a_person),
        (not request.says(*IDENTIFIERS), lambda key, _: not _is_an_unasked_id(key, reading, request)),
    ]
    for test in (test for applies, test in tests if applies):
        fields = [field for field in fields if test(*field)] or fields
    return fields


def _day_or_hour(reading: Reading, request: Clause) -> str:
    """Whoever names the day asks for the hour."""
    knows_the_day = any(fact.kind == "date" for fact in reading.used) and not _WHAT_DAY.search(request.text)
    return "time" if knows_the_day or "what time" in request.text.lower() else "date"


def _named_by(word: str, fields: list[Field]) -> list[Field]:
    """`name` means the title only where there is no name."""
    exactly = [(key, leaf) for key, leaf in fields if stem(word) in map(stem, key)]
    return exactly or [(key, leaf) for key, leaf in fields if among(word, key)]


def _best_named(fields: list[Field], wanted: list[str], reading: Reading, request: Clause) -> list[Field]:
    # In "Which carrier delivers it?", the first word is the one asked for.
    said = [word for word in content_words(request.text) if word in wanted or word in VAGUE]
    first = next(word for word in (*said, *wanted) if any(among(word, key) for key, _ in fields))
    scores = [
        (
            sum(stem(word) in map(stem, key) for word in wanted),
            sum(among(word, key) for word in wanted),
            among(first, key),
            sum(among(word, key) for word in reading.evidence),
        )
        for key, _ in fields
    ]
    return [field for field, score in zip(fields, scores, strict=True) if score == max(scores)]


def _names_a_field(reading: Reading) -> bool:
    keys = [word for record in reading.records for key, _ in fields_of(record) for word in key[-1:]]
    return any(among(word, keys) for word in reading.evidence)


def _text(record: Any) -> str:
    return " ".join(spelled(leaf) for _, leaf in fields_of(record))


def _overlap(text: str, request: Clause) -> int:
    words = set(content_words(text[:20_000]))
    return sum(among(word, words) for word in content_words(request.text))


def _is_a_person(key: list[str], leaf: Any) -> bool:
    return isinstance(leaf, str) and any(among(word, PERSONS) or word.endswith(("er", "or", "ee")) for word in key[-1:])


def _is_an_unasked_id(key: list[str], reading: Reading, request: Clause) -> bool:
    """ "Which flight is my booking for?" asks for the `flight_no`, where nothing else tells of the flight."""
    if not IDENTIFIERS.intersection(key[-1:]):
        return False
    others = [word for record in reading.records for other, _ in fields_of(record) if other != key for word in other]
    told = [*others, *objects_of(reading.chain.tool)]
    has_a_title = "name" in others or "title" in others
    return has_a_title or not any(among(word, key[:-1]) and not among(word, told) for word in request.chosen_among)


def _is_a_count(key: list[str], leaf: Any) -> bool:
    return as_number(leaf) is not None and not IDENTIFIERS.intersection(key[-1:])


def _is_a_wrapping(key: list[str], leaf: Any) -> bool:
    """It only says that the call went well."""
    return key in (["success"], ["ok"]) or (key == ["status"] and spelled(leaf).lower() in ("ok", "success", "200"))


def _has_a(leaf: Any, *kinds: str) -> bool:
    return any(token.kind in kinds for token in tokens_of(spelled(leaf)))


def _keywords(value: Any, request: Clause) -> list[str]:
    """A short value as it is. Of a sentence, which an agent would reword, only the numbers, dates and ids."""
    if isinstance(value, bool):
        return []
    tokens = tokens_of(spelled(value))
    exact = [token for token in tokens if token.kind in _EXACT]
    is_short = len(tokens) == 1 or (len(tokens) <= 3 and not exact and "," not in spelled(value))
    if _NAME_WITH_A_NUMBER.fullmatch(spelled(value)):
        return spelled(value).split()
    if is_short:
        return [spelled(value).lstrip("$€£")]
    asked = [kinds for word, kinds in _ANSWERED_BY.items() if request.says(word)]
    kinds = set().union(*asked) if asked and not request.says("and") else _EXACT
    return [token.text.lstrip("$€£") for token in exact if token.kind in kinds]
