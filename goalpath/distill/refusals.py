"""The call that rightly failed, such as a look-up that finds nothing, where that failure is a run's answer."""

import re
from collections.abc import Sequence

from goalpath.text.keywords import mentions, shorten
from goalpath.text.negation import is_negative, list_words
from goalpath.text.provenance import is_supported
from goalpath.text.tokens import split_sentences
from goalpath.text.values import to_text
from goalpath.tools.argument_kinds import list_distinctive_values
from goalpath.tools.effects import DeclaredEffects, effect_of, hand_over_target
from goalpath.tools.failures import found_nothing
from goalpath.trajectory import Call, Reply

_OUTAGE = re.compile(r"\b(?:429|50\d)\b|time[d ]*out|rate.limit|connection|not a valid tool", re.IGNORECASE)

Turns = Sequence[tuple[int, str]]
"""What the user said, by message."""


def find_refusal(
    calls: Sequence[Call], failed: set[Call], declared: DeclaredEffects, turns: Turns, replies: Sequence[Reply]
) -> Call | None:
    """The last call that failed, if it failed for good, nothing was written, and later reads only made sure."""
    steps = [call for call in calls if not hand_over_target(call)]
    last = next((call for call in reversed(steps) if call in failed), None)
    if not last or _OUTAGE.search(last.result or ""):
        return None
    if any(c.tool == last.tool or effect_of(c, declared).effect == "write" for c in calls if c not in failed):
        return None
    if not (later := steps[steps.index(last) + 1 :]):
        return last
    reply = next((reply for reply in replies if reply.message > later[-1].answered_at), None)
    only_read = all(effect_of(call, declared).effect == "read" for call in later)
    return last if reply and only_read and _remains_the_answer(last, later, turns, reply) else None


def _remains_the_answer(failure: Call, later: Sequence[Call], turns: Turns, reply: Reply) -> bool:
    """Whether the reply opens by denying what the user last asked about, and no later read found anything of theirs."""
    said = [text for message, text in turns if message < reply.message]

    def list_users_values(call: Call) -> list[str]:
        return [to_text(value) for value in list_distinctive_values(call.arguments) if is_supported(value, said)]

    asked = [value for value in list_users_values(failure) if is_supported(value, said[-1])]
    found = (call for call in later if not found_nothing(call))
    if any(list_users_values(call) or any(value in (call.result or "") for value in asked) for call in found):
        return False
    opening = split_sentences(shorten(reply.text))[0]
    return is_negative(list_words(opening)) and any(mentions(opening, value) for value in asked)
