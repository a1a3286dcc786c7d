"""Keys of a case that look like typing mistakes.

A case keeps unknown keys, since other tools add their own. But `keyword` for `keywords` would silently turn a check
off, so an unknown key that is nearly a known one, or a known one in the wrong place, is a fault. Such a case still
loads, so that it can be shown and edited; its runs get the verdict `error`.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from pydantic import BaseModel
from rapidfuzz.distance import OSA

from goalpath.schemas.case import Case, CaseSettings
from goalpath.schemas.goal import CallSettings, InteractionGoal, TextSettings

_COMMON_WORDS = {"format_version", "origin", "note", "defaults", "secrets", "answer", "topic", "counts", "polling"}
"""Keys under `goalpath` that turn no check off, and that other tools may well use too."""
_HOMES = {
    **dict.fromkeys(TextSettings.model_fields, 'under "goalpath" in a text goal'),
    **dict.fromkeys(CallSettings.model_fields, 'under "goalpath" in a tool_call goal'),
    **dict.fromkeys(CaseSettings.model_fields, 'under "goalpath" at the top of the case'),
    "optional": 'under "goalpath" in a goal',
    "keywords": "in a text goal",
    "arg_matching": "in a tool_call goal",
}
"""Where each key belongs that people put in the wrong place."""


def find_key_typos(case: Case) -> list[str]:
    """One message for each mistyped or misplaced key, starting with its place in the case."""
    return [
        f"{place}{key} {advice}"
        for place, part in _parts_with_unknown_keys(case)
        for key, value in (part.model_extra or {}).items()
        # Orchestrate writes every goal with the keys of all goal types, and leaves the unused ones empty.
        if not (key in _HOMES and value in (None, [], {})) and (advice := _advise_on_key(key, type(part)))
    ]


def _parts_with_unknown_keys(case: Case) -> Iterator[tuple[str, BaseModel]]:
    """The parts of a case that keep unknown keys. All other parts refuse them as they load."""
    yield "", case
    for index, goal in enumerate(case.goal_details):
        yield f"goal_details[{index}].", goal
        if isinstance(goal, InteractionGoal):
            yield f"goal_details[{index}].identifier.", goal.identifier
    for name, patterns in (("allowed", case.goalpath.allowed), ("forbidden", case.goalpath.forbidden)):
        yield from ((f"goalpath.{name}[{index}].", pattern) for index, pattern in enumerate(patterns))


@lru_cache(maxsize=1024)
def _advise_on_key(key: str, model: type[BaseModel]) -> str | None:
    """What to do about a key that `model` does not know. None if it seems to be another tool's."""
    # A required key cannot be the one that was meant, since the case would not have loaded without it.
    own = [name for name, field in model.model_fields.items() if not field.is_required() and not field.exclude]
    if meant := _find_similar(key, own):
        return f"is not a known key. Did you mean {meant!r}? Correct or remove it."
    if meant := _find_similar(key, (name for name in _HOMES if name not in _COMMON_WORDS)):
        return f"has no effect here. Write it as {meant!r} {_HOMES[meant]}, or remove it."
    return None


def _find_similar(key: str, known: Iterable[str]) -> str | None:
    return next((name for name in known if _is_similar(_normalize(key), _normalize(name))), None)


def _normalize(key: str) -> str:
    return re.sub(r"[\W_]", "", key.casefold()).replace("argument", "arg")


def _is_similar(key: str, known: str) -> bool:
    """Whether `key` is `known` with another ending, cut short, or with one slip of the finger (two in a long key)."""
    return (
        _stem(key) == _stem(known)
        or (known.startswith(key) and 3 * len(key) >= 2 * len(known))
        or OSA.distance(key, known) <= (2 if len(known) >= 10 else 1)
    )


def _stem(key: str) -> str:
    """Without a plural or verb ending, and without the words that people add, as in `forbidden_tools`."""
    return re.sub(r"^(expected|required|is)|(?<=^max)user|(tools|calls|ing|ers?|ed|s)$", "", key)
