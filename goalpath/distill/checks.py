"""The reads that permit what follows: verified, eligible, in stock, or the look-up that identifies the user."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from goalpath.distill.arguments import classify_arguments
from goalpath.distill.indexed_run import IndexedRun, cached_per_run
from goalpath.distill.value_sources import user_said
from goalpath.text.lexicon import NO, SUCCESSES, YES
from goalpath.text.negation import is_negative, list_words
from goalpath.text.tokens import fold, tokenize
from goalpath.text.values import format_path, leaves, to_text
from goalpath.tools.argument_kinds import is_filler, is_id_key, may_match_by_chance, split_last_key
from goalpath.tools.effects import split_name
from goalpath.trajectory import Call

_VERIFYING = frozenset("auth authenticate authorize eligibility eligible validate verify".split())
_VERIFIED = re.compile("v[eé]rif|auth?enti|identi(?:t|dad)", re.IGNORECASE)
"""All the lexicon's languages have these stems."""
_ASKING = frozenset("can check has is".split())
_PEOPLE = frozenset("account client customer member patient user".split())
_ENVELOPE_FLAGS = (["success"], ["ok"], ["is", "error"], ["has", "more"], ["cached"], ["truncated"])
_VERDICT_KEYS: tuple[list[str], ...] = ([], ["status"], ["result"])
_VERDICT_ENDING = re.compile(r"(?:conclusion|decision|outcome|result|^\w*state|\.status|verdict)$", re.IGNORECASE)
_LONGEST_VERDICT = 1000
_MOST_FIELDS = 4
"""A result with more fields of its own is a record, whose flags describe it and permit nothing."""


@dataclass(frozen=True)
class Check:
    outcome: dict[str, Any]
    """By path, the values in the result that permit going on."""
    identifies: bool = False
    """It finds the user by what they said, which any tool may do."""


def find_checks(run: IndexedRun, before: int, supplying: set[Call]) -> dict[Call, Check]:
    """The checks that were answered before a message. `supplying` are the reads whose values a goal uses directly."""
    answered = (call for call in run.calls if call.result is not None and call.answered_at < before)
    reads = [call for call in answered if not run.is_write(call) and run.returns_data(call)]
    checks = {}
    for call in reads:
        if run.first_equal_call[call] is not call and run.first_equal_call[call].result == call.result:
            continue
        if (outcome := _read_outcome(run, call, is_supplying=call in supplying)) is not None:
            checks[call] = Check(outcome)
        elif call is reads[0] and call not in supplying and (found := _read_identity(run, call)):
            checks[call] = Check(found, identifies=True)
    return _drop_abandoned(run, checks)


def _list_own_fields(call: Call) -> dict[str, Any]:
    given = [leaf for _, leaf in leaves(call.arguments or {}) if not isinstance(leaf, bool)]
    return {format_path(path): leaf for path, leaf in leaves(call.value) if isinstance(leaf, bool) or leaf not in given}


def _read_outcome(run: IndexedRun, call: Call, *, is_supplying: bool) -> dict[str, Any] | None:
    """The yes-or-no fields of a result that is a verdict. None if the call is no check."""
    words = split_name(call.tool)
    says_verified = _is_short_phrase(call.value) and _VERIFIED.search(call.value)
    verifies = not _VERIFYING.isdisjoint(words) or "verif" in call.tool.lower() or bool(says_verified)
    if not verifies and (isinstance(call.value, list) or len(call.result or "") > _LONGEST_VERDICT):
        return None
    fields = _list_own_fields(call)
    is_named = verifies or not _ASKING.isdisjoint(words)
    is_wrapped = is_named and len(fields) == 1
    flags = {path: leaf for path, leaf in fields.items() if _is_flag(leaf) and ("." not in path or is_wrapped)}
    own_flags = {path: leaf for path, leaf in flags.items() if split_last_key((path,)) not in _ENVELOPE_FLAGS}
    is_verdict = not is_supplying or any(_VERIFIED.search(path) for path in own_flags)
    if own_flags and (is_named or (len(fields) <= _MOST_FIELDS and is_verdict)):
        return own_flags
    if verifies or (is_named and run.writes and not is_supplying):
        empty: dict[str, Any] = (
            {key: [] for key, item in call.value.items() if item == []} if isinstance(call.value, dict) else {}
        )
        return flags or empty or _find_verdict_words(fields)
    return None


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool) or (isinstance(value, str) and fold(value).strip() in YES | NO | {"true", "false"})


