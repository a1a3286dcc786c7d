"""Whether a recorded result is still valid, given the writes that were made before it then and now."""

from collections.abc import Sequence
from typing import Any

from goalpath.simulator.replay.recordings import RecordedCall
from goalpath.text.keywords import contains_value
from goalpath.text.tokens import tokenize
from goalpath.text.values import leaves, to_text
from goalpath.tools.argument_kinds import is_filler, is_id_key, list_distinctive_values
from goalpath.trajectory import Call


def list_differing_writes(recorded: RecordedCall, made: Sequence[RecordedCall]) -> list[RecordedCall]:
    """The writes that came before the recorded call and are not among those `made` now, and the reverse."""
    only_then, only_now = list(recorded.writes_before), []
    for write in made:
        if same := next((earlier for earlier in only_then if earlier.is_same_write(write)), None):
            only_then.remove(same)
        else:
            only_now.append(write)
    return only_then + only_now


def find_conflicting_write(recorded: RecordedCall, made: Sequence[RecordedCall]) -> RecordedCall | None:
    """A write because of which the recorded result may not be the true one now."""
    differing = list_differing_writes(recorded, made)
    if recorded.is_write:
        return next((one for one in differing if one not in made and _shows_effect_of(recorded.call, one.call)), None)
    return next((one for one in differing if _touches(one.call, recorded.call)), None)


def _touches(write: Call, read: Call) -> bool:
    """Whether the write may change what the read returns.

    A look-up by id is touched by a write that mentions that id, or whose own ids are in its result. Any other read,
    such as a search, a list or a balance, may be touched by every write.
    """
    looked_up, written = _list_ids(read), _list_ids(write)
    return (
        not looked_up
        or write.result is None
        or any(contains_value([write.arguments, write.value], value) for value in looked_up)
        or any(contains_value(read.value, value) for value in written)
    )


def _shows_effect_of(later: Call, earlier: Call) -> bool:
    """Whether two writes are to one record, and the later one's result has a value that only the earlier one gave."""
    given = list_distinctive_values(earlier.arguments)
    return any(value in _list_ids(later) for value in _list_ids(earlier)) and any(
        contains_value(later.value, value) and not contains_value(later.arguments, value) for value in given
    )


def _list_ids(call: Call) -> list[Any]:
    return [
        value
        for path, value in leaves(call.arguments or {})
        if not is_filler(value) and (is_id_key(path) or [token.kind for token in tokenize(to_text(value))] == ["id"])
    ]
