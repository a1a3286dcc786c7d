"""The edges of a case: where a value flows from one call to another, or where one write overwrites another."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import networkx as nx

from goalpath.distill.arguments import ArgumentMatching
from goalpath.distill.indexed_run import IndexedRun
from goalpath.text.tokens import fold
from goalpath.text.values import leaves, to_text
from goalpath.tools.argument_kinds import (
    creates_record,
    is_filler,
    is_id_key,
    is_prose,
    may_match_by_chance,
    split_last_key,
    updates_record,
)
from goalpath.tools.effects import guess_effect, split_name
from goalpath.trajectory import Call

_ACTORS = frozenset("agent author client customer employee member org owner request session tenant user".split())
_QUALITIES = frozenset("category currency date day kind mode priority state status time type".split())
_FINISHING_VERBS = frozenset(("checkout", "commit"))
_RESETTING = frozenset("clear copy delete move overwrite remove rename replace reset restore truncate write".split())
_OPPOSITES = ({"open", "close"}, {"reopen", "close"}, {"start", "stop"}, {"enable", "disable"}, {"pause", "resume"})
_SELECTORS = frozenset("attribute field key name property setting".split())
"""Arguments that say which field a write sets."""
_LOOK_BACK = 12
"""The search for a call's predecessors in one group of writes ends after this many in a row that need no edge."""


class _Targets(NamedTuple):
    """What one call refers to. A small value counts only together with its key."""

    subjects: set[str]
    """What it acts on, rather than who acts or with what."""
    named: set[str]
    """Its subjects, the folders that they are in, and everything else that it names."""
    adds: bool


def find_call_edges(run: IndexedRun, matching_by_call: Mapping[Call, ArgumentMatching]) -> Iterator[tuple[Call, Call]]:
    """The pairs of calls whose order matters."""
    for call, matching in matching_by_call.items():
        yield from ((source.call, call) for source, _ in matching.flows)
    yield from _find_same_record_edges(run, list(matching_by_call))


