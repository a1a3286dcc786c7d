"""What a value in a result is called, and which words of a question name it."""

import re
from collections.abc import Iterable, Sequence

from goalpath.distill.indexed_run import IndexedRun, cached_per_run
from goalpath.distill.value_sources import ValueSource
from goalpath.text.keywords import shorten
from goalpath.text.negation import stems
from goalpath.text.tokens import tokenize
from goalpath.text.values import leaves, to_text
from goalpath.tools.argument_kinds import is_id_key, split_last_key
from goalpath.tools.effects import guess_effect, split_name
from goalpath.trajectory import Call

_GENERIC = frozenset("all by data details for info information of result results value".split())


def specific_stems(words: Iterable[str]) -> set[str]:
    return stems(word for word in words if word not in _GENERIC)


def find_record_key(value: str, source: ValueSource) -> str:
    """What a value belongs to, where a result is keyed by what the call asked about. Otherwise the value itself."""
    given = [leaf for _, leaf in leaves(source.call.arguments or {})]
    return next(
        (str(step) for step in source.path if isinstance(step, str) and step in given and tokenize(step)), value
    )


def find_field_mentions(run: IndexedRun, name: Sequence[str], value: str, asked: Sequence[str]) -> list[str]:
    """The words of the question that name a field. To speak of an order is not to ask for its id."""
    nouns = [word for word in name if not is_id_key((word,))] or name
    stems = specific_stems([*nouns, "address" if "@" in value else ""])
    naming = [at for at, word in enumerate(asked) if specific_stems([word]) & stems]
    if is_id_key(tuple(name)) or (tokenize(value)[0].kind == "id" and "@" not in value):
        subjects = specific_stems(word for tool in _list_tools(run) for word in split_name(tool))
        naming = [
            at
            for at in naming
            if not specific_stems([asked[at]]) & subjects
            or "which" in asked[:at]
            or is_id_key(tuple(asked[at + 1 : at + 2]))
        ]
    return [asked[at] for at in naming]


def name_field(run: IndexedRun, value: str, source: ValueSource) -> list[str]:
    """The words that say what a value is: a label before it, else its key, else the name of the tool."""
    call = source.call
    if not source.is_whole:
        texts = (shorten(to_text(leaf)) for path, leaf in leaves(call.data) if path == source.path)
        label = re.compile(rf"([^\W\d][\w ]{{0,30}}): [^:\n]{{0,40}}?(?<!\w){re.escape(value)}", re.IGNORECASE)
        if found := next((label.search(text) for text in texts if text.count(": ") > 1), None):
            return split_name(found[1])
    key = next((step for step in reversed(source.path) if isinstance(step, str)), None)
    if key and not any(leaf == key for _, leaf in leaves(call.arguments or {})):
        words = split_last_key(source.path)
        return (
            words if is_id_key(source.path) else [word for word in words if word not in split_name(call.tool)] or words
        )
    return _name_result(run, call)


def _name_result(run: IndexedRun, call: Call) -> list[str]:
    """What a tool returns, as its name says: `price` for `get_hotel_price`, in a run with other tools for hotels."""
    words = [word for word in split_name(call.tool) if word != guess_effect(call.tool).verb and word != "all"]
    words = words[: next((at for at, word in enumerate(words) if word in ("for", "by", "in", "of")), len(words))]
    shared = specific_stems(word for tool in _list_tools(run) - {call.tool} for word in split_name(tool))
    return [word for word in words if not specific_stems([word]) & shared] or words[-1:]


@cached_per_run
def _list_tools(run: IndexedRun) -> set[str]:
    return {call.tool for call in run.calls}
