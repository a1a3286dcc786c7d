"""Masks the secrets in a cassette, and restores those in a replayed response that the agent's request contains."""

import json
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from copy import deepcopy
from itertools import accumulate
from typing import Any

from goalpath.formats.sse import Event
from goalpath.masking.known_values import KnownValues
from goalpath.masking.masker import FixedValuesMasker, Masker
from goalpath.masking.placeholders import PLACEHOLDER, placeholder_for, unmask
from goalpath.recorder.removed_values import list_words
from goalpath.schemas.run import Message
from goalpath.text.values import JsonPath


class CassetteSecrets:
    """The secrets of one cassette. Its files have only each one's placeholder and length."""

    def __init__(self) -> None:
        self.lengths: dict[str, int] = {}
        """By placeholder, also for secrets whose value this process has not seen."""
        self._values: dict[str, str] = {}
        self._masker = Masker()

    def learn(self, body: dict[str, Any], messages: list[Message]) -> KnownValues | None:
        """Take in the secrets of an exchange. Returns those that are new to the cassette, if there are any.

        A password may have been recognised only by what the model did with it. In a later process it is found again
        as the word that has its placeholder.
        """
        masker = self._masker.learn_messages(messages).learn(body)
        sought = {length for placeholder, length in self.lengths.items() if placeholder not in self._values}
        texts = [
            text
            for _, text in leaves_and_empty_containers(body)
            if isinstance(text, str) and (sought or masker.may_change(text))
        ]
        for word in list_words(" ".join(texts)):
            is_stored = len(word) in sought and placeholder_for(word) in self.lengths
            if is_stored or (not PLACEHOLDER.search(word) and PLACEHOLDER.fullmatch(masker.mask(word))):
                masker.add(word)
        self._values = {placeholder_for(value): value for value in masker.values}
        new = KnownValues()
        unlisted = self._values.keys() - self.lengths.keys()
        for placeholder in unlisted:
            new.add(self._values[placeholder])
            self.lengths[placeholder] = len(self._values[placeholder])
        return new if unlisted else None

    def mask(self, data: Any) -> Any:
        return self._masker.mask(data)

    def mask_events(self, events: list[Event]) -> list[Event]:
        """A stream cuts a secret into pieces. Its placeholder takes the place of the first, and the others go."""
        if not self._values:
            return events
        events = deepcopy(events)
        pieces: defaultdict[JsonPath, list[tuple[Any, str | int]]] = defaultdict(list)
        for event in events:
            for place, value in leaves_and_empty_containers(event):
                if isinstance(value, str):
                    holder: Any = event
                    for step in place[:-1]:
                        holder = holder[step]
                    pieces[place].append((holder, place[-1]))
        for slots in pieces.values():
            for placeholder, secret in self._values.items() if len(slots) > 1 else ():
                texts = _join_pieces_of(secret, [holder[key] for holder, key in slots], placeholder)
                for (holder, key), text in zip(slots, texts, strict=True):
                    holder[key] = text
        return FixedValuesMasker({value: placeholder for placeholder, value in self._values.items()}).mask(events)

    def unmask_events(self, events: list[Event]) -> list[Event]:
        return list(_unmask(events, self._values)) if self._values else events


def _join_pieces_of(secret: str, texts: list[str], placeholder: str) -> list[str]:
    """Replace each occurrence of `secret` that spans several texts, as it is or escaped for JSON."""
    whole = "".join(texts)
    spellings = [spelling for spelling in (secret, _escape(secret), json.dumps(secret)[1:-1]) if spelling in whole]
    if not spellings:
        return texts
    ends = list(accumulate(map(len, texts)))
    for found in reversed(list(re.finditer("|".join(map(re.escape, spellings)), whole))):
        first, last = bisect_right(ends, found.start()), bisect_right(ends, found.end() - 1)
        if first < last:
            texts[last] = texts[last][found.end() - ends[last - 1] :]
            texts[first + 1 : last] = [""] * (last - first - 1)
            texts[first] = texts[first][: found.start() - (ends[first - 1] if first else 0)] + placeholder
    return texts


def _unmask(data: Any, values: Mapping[str, str], key: str = "") -> Any:
    """Under some keys a text is itself JSON, where a secret must be escaped."""
    if isinstance(data, dict):
        return {name: _unmask(item, values, name) for name, item in data.items()}
    if isinstance(data, list):
        return [_unmask(item, values) for item in data]
    if key in ("arguments", "partial_json", "input"):
        return unmask(data, {placeholder: _escape(value) for placeholder, value in values.items()})
    return unmask(data, values)


def _escape(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def leaves_and_empty_containers(value: Any, place: JsonPath = ()) -> Iterator[tuple[JsonPath, Any]]:
    """Each value in a JSON document that contains no other, with the keys and indexes that lead to it."""
    if isinstance(value, dict | list) and value:
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves_and_empty_containers(item, (*place, step))
    else:
        yield place, value
