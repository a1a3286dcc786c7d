"""Whether a tool changes the world."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from goalpath.schemas.tool import Effect, Tool
from goalpath.trajectory import Call

_READS = frozenset(
    """analyse analyze ask authenticate browse calc calculate calculator check classify compare compute convert count
    describe divide download estimate explain extract fetch find get glob grep has identify inspect is list load locate
    look lookup ls multiply parse predict preview query read recommend retrieve search see show sleep subtract suggest
    summarise summarize think translate validate verify view wait""".split()
)
WRITING_VERBS = frozenset(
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
    """availability balance date details eligibility exists forecast history info information locator options policy
    price rate rates reviews size status summary time total tracking weather""".split()
)
# These say nothing themselves, and leave it to their object: `process_refund` writes, and `process_text` may not.
_LIGHT_VERBS = frozenset("do handle perform process".split())
_ACTIONS = _WRITES_IF_FIRST - {"file", "message", "request"} | {"booking", "cancellation", "payment", "withdrawal"}
_MONEY = frozenset("amount cents currency iban sum".split())
_HAND_OVER_NUMBERS = frozenset("id level number priority".split())
_INTERPRETERS = frozenset("bash cmd code command python repl script shell sql terminal".split())
_RUNNING = frozenset("eval exec execute interpreter run tool".split())
_CALCULATORS = (["calculate"], ["calculator"], ["calc"])
_ARITHMETIC = re.compile(r"(?=.*[\d)](?: ?[+*]| [-/] ))[\d .+*/()-]{3,500}")
_DATABASES = frozenset("database db query sql".split())
_SELECT = re.compile(r"\s*(?:select|with|explain|show|describe)\b", re.IGNORECASE)
_CHANGING_SQL = re.compile(
    r"""\b(?:insert\s+into|delete\s+from|merge\s+into|update\s+\S+\s+set|truncate\s|grant\s+\w+\s+on
    |(?:drop|alter|create)\s+(?:table|database|schema|index|view|user)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_HAND_OVER = re.compile(
    r"(?:(?:transfer|hand_?off|hand_?over|delegate)(?:_back)?_to|chat_with_collaborator)_(.+)", re.IGNORECASE
)


class ToolEffect(NamedTuple):
    """Whether a call reads or writes, and how that is known."""

    effect: Effect | None
    """None if nothing tells."""
    basis: Literal["declared", "name"] = "name"
    verb: str = ""
    """The word of the tool's name that tells."""


DeclaredEffects = Mapping[str, ToolEffect]

_UNKNOWN = ToolEffect(None)


def split_name(name: str) -> list[str]:
    """The lower-case words of a name in snake_case, camelCase or with dots."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def agent_named_by(tool: str) -> str | None:
    """The agent to which a tool's name says that it hands over."""
    match = _HAND_OVER.fullmatch(tool)
    return match[1] if match else None


def hand_over_target(call: Call) -> str | None:
    """The agent to which a call hands over. `transfer_to_savings(usd=5)` moves money, not the conversation."""
    agent = agent_named_by(call.tool)
    return agent if agent and not any(map(_is_amount, (call.arguments or {}).items())) else None


def _is_amount(argument: tuple[str, Any]) -> bool:
    words, value = split_name(argument[0]), argument[1]
    is_quantity = type(value) in (int, float) and _HAND_OVER_NUMBERS.isdisjoint(words)
    return is_quantity or not _MONEY.isdisjoint(words)


def declared_effects(tools: Iterable[Tool], in_case: Mapping[str, Effect] | None = None) -> DeclaredEffects:
    """By tool name. The case outranks the tool's definition."""
    effects = {tool.name: tool.effect for tool in tools if tool.effect} | dict(in_case or {})
    return {name: ToolEffect(effect, "declared") for name, effect in effects.items()}


def effect_of(call: Call, declared: DeclaredEffects) -> ToolEffect:
    """As declared, else by the tool's name. A SQL statement tells more than the name of the tool that runs it."""
    if found := declared.get(call.tool):
        return found
    if call.is_delegation or hand_over_target(call):
        return ToolEffect("read")
    by_name = guess_effect(call.tool)
    if _runs_statements(call.tool):
        statements = [text for text in (call.arguments or {}).values() if isinstance(text, str)]
        if any(map(_CHANGING_SQL.search, statements)):
            return by_name if by_name.effect == "write" else _UNKNOWN
        if any(map(_SELECT.match, statements)):
            return ToolEffect("read", verb="select")
    return by_name


@lru_cache(maxsize=4096)
def _runs_statements(tool: str) -> bool:
    return not _DATABASES.isdisjoint(split_name(tool))


def _split_own_name(tool: str) -> list[str]:
    """Without the namespace or the server's name."""
    return split_name(re.split(r"__|[./:]", tool)[-1])


def is_calculation(call: Call) -> bool:
    """By the tool's name, or since all that it is given is a sum or a product."""
    given = list((call.arguments or {}).values())
    is_arithmetic = len(given) == 1 and isinstance(given[0], str) and _ARITHMETIC.fullmatch(given[0])
    return split_name(call.tool) in _CALCULATORS or bool(is_arithmetic)


def runs_code(tool: str) -> bool:
    """Whether a tool is a shell or an interpreter, and so reads in one call and writes in the next."""
    words = set(_split_own_name(tool))
    return not _INTERPRETERS.isdisjoint(words) and _RUNNING.issuperset(words - _INTERPRETERS)


@lru_cache(maxsize=4096)
def guess_effect(tool: str) -> ToolEffect:
    """By the verb in a tool's name."""
    words = split_name(tool)
    own_words = _split_own_name(tool)
    if own_words[:2] in (["final", "answer"], ["final", "result"]):  # How smolagents and Pydantic AI give a reply.
        return ToolEffect("read", verb="answer")
    if runs_code(tool):
        return _UNKNOWN
    for link, word in pairwise(words):
        if link in ("or", "and") and word in WRITING_VERBS | _WRITES_IF_FIRST:
            return ToolEffect("write", verb=word)
    if own_words[:2] in (["check", "in"], ["check", "out"]) and own_words[-1] not in _READ_NOUNS:
        return ToolEffect("write", verb=" ".join(own_words[:2]))
    for word in own_words + words:
        if word in WRITING_VERBS or word in _READS:
            return ToolEffect("write" if word in WRITING_VERBS else "read", verb=word)
    return _guess_from_nouns(own_words)


def _guess_from_nouns(words: list[str]) -> ToolEffect:
    """For a name without a plain verb: `refund` and `process_refund` write, and `order_status` reads."""
    # The last word is the object, unless it is the only one: `github_post_comment`, `refund`.
    for word in words[:2][: max(len(words) - 1, 1)]:
        if word in _WRITES_IF_FIRST and _READ_NOUNS.isdisjoint(words):
            return ToolEffect("write", verb=word)
    for verb, action in pairwise(words):
        if verb in _LIGHT_VERBS and action in _ACTIONS:
            return ToolEffect("write", verb=f"{verb} {action}")
    # Before such a noun, an unknown word may be a verb: `override_price`.
    if words and words[-1] in _READ_NOUNS and (_WRITES_IF_FIRST | _READ_NOUNS | {"current"}).issuperset(words):
        return ToolEffect("read", verb=words[-1])
    return _UNKNOWN
