"""Telling a typo from another word: "shiped" is a slip for "shipped", but "Iran" is none for "Iraq"."""

import unicodedata
from collections.abc import Container, Sequence
from functools import cache

from rapidfuzz.distance import OSA

_LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_LATIN_END = "\u0250"
_SHORTEST_PLURAL = 5
_SHORTEST_UNKNOWN_WORD = 7


def list_ascii_spellings(word: str) -> set[str]:
    """A folded word as it is typed without accents: "münchen" gives "munchen" and "muenchen"."""
    if word.isascii() or max(word) >= _LATIN_END:
        return {word}
    spellings = (unicodedata.normalize("NFD", text) for text in (word, word.translate(_UMLAUTS)))
    return {"".join(letter for letter in text if not unicodedata.combining(letter)) for text in spellings}


def is_typo(word: str, typed: str, context: Sequence[str]) -> bool:
    """Whether `typed` is `word` apart from accents or a plural s, or is one slip away and no word itself.

    `context` is the words around `word`, which tell the language. In a short word that no dictionary has, such as a
    name, every letter counts.
    """
    shorter, longer = sorted((word, typed), key=len)
    if list_ascii_spellings(word) & list_ascii_spellings(typed):
        return True
    if longer == f"{shorter}s" and len(longer) >= _SHORTEST_PLURAL:
        return True
    if OSA.distance(word, typed) > 1:
        return False
    for dictionary in map(_load_dictionary, _LANGUAGES):
        if all(known in dictionary for known in (word, *context)):
            return typed not in dictionary
    dictionaries = [_load_dictionary(language) for language in _LANGUAGES]
    is_checkable = len(word) >= _SHORTEST_UNKNOWN_WORD or any(word in dictionary for dictionary in dictionaries)
    return is_checkable and max(word) < _LATIN_END and not any(typed in dictionary for dictionary in dictionaries)


@cache
def _load_dictionary(language: str) -> Container[str]:
    """Each takes up to a second to load."""
    from spellchecker import SpellChecker

    return {word.casefold() for word in SpellChecker(language=language)}
