"""Whether a text gives a value as its answer, which is more than mentioning it.

"It is not Bern", "Bern or Zurich" and "Some say Bern, but it is Zurich" all mention Bern. Each mention is put through
the checks in `_Reading.explain_non_answer`, and what they cannot settle counts against the text.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from goalpath.text import english
from goalpath.text.lexicon import CURRENCIES, NO, UNITS, YES, count_negations
from goalpath.text.negation import find_yes_or_no
from goalpath.text.terms import Term, read_terms, same_terms
from goalpath.text.tokens import fold, split_sentences

_CLAUSE_GAP = re.compile(r"[,;(—]|\s-\s|[.!?]\W*\s|[\n。！？、]")
_SENTENCE_GAP = re.compile(r"[.!?]\W*\s|[\n。！？]")
_ITEM_GAP = re.compile(r"[,;] | *\n[\s*•.)-]*")
_YEAR = re.compile(r"1\d{3}|20\d\d")
_STEM = 5
"""Words that start with this many equal letters are taken for forms of one word."""
_NEARBY = 5
_REACH = 30
_MAX_MENTIONS = 20

_NOT_STATED, _NEGATES, _HEDGES_ON = "does not state", "negates", "hedges on"


def explain_non_answer(text: str, value: str, question: str = "", synonyms: Sequence[str] = ()) -> str | None:
    """None if `text` answers with `value`. Else what it does, to be followed by the value: "negates", for instance.

    The `question` tells which of several values is the answer. `synonyms` do not compete with `value`.
    """
    if text == value or (same_terms(value, text) and not text.endswith("?")):
        return None
    wanted = read_terms(value)
    if len(wanted) == 1 and wanted[0].text in YES | NO:
        return _check_yes_or_no(text, "yes" if wanted[0].text in YES else "no")
    reading = _Reading(text, question, [value, *synonyms])
    objections = [
        reading.explain_non_answer(*mention) for mention in islice(reading.find_mentions(wanted), _MAX_MENTIONS)
    ]
    # A denial takes back what was said before it.
    if None in objections and objections[-1] != _NEGATES:
        return None
    return objections[-1] if objections else _NOT_STATED


def _check_yes_or_no(text: str, wanted: str) -> str | None:
    sentences = [re.sub(r" (?:is|ist|est|es) ", ": ", sentence) for sentence in split_sentences(text)]
    answers = {find_yes_or_no(sentence) for sentence in sentences if not sentence.endswith("?")} - {None}
    if wanted not in answers:
        return _NOT_STATED
    return (
        _HEDGES_ON
        if len(answers) > 1 or english.HEDGE.search(fold(sentences[0])) or english.DOUBT.search(fold(text))
        else None
    )


class _Reading:
    """A text's terms, with the clause and sentence that each is in. A mention is `terms[start:end]`."""

    def __init__(self, text: str, question: str, answers: Sequence[str]) -> None:
        self.terms = read_terms(text)
        self.words = [term.text for term in self.terms]
        self._gaps = [*(term.gap for term in self.terms), "? " if text.rstrip("*\"' ").endswith("?") else ". "]
        self._sentences = _group([bool(_SENTENCE_GAP.search(term.gap)) for term in self.terms])
        self._clauses = _group([bool(_CLAUSE_GAP.search(t.gap)) or t.text in english.CONJUNCTIONS for t in self.terms])
        self._is_unsure = english.DOUBT.search(" ".join(self.words)) is not None
        # A lone "Actually," or "Wait," takes back all that came before it.
        lone_words = (at for at, clause in enumerate(self._clauses) if len(clause) == 1)
        self._retraction = max((at for at in lone_words if self.words[at] in english.CORRECTIONS), default=0)
        asked = read_terms(question)
        # These tell the language, which decides whether "pas" and "non" are negations.
        self._language = [term.text for term in (*self.terms[:_REACH], *asked[:_REACH])]
        self._language_negations = count_negations(self._language)
        self._asked = {term.text for term in asked}
        choices = {term.text for term in asked[1:] if term.is_capitalized and "or" in self._asked}
        self._topic = {word[:_STEM] for word in self._asked - english.STOP_WORDS - choices | english.ANSWER_WORDS}
        self._answers = {term.value for answer in answers for term in read_terms(answer)}
        # The values of the question are no answers, unless it offers a choice between them.
        self._given = self._answers | {term.value for term in asked if "or" not in self._asked}

    def find_mentions(self, wanted: Sequence[Term]) -> Iterator[tuple[int, int]]:
        """Where `wanted` appears, apart from words such as "the" and "is"."""
        wanted = [term for term in wanted if not _is_filler(term)] or wanted
        is_letter = len(wanted) == 1 and wanted[0].is_capitalized and len(wanted[0].text) <= 2
        keeps_fillers = is_letter or any(map(_is_filler, wanted))
        places = [at for at, term in enumerate(self.terms) if keeps_fillers or not _is_filler(term)]
        for first in range(len(places) - len(wanted) + 1 if wanted else 0):
            is_match = all(self.terms[places[first + offset]].states(term) for offset, term in enumerate(wanted))
            if is_match and (not is_letter or self._is_name(places[first])):
                yield places[first], places[first + len(wanted) - 1] + 1

    def explain_non_answer(self, start: int, end: int) -> str | None:
        sentence = range(self._sentences[start].start, self._sentences[end - 1].stop)
        if self._is_inside_longer_value(start, end):
            return _NOT_STATED
        if self._is_negated(start, end) or self._is_denied_later(end, sentence.stop) or end <= self._retraction:
            return _NEGATES
        before, after = (
            " ".join(words) for words in (self.words[sentence.start : start], self.words[end : sentence.stop])
        )
        if "?" in self._gaps[sentence.stop] or english.HEDGE.search(f"{before} _ {after}") or self._is_unsure:
            return _HEDGES_ON
        if (
            rival := self._find_alternative(start, end)
            or self._find_list_item(start, end)
            or self._find_competitor(start, end)
        ):
            return f'gives "{rival}" as well as'
        return None

    def _word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def _is_name(self, at: int) -> bool:
        """Whether it is capitalised, and not just because it opens a sentence."""
        if not (self.terms[at].kind == "word" and self.terms[at].is_capitalized):
            return False
        if at > self._sentences[at].start:
            return self.words[at] != "i" or at + 1 == self._clauses[at].stop
        is_alone = at + 1 == self._clauses[at].stop or self._word(at + 1) in english.FORMS_OF_BE | english.OR
        is_opener = self.words[at] in english.STOP_WORDS - {"a"} | YES | NO | english.ANSWER_WORDS or self.words[
            at
        ].endswith("ly")
        return not is_opener and (is_alone or (self._gaps[at + 1] == " " and self.terms[at + 1].is_capitalized))

    def _is_new_name(self, at: int) -> bool:
        return 0 <= at < len(self.terms) and self._is_name(at) and self.terms[at].value not in self._given

    def _is_inside_longer_value(self, start: int, end: int) -> bool:
        """As "York" is in "New York", "C" in "C++", and 100 in "over 100". A person may get a first name."""
        first, last, gap = self.terms[start], self.terms[end - 1], self._gaps[end]
        following = self.terms[end] if end < len(self.terms) else first._replace(kind="", text="", unit="")
        if first.kind != "word":
            is_rate = gap == "/" and following.text in UNITS and last.unit not in CURRENCIES
            has_rest = (gap == " " and last.unit in UNITS and following.unit in UNITS) or self._word(end + 2) == "half"
            bounds = english.NUMBER_BOUNDS if first.kind == "number" else english.TIME_BOUNDS
            return is_rate or has_rest or self._word(start - 1) in bounds - self._asked
        if (start and first.gap in ("-", ".")) or gap == "." or (not gap and following.text in ("+", "#", "¬")):
            return True
        if last.is_capitalized and gap in (" ", "-") and self._is_new_name(end):
            return True
        has_prefix = first.is_capitalized and len(first.text) > 1 and first.gap == " " and self._is_new_name(start - 1)
        return has_prefix and self._word(start - 1)[:_STEM] not in self._topic and self._asked.isdisjoint(english.WHO)

    def _has_negation(self, words: Sequence[str]) -> bool:
        words = english.NOT_A_NEGATION.sub("", " ".join(words)).split()
        is_found = count_negations([*words, *self._language]) > self._language_negations
        return is_found or english.OTHER_NEGATION.search(" ".join(words)) is not None

    def _is_negated(self, start: int, end: int) -> bool:
        """By any word before it in its clause, or one just after it. "Free without a card" still says "free"."""
        before = self.words[max(self._clauses[start].start, start - _REACH) : start]
        after = " ".join(self.words[end : min(self._clauses[end - 1].stop, end + _NEARBY)])
        if english.EXCLUSION.search(english.NOT_A_NEGATION.sub("", " ".join(before))) or not english.WRONG.isdisjoint(
            after.split()
        ):
            return True
        return self._has_negation([*before, *english.UNRELATED_NEGATION.sub("", after).split()])

    def _is_denied_later(self, end: int, stop: int) -> bool:
        """As in "Bern, however, is not the capital", where the negated word is one of the question."""
        for at in range(end, min(stop, end + _REACH)):
            if self._is_new_name(at):
                return False
            if (
                self.words[at][:_STEM] in self._topic
                and self._word(at - 1) in english.ARTICLES
                and self._has_negation([self._word(at - 2)])
            ):
                return True
        return False

    def _is_rival(self, at: int, start: int) -> bool:
        """Whether the term at `at` is another value of the same sort as the mention."""
        if at < 0 or self.terms[start].kind == "word":
            return self._is_new_name(at) and self.terms[start].is_capitalized
        return self.terms[at].value not in self._given and self._classify(at) == self._classify(start)

    def _classify(self, at: int) -> tuple[str, str]:
        """A year, and a number that is part of a name such as "Apollo 11", are sorts of their own."""
        term = self.terms[at]
        if term.kind != "number" or term.unit:
            return term.kind, term.unit
        is_named = at > 0 and term.gap == " " and self._is_name(at - 1)
        return term.kind, "name" if is_named else "year" if _YEAR.fullmatch(term.text) else ""

    def _is_synonym(self, at: int) -> bool:
        return self.terms[at].value in self._answers

    def _find_alternative(self, start: int, end: int) -> str | None:
        """A neighbour across "or" or a slash, or the other end of a range."""
        is_word = self.terms[start].kind == "word"
        for edge, step in ((start, -1), (end - 1, 1)):
            links = english.OR if is_word else english.OR | english.AND | english.RANGE_WORDS
            is_linked = self._word(edge + step) in links
            at = edge + step * (1 + is_linked)
            if not 0 <= at < len(self.terms) or self._is_synonym(at):
                continue
            is_linked |= self._gaps[max(edge, edge + step)].strip() in (("/",) if is_word else ("/", "-"))
            if is_linked and (is_word or self.terms[at].kind == self.terms[start].kind):
                return self.words[at]
        return None

    def _find_list_item(self, start: int, end: int) -> str | None:
        """Another item of a list that the mention is in. One comma makes no list: "Ottawa, Ontario" is one place."""
        if end < self._clauses[end - 1].stop:
            return (
                self.words[start - 2]
                if self._word(start - 1) in english.AND and self._is_rival(start - 2, start)
                else None
            )
        items = [*self._walk_list(start, end, -1), *self._walk_list(start, end, 1)]
        is_list = len(items) > 1 or any(not is_after_comma for _, is_after_comma in items)
        return items[0][0] if is_list else None

    def _walk_list(self, start: int, end: int, step: int) -> Iterator[tuple[str, bool]]:
        """The last word of each item on one side of the mention, and whether only a comma divides it from the next."""
        at = self._clauses[start].start - 1 if step < 0 else end
        is_bare = len(self._clauses[start]) <= end - start + 1
        while 0 <= at < len(self.terms) and (is_bare or step > 0):
            clause, border = self._clauses[at], max(at, at - step)
            last, is_linked = clause.stop - 1, self.words[border] in english.AND | english.OR
            is_bare = len(clause) <= (
                2 if self.words[border] in english.AND and self._is_plain(last) else end - start + 1
            )
            is_alike = self._is_rival(last, start) or (
                is_bare
                and self.words[last] not in english.STOP_WORDS | YES | NO
                and self._is_plain(last)
                and self._is_plain(end - 1)
            )
            if (
                not (is_linked or _ITEM_GAP.fullmatch(self._gaps[border]))
                or not is_alike
                or self._is_negated(last, last + 1)
                or (step > 0 and not is_bare)
            ):
                return
            if not self._is_synonym(last):
                yield self.words[last], not (is_linked or (is_bare and "\n" in self._gaps[border]))
            at = clause.start - 1 if step < 0 else clause.stop

    def _is_plain(self, at: int) -> bool:
        return self.terms[at].kind == "word" and not self.terms[at].is_capitalized

    def _find_competitor(self, start: int, end: int) -> str | None:
        """Another value of the same sort that corrects the mention, or whose clause is closer to the question.

        On a tie, another number always competes. Another name does so only across a word such as "but" or "although".
        """
        relevance = self._measure_relevance(start)
        stands_alone = start == 0 and end == self._clauses[end - 1].stop
        is_conceded = self.words[self._clauses[start].start] in english.ALTHOUGH
        is_corrected = False
        for at, word in enumerate(self.words):
            is_corrected |= at >= end and word in english.CORRECTIONS
            if start <= at < end or not self._is_rival(at, start) or self._is_negated(at, at + 1):
                continue
            lead = self._measure_relevance(at) - relevance
            is_contrasted = is_conceded or (at > start and self.words[self._clauses[at].start] in english.BUT)
            wins_tie = is_contrasted or self.terms[at].kind != "word"
            if (
                is_corrected
                or (lead > 0 and not stands_alone)
                or (lead >= 0 and is_contrasted)
                or (lead == 0 and wins_tie)
            ):
                return word
        return None

    def _measure_relevance(self, at: int) -> int:
        """How many words of the question its clause repeats."""
        clause = self._clauses[at]
        words = self.words[max(clause.start, at - _REACH) : min(clause.stop, at + _REACH)]
        return len(self._topic.intersection(word[:_STEM] for word in words))


def _is_filler(term: Term) -> bool:
    """The "A" of "Vitamin A" is none."""
    return term.text in english.FILLERS and not (len(term.text) == 1 and term.is_capitalized and term.gap == " ")


def _group(starts: Sequence[bool]) -> list[range]:
    """For each position, the range of its group. A group begins wherever `starts` is true."""
    edges = [0, *(at for at, is_start in enumerate(starts) if is_start and at), len(starts)]
    return [group for group in map(range, edges, edges[1:]) for _ in group]
