"""Whether a tool changes the world."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from goalpath.schemas.tool import Effect, Tool
from goalpath.trajectory import Call

_READS = frozenset(
    """analyse analyze browse calc calculate calculator check classify compare compute convert count describe divide
    download estimate explain extract fetch find get grep has inspect is list load locate look lookup ls multiply
    parse preview query read recommend retrieve search see show subtract suggest summarise summarize think translate
    validate verify view""".split()
)
_WRITES = frozenset(
    """accept activate add adjust append apply approve archive assign attach ban buy cancel change chmod clear close
    confirm cp create deactivate decline decrease deduct delete deny deploy destroy detach disable dismiss downgrade
    drop edit enable enrol enroll erase escalate execute freeze grant hire increase initiate insert install invite kill
    lock make mark merge mkdir modify move mv notify overwrite patch pause pay publish purge push put reactivate
    reassign reboot rebook redeem register reimburse reject remove rename renew reopen replace reschedule reserve reset
    restart restore resume revert revoke rm rmdir rollback rotate rsvp save sell send set snooze submit subscribe
    suspend terminate toggle truncate turn unarchive unassign unblock unfollow unfreeze uninstall unlock unsubscribe
    update upgrade upload upsert void waive wipe withdraw write""".split()
)
# These are nouns as often as verbs: `order_pizza` writes, and `order_status` and `order_lookup` do not.
_WRITES_IF_FIRST = frozenset(
    """block book charge checkout comment commit complete copy deposit dispute email exchange file flag forward import
    issue launch log message open order place post provision purchase record refund reply request return schedule share
    ship sign start stop store transfer trash wire""".split()
)
_READ_NOUNS = frozenset(
    """availability balance details eligibility exists history info information locator options policy price
    rate rates reviews size status summary total tracking""".split()
)
# These say nothing themselves, and leave it to their object: `process_refund` writes, and `process_text` may not.
_LIGHT_VERBS = frozenset("do handle perform process".split())
_DEEDS = _WRITES_IF_FIRST - {"file", "message", "request"} | {"booking", "cancellation", "payment", "withdrawal"}
_MONEY = frozenset("amount cents currency iban sum".split())
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_HAND_OVER = re.compile(
    r"(?:(?:transfer|hand_?off|hand_?over|delegate)(?:_back)?_to|chat_with_collaborator)_(.+)", re.IGNORECASE
)


class Known(NamedTuple):
    effect: Effect
    basis: Literal["declared", "hand-over", "verb", "unknown"]
    verb: str = ""


def words_of(name: str) -> list[str]:
    """The lower-case words of a name in snake_case, camelCase or with dots."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def agent_named_by(tool: str) -> str | None:
    """The agent to which a tool's name says that it hands over."""
    match = _HAND_OVER.fullmatch(tool)
    return match[1] if match else None


def handed_to(call: Call) -> str | None:
    """The agent to which a call hands over. `transfer_to_savings(amount=5)` moves money, not the conversation."""
    agent = agent_named_by(call.tool)
    return agent if agent and not any(map(_names_money, call.arguments or ())) else None


@lru_cache(maxsize=4096)
def _names_money(key: str) -> bool:
    return not _MONEY.isdisjoint(words_of(key))


def declared_effects(tools: Iterable[Tool], in_case: Mapping[str, Effect]) -> dict[str, Known]:
    """By tool name. The case outranks the tool's definition."""
    effects = {tool.name: tool.effect for tool in tools if tool.effect} | dict(in_case)
    return {name: Known(effect, "declared") for name, effect in effects.items()}


def effect_of(call: Call, declared: Mapping[str, Known]) -> Known:
    """As declared, else by the tool's name."""
    return declared.get(call.tool) or (Known("read", "hand-over") if handed_to(call) else guess_effect(call.tool))


def known_effect(tool: Tool) -> Effect | None:
    """As its definition declares, else by the verb in its name. None if neither tells."""
    guess = guess_effect(tool.name)
    return tool.effect or (guess.effect if guess.basis == "verb" else None)


@lru_cache(maxsize=4096)
def guess_effect(tool: str) -> Known:
    """By the verb in a tool's name. An unknown verb counts as a read."""
    words = words_of(tool)
    own_words = words_of(re.split(r"__|[./:]", tool)[-1])
    for link, word in pairwise(words):
        if link in ("or", "and") and word in _WRITES | _WRITES_IF_FIRST:
            return Known("write", "verb", word)
    if own_words[:2] in (["check", "in"], ["check", "out"]) and own_words[-1] not in _READ_NOUNS:
        return Known("write", "verb", " ".join(own_words[:2]))
    for word in own_words + words:
        if word in _WRITES:
            return Known("write", "verb", word)
        if word in _READS:
            return Known("read", "verb", word)
    # The last word is the object, unless it is the only one: `github_post_comment`, `refund`.
    for word in own_words[:2][: max(len(own_words) - 1, 1)]:
        if word in _WRITES_IF_FIRST and _READ_NOUNS.isdisjoint(own_words):
            return Known("write", "verb", word)
    for verb, deed in pairwise(own_words):
        if verb in _LIGHT_VERBS and deed in _DEEDS:
            return Known("write", "verb", f"{verb} {deed}")
    return Known("read", "unknown")
