"""The differences between two texts that never matter."""

import unicodedata
from itertools import groupby

_PUNCTUATION = str.maketrans("‐‑‒–−‘’“”", "-----''\"\"", "\u00ad\u200b\u200e\u200f\u2060\ufeff")


def fold(text: str) -> str:
    """`text` without letter case, in one Unicode form, and with plain hyphens and quotation marks."""
    if text.isascii():
        return text.lower()
    if not unicodedata.is_normalized("NFKC", text):
        # NFKC would turn 10² into 102, so superscripts and fractions stay as they are.
        runs = groupby(text, lambda character: unicodedata.category(character) == "No")
        text = "".join("".join(run) if kept else unicodedata.normalize("NFKC", "".join(run)) for kept, run in runs)
    return text.casefold().translate(_PUNCTUATION)
