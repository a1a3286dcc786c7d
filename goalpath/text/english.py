"""The words by which `answer_check` reads a sentence and `terms` reads a quantity. All are case-folded.

The rules that use them follow English grammar. Some lists add the commonest equivalents in other languages, but unlike
`lexicon` they cover none of those in full, and apply whatever the language of the text.
"""

import re

from goalpath.text.lexicon import CURRENCIES, UNITS

ARTICLES = frozenset("the a an der die das le la les el il het".split())
"""Skipped when a value is looked for."""
FORMS_OF_BE = frozenset("is are was were ist sind est es é è".split())
"""They link a subject to its value, and are skipped too."""
AND = frozenset("and und et y e en &".split())
"""They join the items of a list."""
OR = frozenset("or oder ou o versus vs".split())
"""They offer an alternative to a value."""
RANGE_WORDS = frozenset(("to", "bis"))
"""They join the two ends of a range."""
BUT = frozenset("but however aber sondern mais pero sino mas ma maar".split())
"""They open a clause that outweighs the one before it."""
ALTHOUGH = frozenset("although though while whereas obwohl".split())
"""They open a clause that the rest of the sentence outweighs."""
CORRECTIONS = frozenset("actually correction wait sorry eigentlich".split())
"""They take back what was said before them."""
WRONG = frozenset("wrong incorrect false falsch faux".split())
"""Just after a value, they deny it."""
NUMBER_BOUNDS = frozenset("over under above below half almost nearly < >".split())
"""Before a number, they make it a limit or an estimate."""
TIME_BOUNDS = frozenset(("before", "after"))
"""Before a date or a time, they make it a limit."""
WHO = frozenset("who whom whose wer qui quién quem chi".split())
"""They ask for a person, so the answer may add a first name."""
ANSWER_WORDS = frozenset("answer total antwort réponse respuesta =".split())
"""They mark the clause that gives the answer, whatever the question."""
HEDGE = re.compile(
    r"\b(?:maybe|perhaps|possibly|whether|either|vielleicht|peut être|quizás|talvez|forse)\b"
    r"|\b(?:might|may|could) (?:\w+ )?be (?:\w+ ){0,2}_|_ (?:might|may|could) be the"
)
"""Makes the value in its sentence a guess. The value is written as `_`."""
DOUBT = re.compile(r"\bnot (?:\w+ )?(?:sure|certain)\b|\bunsure\b|\bnicht sicher\b")
"""Makes every value in the text a guess."""
EXCLUSION = re.compile(
    r"\b(?:than|unlike|except|instead|formerly|used to|myth|hardly|partly|partially|statt)(?: \S+){0,2}$"
)
"""Rules out the value that follows it, without a negation."""
NOT_A_NEGATION = re.compile(r"\bnot only\b|\bnot? (?:more|later) than\b|\b(?:no|without a) doubt\b")
"""Phrases that contain a negation and deny nothing."""
UNRELATED_NEGATION = re.compile(r"\bwithout\b|\bno\b(?! longer)")
"""After a value, it negates something else, as in "free without a card"."""
OTHER_NEGATION = re.compile(r"不|没|な い|あ り ま|아 니|\bне\b")
"""Negation in Chinese, Japanese, Korean and Russian, which the lexicon does not cover."""

FILLERS = ARTICLES | FORMS_OF_BE | AND
"""A value is the same with or without them."""
CONJUNCTIONS = AND | OR | BUT | ALTHOUGH
"""They start a new clause."""
STOP_WORDS = FILLERS | CONJUNCTIONS | frozenset("i it its s in on at of to by for from with that this".split())
"""They say nothing about the topic of a question."""

_METRIC_STEMS = {"mm": "millimet", "cm": "centimet", "m": "met", "km": "kilomet", "ml": "millilit", "l": "lit"}
UNIT_NAMES = (
    UNITS
    | CURRENCIES
    | {stem + ending: unit for unit, stem in _METRIC_STEMS.items() for ending in ("er", "ers", "re", "res")}
    | {
        name: names[0]
        for names in (
            entry.split("/")
            for entry in """%/percent/prozent celsius fahrenheit mg/milligram/milligrams kg/kilogram/kilograms
            gbp/pound/pounds gb/gigabyte/gigabytes mb/megabyte/megabytes day/tag/tage/tagen/jours/días
            month/monat/monate/monaten/mois/meses year/jahr/jahre/jahren/ans/años""".split()
        )
        for name in names
    }
)
"""The unit that each word after a number stands for."""
SCALE_SUFFIXES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
"""The number word that a suffix stands for, as in "$1.5M"."""
MINUS = frozenset(("minus", "negative"))
"""Before a number, they change its sign."""
