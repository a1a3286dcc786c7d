"""The call that rightly failed, such as a look-up that finds nothing, where that failure is a run's answer."""

import re
from collections.abc import Sequence

from goalpath.text.keywords import mentions, shorten
from goalpath.text.negation import is_negative, list_words
from goalpath.text.provenance import is_supported
from goalpath.text.tokens import split_sentences
from goalpath.text.values import leaves, to_text
from goalpath.tools.argument_kinds import is_commonplace, is_filler
from goalpath.tools.effects import DeclaredEffects, effect_of, hand_over_target
from goalpath.trajectory import Call, Reply

_OUTAGE = re.compile(r"\b(?:429|50\d)\b|time[d ]*out|rate.limit|connection|not a valid tool", re.IGNORECASE)


def find_refusal(
    calls: Sequence[Call], failed: set[Call], declared: DeclaredEffects, turns: list[str], replies: Sequence[Reply]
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


def _remains_the_answer(failure: Call, later: Sequence[Call], turns: list[str], reply: Reply) -> bool:
    """Whether the reply opens by denying what the user asked about, and no later read tried other words of theirs."""

    def list_users_values(call: Call) -> set[str]:
        values = (leaf for _, leaf in leaves(call.arguments or {}) if not (is_filler(leaf) or is_commonplace(leaf)))
        return {to_text(value) for value in values if is_supported(value, turns)}

    asked, opening = list_users_values(failure), split_sentences(shorten(reply.text))[0]
    is_denied = is_negative(list_words(opening)) and any(mentions(opening, value) for value in asked)
    return is_denied and all(list_users_values(call) <= asked for call in later)
