"""Changes to a story's words that need no model."""

import re
from collections.abc import Sequence

from goalpath.generator.facts import Fact
from goalpath.generator.requests import QUOTED, Clause
from goalpath.generator.vocabulary import ASKING, is_action

_ARTICLES = ("a", "an", "the", "my", "your")
_LEADS = frozenset("about and at between by called for from in into named of on saying titled to until with".split())
_FIRST_PERSON = {"you are": "I am", "you were": "I was", "you're": "I'm", "yours": "mine", "your": "my", "you": "I"}


def in_first_person(story: str) -> str:
    """A story that addresses the user ("You want…") as that user would say it."""
    outside_quotes = QUOTED.sub("", story)
    if re.search(r"\b(?:I|[Mm]y|[Mm]e)\b", outside_quotes) or not re.search(r"(?:^|[.!?] )Your?\b", outside_quotes):
        return story

    def turned(match: re.Match[str]) -> str:
        before = story[: match.start()].lower().split()[-1:]
        if match[0].lower() not in _FIRST_PERSON:
            return match[0]
        is_object = match[0] == "you" and any(
            word in ("to", "for", "with", *ASKING) or is_action(word) for word in before
        )
        word = "me" if is_object else _FIRST_PERSON[match[0].lower()]
        return word[0].upper() + word[1:] if match[0][0].isupper() else word

    return re.sub(rf"{QUOTED.pattern}|\b(?:{'|'.join(_FIRST_PERSON)})\b", turned, story, flags=re.IGNORECASE)


def without_values(story: str, request: Clause, values: Sequence[Fact]) -> str:
    """A request without its values: "What is the status?". Empty if what is left would be no sentence."""
    words = request.words
    dropped: set[int] = set()
    for fact in sorted(values, key=lambda fact: -len(fact.text)):
        inside = [n for n, word in enumerate(words) if fact.covers(word.start, word.end)]
        if dropped.issuperset(inside):
            continue
        start, last = inside[0], inside[-1]
        if fact.unit and fact.kind != "number" and len(inside) == 1 and start and words[start - 1].text in _ARTICLES:
            dropped.update(inside)  # "my Home address"
            continue
        start -= len(fact.labels) * (fact.lead in fact.labels)
        start -= start > 0 and words[start - 1].text in _ARTICLES
        if start < 1 or words[start - 1].text not in _LEADS or (fact.unit and fact.kind != "number"):
            return ""
        dropped.update(range(start - 1, last + 1 + (fact.unit is not None)))
    line = ""
    for number, word in enumerate(words):
        if number not in dropped:
            follows = line and number - 1 not in dropped
            line += (story[words[number - 1].end : word.start] if follows else " ") + story[word.start : word.end]
    line = line.strip()
    is_whole = len(line.split()) > 2 and not request.says("it", "them")
    return line[0].upper() + line[1:] + ("?" if request.text.endswith("?") else ".") if is_whole else ""


def slip_for(fact: Fact) -> str | None:
    """A near miss of a value: its last digit is off by one, or two of its letters are swapped."""
    text = fact.text
    if fact.kind in ("number", "code") and text[-1].isdigit():
        return text[:-1] + str((int(text[-1]) + 1) % 10)
    return text[0] + text[2] + text[1] + text[3:] if fact.stated and text[:4].isalpha() and len(text) > 3 else None
