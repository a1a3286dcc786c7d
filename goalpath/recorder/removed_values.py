"""Values that a person took out of a case, such as a password that goalpath did not recognise.

They are masked in whatever is saved of that conversation afterwards. Only their placeholders and lengths are kept.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from goalpath.masking.masker import FixedValuesMasker
from goalpath.masking.placeholders import placeholder_for
from goalpath.schemas.case import Case
from goalpath.schemas.run import Run

_WORD = re.compile(r"""[^\s"',:;{}\[\]()\\]{4,}""")
_LARGEST_SMALL_EDIT = 1 / 3
"""If a text has lost more of its words, it was rewritten, and most of them are not private."""


def find_removed_values(recorded: Case, edited_text: str, run: Run) -> set[str]:
    """The words of the conversation that the recorded case has, and the edited case file has nowhere.

    Of a text that was rewritten, only those count that have a digit or are a whole message of the user.
    """
    kept = list_words(_unescape(edited_text))
    answers = {(message["content"] or "").strip(" .!\n") for message in run.messages if message["role"] == "user"}
    removed: set[str] = set()
    for text in _list_texts(recorded.model_dump(mode="json", exclude={"goalpath"})):
        gone = list_words(text) - kept
        is_small_edit = len(gone) <= max(1, len(text.split()) * _LARGEST_SMALL_EDIT)
        removed.update(word for word in gone if is_small_edit or word in answers or any(map(str.isdigit, word)))
    return removed & _list_run_words(run)


def mask_removed_values(run: Run, lengths: Mapping[str, int]) -> Run:
    """`lengths` has each value's length by its placeholder. It spares the slow digest of most words."""
    if not lengths:
        return run
    candidates = (word for word in _list_run_words(run) if len(word) in lengths.values())
    return FixedValuesMasker({word: found for word in candidates if (found := placeholder_for(word)) in lengths}).mask(
        run
    )


def list_words(text: str) -> set[str]:
    return {word.rstrip(".!?") for word in _WORD.findall(text)}


def _list_run_words(run: Run) -> set[str]:
    texts = [message["content"] or "" for message in run.messages]
    texts += [call["function"]["arguments"] for message in run.messages for call in message.get("tool_calls", ())]
    return list_words(" ".join(map(_unescape, texts)))


def _unescape(text: str) -> str:
    """The values in a JSON text. Any other text, such as a case that is half edited, stays as it is."""
    try:
        return " ".join(_list_texts(json.loads(text)))
    except (ValueError, RecursionError):
        return text


def _list_texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        items: Collection[Any] = value.values() if isinstance(value, dict) else value
        for item in items:
            yield from _list_texts(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
