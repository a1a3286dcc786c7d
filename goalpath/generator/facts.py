"""The pieces of a story that could be an argument, each with the words around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby, product
from typing import Any, Literal

from goalpath.generator.days import days_in
from goalpath.generator.requests import QUOTED, Clause
from goalpath.generator.vocabulary import DESTINATIONS, FILLERS, ORIGINS, VAGUE, is_action
from goalpath.text.lexicon import ENGLISH_NUMBERS

Kind = Literal["date", "time", "number", "email", "street", "code", "quote", "name", "words", "tail"]
"""A `name` is capitalised, `words` are any run of meaningful words, and a `tail` runs to the end of its clause."""
Direction = Literal["from", "to"]

LONGEST_RUN = 5
_PATTERNS: dict[Kind, re.Pattern[str]] = {
    "email": re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+"),
    "time": re.compile(r"\b([0-2]?\d)(?::([0-5]\d)|(?= ?[ap]m\b))(?: ?([ap])m)?\b", re.I),
    "street": re.compile(
        r"\b\d+[a-z]? (?:[A-Z]\w+ ){1,3}(?:St|Street|Rd|Road|Ave|Avenue|Lane|Drive|Way|Close|Row|Court|Place|Square"
        r"|Blvd|Boulevard|Circle|Crescent|Gardens|Grove|Mews|Parkway|Terrace|Walk)\b"
    ),
    "code": re.compile(
        r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|"  # a postcode
        r"\b[A-Z]{1,3}\d{1,4} (?![AP]M|USD|EUR|GBP)[A-Z]{2,3}\b|"  # a number plate
        r"\+\d[\d ()-]{6,}\d|\(?\d{1,4}\)?(?:[ -]\d{3,4}){2,3}\b|(?<![\w.,/#-])0\d+(?: \d{6,8})?(?![-./]?\w)"
    ),
    "number": re.compile(
        rf"(?<![\w.,/-])(?<!\w#)-?[$€£]?(?>\d{{1,3}}(?:,\d{{3}})+|\d+)(?>\.\d+)?(?![-_/.]?\w)"
        rf"|\b(?!one of |(?<=the )one|(?<=which )one|(?<=that )one)(?:{'|'.join(ENGLISH_NUMBERS)})\b"
    ),
}
_CODE = re.compile(r"\w+(?:[-_./#]\w+)*")
_HYPHENATED = re.compile(r"(?<![\w@.-])[a-z]{3,}(?:-[a-z]{3,})+(?![\w@-])")
_TAIL = re.compile(r"(?:\b(?:to|is|about|saying(?: that)?|says|that|called|named|titled|for)\b:?|:) +(?=\S)", re.I)
_TAIL_END = re.compile(r",? (?:with|due|on|at) |, | instead\b")
# "The Old Man and the Sea", "The Miller's Tale"
_TITLE = re.compile(
    r"(?:[A-Z]\w+ )+(?:(?:and the|of the|of|the|in the) (?:[A-Z]\w+\b ?)+?)+(?<! )(?! [A-Z])"
    r"|The [A-Z]\w+['’]s(?: [A-Z]\w+)+"
)
_LOOSE_TITLE = re.compile(r"(?:[A-Z][a-z]+ )+(?:at|by|for|in|of a|on|with)(?: an?| the)?(?: [A-Z][a-z]+\b)+")
"""Only a look-up can tell "Harbour at Dusk" from "Ann at Acme"."""
_SELF = re.compile(r"\b(?:i am|i['’]m|this is|you are|my name is|your name is|^as) $", re.I)
_CONDITION = re.compile(r"(?:[a-z]+(?:ing|ed)|broken|dead|down|lost|slow|stolen)\b(?![-@.]\w)")
_BEFORE_AN_OWN_NAME = re.compile(
    r"""\b(?:
    as|at|in|it\ is|it['’]s|name(?:\ is|['’]s|:)?|under|call\ me|(?:thanks|regards|cheers),
    |(?:i\ am|i['’]m|you\ are)\ (?:from|customer|employee|(?:an?|the)\ (?:(?:\w+\ ){1,2}(?:named|called)|\w+,?))
    )\ $""",
    re.IGNORECASE | re.VERBOSE,
)
_AFTER_AN_OWN_NAME = re.compile(r" (?:again|here|is my name|speaking|writing)\b")
_ABOUT_THE_USER = frozenset(("username", "login", "email", "name"))
_RELATIONS = frozenset(
    "boss brother colleague coworker friend husband manager neighbor neighbour partner sister supervisor wife".split()
)
_LINKS = frozenset("is are s the a an my your his her their our called named titled".split())


@dataclass(frozen=True)
class Fact:
    kind: Kind
    text: str
    value: Any
    """None for a date that could mean several days."""
    start: int
    end: int
    labels: tuple[str, ...] = ()
    """The words just before it: `account` for "account 17", `username` for "my username is ann"."""
    unit: str | None = None
    """The word just after it."""
    direction: Direction | None = None
    stated: bool = False
    """The story says outright what it is: "my username is ann"."""
    is_self: bool = False
    """It says who the user is."""
    is_somebody_else: bool = False
    """As in "Ann Lee is away" and "my manager is Ann Lee"."""
    is_denied: bool = False
    """A "not" stands before it in its clause."""
    lead: str = ""
    """The word just before it, whichever that is."""

    @property
    def is_exact(self) -> bool:
        return self.kind not in ("name", "words", "tail")

    @property
    def is_firm(self) -> bool:
        """Whether this is surely a value, and no mere wording."""
        return self.kind not in ("words", "tail") or (self.kind == "words" and self.stated)

    def is_part_of_a_name(self, facts: list["Fact"]) -> bool:
        """As "App" is in "the Mobile App project"."""
        return self.kind == "words" and any(f.kind == "name" and f.covers(self.start, self.end) for f in facts)

    def overlaps(self, other: "Fact") -> bool:
        return self.start < other.end and other.start < self.end

    def covers(self, start: int, end: int) -> bool:
        return self.start <= start and end <= self.end


def facts_of(story: str, clauses: list[Clause], today: date) -> list[Fact]:
    """Dates, numbers, codes and quotations do not overlap. Words and tails are guesses, and do."""
    exact: list[Fact] = []
    for fact in _exact(story, today):
        if all(not fact.overlaps(other) or (fact.direction and other.direction) for other in exact):
            exact.append(fact)
    found = []
    for clause in clauses:
        inside = [fact for fact in exact if clause.has(fact.start)]
        found += [_placed(fact, story, clause) for fact in (*inside, *_wordings(story, clause, inside))]
    # "My username is ann" is no subject for a ticket.
    told = [fact for fact in found if fact.is_self or (fact.stated and fact.kind in ("code", "email"))]
    found = [fact for fact in found if fact.kind != "tail" or not any(map(fact.overlaps, told))]
    return sorted(found, key=lambda fact: fact.start)


def _exact(story: str, today: date) -> Iterator[Fact]:
    for match in QUOTED.finditer(story):
        yield Fact("quote", match[0][1:-1], match[0][1:-1], match.start() + 1, match.end() - 1)
    for start, end, days in days_in(story, today):
        fact = Fact("date", story[start:end], days[0] if days else None, start, end)
        if len(days) == 2:
            yield from (replace(fact, direction="from"), replace(fact, value=days[1], direction="to"))
        else:
            yield fact
    for kind, pattern in _PATTERNS.items():
        yield from (Fact(kind, match[0], _value(kind, match), *match.span()) for match in pattern.finditer(story))
    for match in _CODE.finditer(story):
        if re.search(r"[\d_./]", match[0]):
            yield Fact("code", match[0], match[0], *match.span())


def _value(kind: Kind, match: re.Match[str]) -> Any:
    if kind == "time":
        hour = int(match[1]) % 12 + 12 * (match[3].lower() == "p") if match[3] else int(match[1])
        return f"{hour:02}:{match[2] or '00'}"
    if kind != "number":
        return match[0]
    if match[0] in ENGLISH_NUMBERS:
        return ENGLISH_NUMBERS[match[0]]
    digits = re.sub("[$€£,]", "", match[0])
    return float(digits) if "." in digits else int(digits)


def _wordings(story: str, clause: Clause, exact: list[Fact]) -> Iterator[Fact]:
    def piece(kind: Kind, start: int, end: int) -> Fact:
        return Fact(kind, story[start:end], story[start:end], start, end)

    runs: list[list[tuple[int, int]]] = []
    for text, start, end in clause.words:
        is_verb = text == clause.verb and clause.is_request and is_action(text)
        if text in FILLERS or is_verb or any(fact.covers(start, end) for fact in exact):
            continue
        if runs and story[runs[-1][-1][1] : start] in (" ", "-", "'"):
            runs[-1].append((start, end))
        else:
            runs.append([(start, end)])
    for run in runs:
        groups = [list(group) for upper, group in groupby(run, lambda word: story[word[0]].isupper()) if upper]
        # A clause's first word has a capital anyway.
        names = [(words[0][0], words[-1][1]) for words in groups if words[-1][0] > clause.words[0].start]
        yield from (piece("name", *span) for name in names for span in _whole_names(story, *name))
        for first, (start, _) in enumerate(run):
            for _, end in run[first : first + LONGEST_RUN]:
                if (start, end) not in names and story[start:end].lower() not in VAGUE:
                    yield piece("words", start, end)
    # A part of "search-indexer" would count as a filler.
    hyphenated = _HYPHENATED.finditer(story, clause.start, clause.end)
    yield from (piece("words", *match.span()) for match in hyphenated if FILLERS.intersection(match[0].split("-")))
    yield from (piece("words", *m.span()) for m in _LOOSE_TITLE.finditer(story, clause.words[0].end, clause.end))
    for match in _TITLE.finditer(story, clause.words[0].end, clause.end):
        yield piece("name", *match.span())
    starts = [match.end() for match in _TAIL.finditer(story, clause.start, clause.end)]
    if not clause.is_request or clause.text.endswith("?"):
        starts += [word.start for word in clause.words if word.text != "because"][:1]
    ends = [clause.end, *(match.start() for match in _TAIL_END.finditer(story, clause.start, clause.end))]
    for start, end in product(starts, ends):
        if start < end and not any(fact.kind == "quote" and fact.start <= end and start <= fact.end for fact in exact):
            yield piece("tail", start, end)


def _whole_names(story: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """With the article of "at The Mill" and the ending of "at Luigi's", but not that of "Ann's salary"."""
    ending = re.match(r"['’]s\b(?: (\w+))?", story[end:])
    has_ending = bool(ending and (ending[1] is None or ending[1] in FILLERS))
    yield start - 4 * bool(re.search(r"\w The $", story[:start])), end + 2 * has_ending
    if has_ending and story[:start].endswith((" of ", " is ")):
        yield start, end  # "It is one of Ann's."


def _is_a_strangers_name(fact: Fact, story: str) -> bool:
    if fact.kind != "name" or _AFTER_AN_OWN_NAME.match(story, fact.end):
        return False
    return not any(pattern.search(story, 0, fact.start) for pattern in (_SELF, _BEFORE_AN_OWN_NAME))


def _placed(fact: Fact, story: str, clause: Clause) -> Fact:
    before = [word.text for word in clause.words if word.end <= fact.start]
    after = [word.text for word in clause.words if word.start >= fact.end]
    labels: list[str] = []
    direction: Direction | None = None
    for word in reversed(before):
        if clause.is_request and word == clause.verb and word not in ORIGINS:
            break
        if word in ORIGINS or word in DESTINATIONS or (word == "and" and "between" in before):
            direction = direction or ("from" if word in ORIGINS else "to")
        if word in FILLERS and word not in _LINKS:
            break
        if word not in _LINKS and not word.isdigit():
            labels.append(word)
    ends_there = not after or after[0] in FILLERS or story[fact.end] == ","
    introduced = bool(_SELF.search(story, 0, fact.start)) and (not after or story[fact.end] == ",")
    introduced = introduced or (before in (["username"], ["login"]) and not after)
    # "You are Ann Lee (ann@example.org)"
    introduced = introduced or bool(_SELF.search(story, 0, fact.start) and story[fact.end :].startswith(" ("))
    introduced = introduced or (not before and after == ["here"])
    introduced = introduced and not (fact.kind == "words" and " " in fact.text)  # "I am completely lost"
    said = bool(labels) and bool(re.search(r"(?: is|:|=) ['\"]?$", story[: fact.start])) and ends_there
    # In "how much is left" and "the printer is working again", no value is given.
    said = (
        said
        and not clause.is_question
        and not (fact.kind == "words" and not _ABOUT_THE_USER.intersection(labels) and _CONDITION.match(fact.text))
    )
    said = said and (
        fact.kind != "words" or before[0] in ("my", "your", "the", "our") or ":" in story[: fact.start][-2:]
    )
    owned = before[:1] in (["my"], ["your"]) and not clause.is_request
    is_a_stranger = bool(before or after) and _is_a_strangers_name(fact, story)
    return replace(
        fact,
        is_somebody_else=is_a_stranger or not _RELATIONS.isdisjoint(labels[:2]),
        labels=tuple(labels[:3]),
        unit=after[0] if after and after[0] not in FILLERS and story[fact.end] in " -" else None,
        direction=fact.direction or direction,
        stated=introduced or said,
        is_denied=not {"not", "never"}.isdisjoint(before),
        lead="".join(before[-1:]),
        is_self=introduced or (said and owned and labels[0] in _ABOUT_THE_USER),
    )