def reduce_edges(names: Sequence[str], edges: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    """Build a case's `goals`, without implied edges. A goal that only ends edges is not a key."""
    graph: nx.DiGraph[str] = nx.DiGraph(edges)
    graph.add_nodes_from(names)
    # `nx.transitive_reduction` walks the graph once for each node. Here the ancestors are the bits of an integer.
    rank = {name: number for number, name in enumerate(nx.topological_sort(graph))}
    ancestors: dict[str, int] = {}
    successors: dict[str, list[str]] = {name: [] for name in names}
    for name in rank:
        ancestors[name] = 0
        for earlier in sorted(graph.pred[name], key=rank.__getitem__, reverse=True):
            if not ancestors[name] >> rank[earlier] & 1:
                ancestors[name] |= ancestors[earlier] | 1 << rank[earlier]
                successors[earlier].append(name)
    position = {name: number for number, name in enumerate(names)}
    keys = (name for name in names if successors[name] or not graph.pred[name])
    return {name: sorted(successors[name], key=position.__getitem__) for name in keys}


def _find_same_record_edges(run: IndexedRun, calls: Sequence[Call]) -> Iterator[tuple[Call, Call]]:
    """From each write to the later writes to the same record, and to a later read that looks at it again."""
    targets = [_find_targets(call) for call in calls]
    writes: dict[Hashable, dict[str, list[int]]] = {}
    ancestors = [0] * len(calls)
    for number, later in enumerate(calls):
        since = -1 if run.is_write(later) else run.first_equal_call[later].message
        searched, joined = _list_groups(later, targets[number])
        for group in (group for key in searched for group in writes.get(key, {}).values()):
            misses = 0
            for earlier in reversed(group):
                first = calls[earlier]
                if (
                    misses == _LOOK_BACK
                    or first.message <= since
                    or (first.tool == later.tool and creates_record(first.tool))
                ):
                    break
                if first.message == later.message:
                    continue
                misses += 1
                is_implied = ancestors[number] >> earlier & 1
                if not is_implied and _order_matters(
                    first, targets[earlier], later, targets[number], is_write=run.is_write(later)
                ):
                    ancestors[number] |= ancestors[earlier] | 1 << earlier
                    misses = 0
                    yield first, later
        for key in joined if run.is_write(later) else ():
            writes.setdefault(key, {}).setdefault(later.tool, []).append(number)


def _list_groups(call: Call, targets: _Targets) -> tuple[list[Hashable], list[Hashable]]:
    """The groups of earlier writes that may have to precede a call, and the groups to which it belongs as a write."""
    noun = tuple(split_name(call.tool)[-1:])
    searched: list[Hashable] = [("named", name) for name in sorted(targets.subjects)]
    searched += [("subject", name) for name in sorted(targets.named)]
    searched.append(("without arguments" if call.arguments else "noun", noun))
    joined: list[Hashable] = [("subject", name) for name in targets.subjects]
    joined += [*(("named", name) for name in targets.named), ("noun", noun), "all"]
    if not call.arguments:
        joined.append(("without arguments", noun))
    if not targets.subjects:
        joined.append(("tool", call.tool))
        searched.append("all" if _is_finishing(call) else ("tool", call.tool))
    return searched, joined


def _is_finishing(call: Call) -> bool:
    return not _FINISHING_VERBS.isdisjoint(split_name(call.tool))


def _order_matters(first: Call, ours: _Targets, later: Call, theirs: _Targets, *, is_write: bool) -> bool:
    if first.tool == later.tool:
        if ours.adds or first.arguments == later.arguments:
            return False
        if not (ours.subjects or theirs.subjects):
            # Such a tool has only one thing to act on: `set_volume(level=3)`.
            return len(first.arguments or ()) == len(later.arguments or ()) == 1 and "set" in split_name(first.tool)
    elif not theirs.subjects and _is_finishing(later):
        return True
    elif not (first.arguments and later.arguments):
        # `clear_cart()` has its subject in its own name.
        return split_name(first.tool)[-1:] == split_name(later.tool)[-1:]
    shared = ours.subjects & theirs.named | theirs.subjects & ours.named
    if not (shared and is_write):
        return bool(shared)
    are_independent = _removes_other_part(first, ours, later) or _removes_other_part(later, theirs, first)
    return not are_independent and _overwrites(first, later)


def _removes_other_part(call: Call, ours: _Targets, other: Call) -> bool:
    """As `remove_line(order_id, line_id)` does beside `add_line(order_id, sku)`."""
    if guess_effect(call.tool).verb not in ("delete", "remove") or guess_effect(other.tool).verb != "add":
        return False
    added = fold(to_text(other.arguments))
    return not any(subject.rpartition("=")[2] in added for subject in ours.subjects)


def _overwrites(first: Call, later: Call) -> bool:
    """Whether two writes to one record would leave it different in the other order.

    One that needs the other, such as a comment on a new ticket, needs no edge: in the wrong order it fails.
    """
    ours, theirs = first.arguments or {}, later.arguments or {}
    differing = {key for key in ours.keys() & theirs.keys() if ours[key] != theirs[key] and not is_id_key((key,))}
    if first.tool == later.tool:
        return bool(differing) and _SELECTORS.isdisjoint(differing)
    verbs = {guess_effect(call.tool).verb for call in (first, later)}
    if (
        _resets(first, later)
        or _resets(later, first)
        or verbs in _OPPOSITES
        or any(f"{p}{v}" in verbs for v in verbs for p in ("un", "de", "re"))
    ):
        return True
    if "status" in ours.keys() ^ theirs.keys() and not any(creates_record(c.tool) for c in (first, later)):
        return True
    is_update = updates_record(first.tool) and updates_record(later.tool)
    return is_update and any(not is_prose((key,), ours[key]) for key in differing)


def _resets(call: Call, other: Call) -> bool:
    """Whether a write replaces or removes a record, unlike `remove_from_group` and `move_stage(stage=...)`."""
    verb, words = guess_effect(call.tool).verb, split_name(call.tool)
    is_part = "from" in words if verb == "remove" else verb == "move" and words[-1] in (call.arguments or {})
    return verb in _RESETTING and (
        not is_part or words[-1] in other.tool.lower() or words[-1] in (other.arguments or {})
    )


def _find_targets(call: Call) -> _Targets:
    names, nouns = _collect_names(call), {word.rstrip("s") for word in split_name(call.tool)}
    ids = [key for key in names if is_id_key((key,))]
    keys = [key for key in ids if not nouns.isdisjoint(split_last_key((key,)))]
    paths = [key for key in names if split_last_key((key,))[-1:] in (["path"], ["filename"])]
    keys = keys or [key for key in (*paths, *ids, *names) if _may_be_subject(key)][:1]
    subjects = {names[key] for key in keys}
    folders = {subject[:at] for subject in subjects for at, mark in enumerate(subject) if mark == "/" and at}
    return _Targets(subjects, {*names.values(), *folders}, creates_record(call.tool))


def _may_be_subject(key: str) -> bool:
    words = split_last_key((key,))
    return _ACTORS.isdisjoint(words) and _QUALITIES.isdisjoint(words[-1:])


def _collect_names(call: Call) -> dict[str, str]:
    found = {"_".join(map(str, path)): leaf for path, leaf in leaves(call.arguments or {}) if not _is_in_list(path)}
    return {
        key: f"{key}={value}" if may_match_by_chance(value) else fold(to_text(value)).rstrip("/")
        for key, value in found.items()
        if _can_identify(call, key, value)
    }


def _is_in_list(path: tuple[str | int, ...]) -> bool:
    return any(isinstance(step, int) for step in path)


def _can_identify(call: Call, key: str, value: Any) -> bool:
    is_numeric_id = isinstance(value, int) and (is_id_key((key,)) or key in split_name(call.tool))
    return (isinstance(value, str) or is_numeric_id) and not is_filler(value) and not is_prose((key,), value)
