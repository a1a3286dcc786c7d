"""Whether a text says yes or no, and whether it reports a success or a failure.

Each function returns None where the text does not clearly say, so that its caller need not guess.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal

from goalpath.text.lexicon import ABILITIES, APOLOGY_LINKS, FAILURES, NO, REGRETS, SUCCESSES, YES, count_negations
from goalpath.text.tokens import fold, split_sentences

YesOrNo = Literal["yes", "no"]

_WORD = re.compile(r"[^\W\d_]+(?:'t\b)?")
_CLAUSE_BREAK = re.compile(r"[,;:(—–]\s|\s[-(]")
_OPENING_WORD = re.compile(r"(?:^|[,:]\s)[\W_]*([^\W\d_]+)[*_]*(?:(?=,)|\s*[,.!:;—–、。，…]|\s-\s|\s*$)")
_OPENING_SENTENCES = 2
_SHORTEST_VERB = 3
_STEM = 5
_SHORT_CLAUSE = 4
"""In words."""


def list_words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def split_clauses(text: str) -> Iterator[list[str]]:
    """The words of each clause, in order."""
    for sentence in split_sentences(text):
        yield from filter(None, map(list_words, _CLAUSE_BREAK.split(sentence)))


def find_yes_or_no(text: str) -> YesOrNo | None:
    """The yes or no that is a clause of its own near the start, as in "No, we don't". "No problem" has none."""
    for sentence in split_sentences(text[:1000])[:_OPENING_SENTENCES]:
        for word in _OPENING_WORD.findall(fold(sentence)):
            if word in YES or word in NO:
                return "yes" if word in YES else "no"
    return None


def read_answer(reply: str, topic: Sequence[str]) -> YesOrNo | None:
    """A reply's yes or no. Without the word itself, the clause that repeats most of `topic` tells."""
    if found := find_yes_or_no(reply):
        return found
    statements = " ".join(sentence for sentence in split_sentences(reply) if not sentence.endswith("?"))
    wanted = stems(topic)
    absent = wanted - stems(list_words(statements))
    clauses = [_spell_out_negations(clause, absent) for clause in split_clauses(statements)]
    best = max(clauses, key=lambda words: len(wanted & stems(words)), default=[])
    if 3 * len(wanted & stems(best)) <= 2 * len(wanted):
        return None
    # "It covers Canada, but not Japan" says no about Japan, although its first clause has more of the question.
    exceptions = (clause for clause in clauses if len(clause) <= _SHORT_CLAUSE and is_negative(clause))
    if not is_negative(best) and any((wanted - stems(best)) & stems(clause) for clause in exceptions):
        return None
    return "no" if is_negative(best) else "yes"


def _spell_out_negations(words: list[str], topic: set[str]) -> list[str]:
    """Read "unpaid" as "not paid", where the question is about "paid"."""
    negated = [word[2:] for word in words if word.startswith("un") and stems([word[2:]]) & topic]
    return [*words, "not", *negated] if negated and not is_negative(words) else words


def stems(words: Iterable[str]) -> set[str]:
    """The beginnings of words, which their inflections share."""
    return {word.removesuffix("s")[:_STEM] for word in words if word}


def is_negative(words: Sequence[str]) -> bool:
    return count_negations(words) > 0 or not FAILURES.isdisjoint(words)


def is_regret(words: Sequence[str]) -> bool:
    """Whether a clause announces bad news, as "unfortunately" and "I'm sorry" do. "Sorry for the wait" does not."""
    return any(word in REGRETS and following not in APOLOGY_LINKS for word, following in pairwise([*words, ""]))


def is_reassurance(words: Sequence[str]) -> bool:
    """Such as "no problem", "kein Problem" and "nothing to worry about"."""
    return len(words) <= _SHORT_CLAUSE and any(word.startswith(("probl", "worr")) for word in words)


def reports_failure(words: Sequence[str], ignored: Collection[str] = ()) -> bool:
    """Whether a clause says that something failed or cannot be done. A mere "not", as in "not charged", does not."""
    if FAILURES.intersection([*words, *map(" ".join, pairwise(words))]).difference(ignored):
        return True
    return not ABILITIES.isdisjoint(words) and count_negations(words) > 0


def find_success(words: Sequence[str], action: Collection[str] = ()) -> int | None:
    """The position of a word such as "successfully", or of a participle of one of `action`, such as "cancelled"."""
    stems = tuple(word.removesuffix("e") for word in action if len(word) >= _SHORTEST_VERB)
    return next(
        (at for at, word in enumerate(words) if word in SUCCESSES or (word.endswith("ed") and word.startswith(stems))),
        None,
    )


def reports_success(words: Sequence[str], action: Collection[str] = ()) -> bool:
    """Whether a clause says that something was done, with no negation before that."""
    at = find_success(words, action)
    return at is not None and not is_negative(words[:at]) and not reports_failure(words, words[at : at + 1])