def _is_short_phrase(value: Any) -> bool:
    if not isinstance(value, str) or len(value) > _LONGEST_VERDICT:
        return False
    return len(tokens := tokenize(value)) <= 4 and not any(token.is_fact for token in tokens)


def _find_verdict_words(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields that plainly give a verdict. Else one that looks like it: the first at the top, or the only one."""
    phrases = {path: leaf for path, leaf in fields.items() if _is_short_phrase(leaf)}
    if plain := [p for p, leaf in phrases.items() if split_last_key((p,)) in _VERDICT_KEYS or _VERIFIED.search(leaf)]:
        return {path: phrases[path] for path in plain}
    likely = [path for path, leaf in phrases.items() if _VERDICT_ENDING.search(path) or fold(leaf) in SUCCESSES]
    chosen = likely if len(likely) == 1 else [path for path in likely if "." not in path][:1]
    return {path: phrases[path] for path in chosen}


def _read_identity(run: IndexedRun, call: Call) -> dict[str, Any] | None:
    """The id in the result of a call that finds the user by what they said about themselves."""
    given = {path: leaf for path, leaf in leaves(call.arguments or {}) if not is_filler(leaf)}
    if not given or not all(user_said(run, value, call.message) for value in given.values()):
        return None
    fields = _list_own_fields(call)
    ids = [path for path, value in fields.items() if _is_id(value) and (len(fields) == 1 or is_id_key((path,)))]
    if not ids or (len(fields) > 1 and (isinstance(call.value, list) or any(map(is_id_key, given)))):
        return None
    names_a_person = not _PEOPLE.isdisjoint([*split_name(call.tool), *split_name(ids[0])])
    was_requested = not any(user_said(run, value, run.turns[0].message + 1) for value in given.values())
    signs = (names_a_person, was_requested and bool(run.writes))
    # A whole record may have been fetched for its own sake, so it takes both signs.
    return {ids[0]: fields[ids[0]]} if (any(signs) if len(fields) == 1 else all(signs)) else None


def _is_id(value: Any) -> bool:
    return [token.kind for token in tokenize(to_text(value))] in (["id"], ["number"]) and not may_match_by_chance(value)


def _drop_abandoned(run: IndexedRun, checks: dict[Call, Check]) -> dict[Call, Check]:
    """Of one tool's checks before a write, keep those that permitted it: not the wrong PIN, nor the slot not taken."""
    by_tool: dict[str, list[Call]] = {}
    for call in checks:
        by_tool.setdefault(call.tool, []).append(call)
    kept: set[Call] = set()
    for calls in by_tool.values():
        if run.writes or not _VERIFYING.isdisjoint(split_name(calls[0].tool)):
            calls = [call for call in calls if _permits(checks[call])] or calls
            calls = [call for call in calls if _list_writes_with_inputs(run, call)] or calls
        kept.update(calls)
    return {call: check for call, check in checks.items() if call in kept}


def _permits(check: Check) -> bool:
    return not any(value is False or is_negative(list_words(to_text(value))) for value in check.outcome.values())


def list_permitted_writes(run: IndexedRun, check: Call) -> Sequence[Call]:
    """The later writes that a check is about. If it shares no value with any, it permits them all."""
    return _list_writes_with_inputs(run, check) or [write for write in run.writes if write.message > check.message]


def _list_writes_with_inputs(run: IndexedRun, check: Call) -> list[Call]:
    groups = [_index_writes(run).get(value, []) for value in _list_inputs(run, check)]
    rarest = min(filter(None, groups), key=len, default=[])
    return [write for write in rarest if write.message > check.message]


def _list_inputs(run: IndexedRun, call: Call) -> Iterator[str]:
    ignored = classify_arguments(run, call).ignored
    values = (leaf for path, leaf in leaves(call.arguments or {}) if path not in ignored and not is_filler(leaf))
    return (fold(to_text(value)) for value in values)


@cached_per_run
def _index_writes(run: IndexedRun) -> dict[str, list[Call]]:
    writes: dict[str, list[Call]] = {}
    for write in run.writes:
        for value in set(_list_inputs(run, write)):
            writes.setdefault(value, []).append(write)
    return writes
