"""Keeps secrets out of the journal: out of its messages, and out of its digests, which are quick to guess from."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from goalpath.masking.masker import Masker
from goalpath.masking.traversal import join_texts
from goalpath.recorder.fingerprints import HistoryDigests, digest_prompt
from goalpath.recorder.journal import Entry, Journal
from goalpath.schemas.run import Message

_CONTENT_FIELDS = ("system", "echo", "sent", "reply", "tools", "context")


def mask_entries(journal: Journal, entries: Iterable[Entry], masker: Masker) -> None:
    """Rewrite the entries that contain a newly known secret, and the digests of these and all that continue them."""
    affected: set[int] = set()
    for entry in entries:
        if masked := _mask_content(entry, masker):
            journal.replace(entry.model_copy(update=masked))
        if masked or entry.after in affected:
            affected.add(entry.number)
    for number in sorted(affected, reverse=True):
        if number in affected:
            for entry, digests in _compute_digests(journal.read_chain(number)):
                if entry.number in affected and (new := entry.model_copy(update=digests)) != entry:
                    journal.replace(new)
                affected.discard(entry.number)


def _mask_content(entry: Entry, masker: Masker) -> dict[str, Any]:
    """The masked values of those fields that contain a secret."""
    messages = [*entry.system, *entry.sent, *entry.reply, *filter(None, [entry.echo])]
    if not (entry.tools or entry.context or masker.may_change(join_texts(messages))):
        return {}
    content = ((name, getattr(entry, name)) for name in _CONTENT_FIELDS)
    return {name: masked for name, value in content if (masked := masker.mask(value)) != value}


def _compute_digests(chain: Sequence[Entry]) -> Iterator[tuple[Entry, dict[str, Any]]]:
    """Each entry with its `prompt` and `keys`, as they follow from the messages that are stored."""
    messages: list[Message] = [message for entry in chain for message in entry.sent + entry.reply]
    history = HistoryDigests(messages, chain[-1].session or "", "")
    prompt, length = "", 0
    for entry in chain:
        prompt = digest_prompt(entry.system) or prompt
        length += len(entry.sent)
        keys = entry.keys and history.compute_keys(length, entry.reply[-1] if entry.reply else None)
        yield entry, {"prompt": entry.prompt and prompt, "keys": keys}
        length += len(entry.reply)
