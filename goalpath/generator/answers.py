"""The answer to a request, from results alone. It states what was asked for and no more, as each value is demanded."""

import re
from typing import Any

from goalpath.generator.asked import ANSWERED_BY, values_asked
from goalpath.generator.coverage import Reading
from goalpath.generator.misses import is_empty
from goalpath.generator.plan import Refusal
from goalpath.generator.requests import Clause
from goalpath.generator.supplies import fields_of, objects_of
from goalpath.generator.vocabulary import (
    HONORIFICS,
    IDENTIFIERS,
    among,
    content_words,
    name_words,
)
from goalpath.text.keywords import holds, mentions
from goalpath.text.tokens import tokens_of
from goalpath.text.values import spelled

MAX_KEYWORDS = 10
_LONGEST_TITLE = 10
_EXACT = {"number", "date", "time", "id"}
_WORDS_FOR = {"date": ["date"], "time": ["time"], "id": IDENTIFIERS, "number": ["amount", "balance", "count", "price"]}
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
    values = [
        value for record in reading.records if not is_empty(record) for value in values_asked(record, reading, request)
    ]
    sentence = f"{topic}: {', '.join(map(spelled, values)).rstrip('.') or 'none'}."
    is_count = (
        (request.says("many") or "the number of" in request.text)
        and isinstance(chain.made[0].value, list)
        and len(chain.made) == 1
    )
    asks_more = request.says("and") and request.says("what", "which", *ANSWERED_BY)
    if (request.is_yes_or_no and not asks_more) or (is_count and not any(isinstance(value, int) for value in values)):
        return sentence, []
    keywords = [keyword for value in values for keyword in _keywords(value, request) if not holds(chain.calls, keyword)]
    if values and not keywords and request.says("many", *ANSWERED_BY):
        raise Refusal(f"The result of {chain.tool.name} has no value of its own that answers {request.text!r}.")
    if keywords and _tells_more_than_is_asked(reading, request):
        raise Refusal(f"It is not plain which part of the result of {chain.tool.name} answers {request.text!r}.")
    told = " | ".join([request.text, *(fact.text for fact in reading.used)])
    news = [keyword for keyword in keywords if request.says("or") or not mentions(told, keyword)]
    if keywords and not news:
        raise Refusal(f"{chain.tool.name} tells only what {request.text!r} says itself, so something else is wanted.")
    return sentence, list(dict.fromkeys(news))[:MAX_KEYWORDS]


def _tells_more_than_is_asked(reading: Reading, request: Clause) -> bool:
    """Of a sentence that gives "the level and expiry date", the date does not answer "What is my level?"."""
    is_a_sentence = any(isinstance(record, str) and len(tokens_of(record)) > 3 for record in reading.records)
    if not is_a_sentence or request.says("and", *ANSWERED_BY):
        return False
    objects = objects_of(reading.chain.tool)
    particular = [word for word in reading.evidence if not among(word, objects)]
    parts = re.split(",| and ", reading.chain.tool.description.partition(". ")[0])
    is_named = [any(among(word, content_words(part)) for word in particular) for part in parts if part.strip()]
    exact = [token for record in reading.records for token in tokens_of(spelled(record)) if token.kind in _EXACT]
    is_exact = len(exact) == 1 and any(among(word, _WORDS_FOR[exact[0].kind]) for word in particular)
    return any(is_named) and not all(is_named) and not is_exact


def _names_a_field(reading: Reading) -> bool:
    keys = [word for record in reading.records for key, _ in fields_of(record) for word in key[-1:]]
    return any(among(word, keys) for word in reading.evidence)


def _text(record: Any) -> str:
    return " ".join(spelled(leaf) for _, leaf in fields_of(record))


def _overlap(text: str, request: Clause) -> int:
    words = set(content_words(text[:20_000]))
    return sum(among(word, words) for word in content_words(request.text))


def _keywords(value: Any, request: Clause) -> list[str]:
    """A short value as it is. Of a sentence, which an agent would reword, only the numbers, dates and ids."""
    if isinstance(value, bool):
        return []
    # An agent may write "Dr. Moss" or "Doctor Moss".
    first, _, rest = spelled(value).partition(" ")
    value = rest if rest and first.rstrip(".") in HONORIFICS else value
    tokens = tokens_of(spelled(value))
    exact = [token for token in tokens if token.kind in _EXACT]
    is_short = len(tokens) == 1 or (len(tokens) <= 3 and not exact and "," not in spelled(value))
    if _NAME_WITH_A_NUMBER.fullmatch(spelled(value)):
        return spelled(value).split()
    if is_short or (request.says("title", "titles") and len(tokens) <= _LONGEST_TITLE and not request.says("and")):
        return [spelled(value).lstrip("$€£")]
    asked = [kinds for word, kinds in ANSWERED_BY.items() if request.says(word)]
    kinds = set().union(*asked) if asked and not request.says("and") else _EXACT
    return [token.text.lstrip("$€£") for token in exact if token.kind in kinds]
