"""How well a piece of the story fits an argument."""

import re
from enum import IntEnum
from typing import Any

from goalpath.generator.days import spell
from goalpath.generator.effects import effect_of
from goalpath.generator.facts import Fact
from goalpath.generator.slots import Slot
from goalpath.generator.vocabulary import (
    HONORIFICS,
    IDENTIFIERS,
    PEOPLE,
    among,
    content_words,
    name_words,
    stands_for,
    stem,
)

_CURRENCIES = {"dollar": "USD", "euro": "EUR", "pound": "GBP", "yen": "JPY"}
_ASKS_FOR_A_DEED = re.compile(r"(?:please|(?:can|could|would|will) (?:you|i|we))\b", re.IGNORECASE)
_PROSE_LEADS = frozenset(["", *"about because called named saying says that titled".split()])


class Fit(IntEnum):
    GUESS = 1
    LIKELY = 2
    SURE = 3


def fitting(slot: Slot, fact: Fact) -> tuple[Any, Fit] | None:
    """The value that `fact` gives for `slot`, if it can give one."""
    if slot.direction and fact.direction and slot.direction != fact.direction:
        return None
    named = _is_named(slot, fact)
    fit = Fit.SURE if named or (slot.direction and fact.direction) else Fit.LIKELY
    # In "from low to high", only the second is wanted.
    if (fact.direction != "from" or slot.direction) and not fact.is_denied:
        if said := [choice for choice in slot.listed if _says(fact, str(choice))]:
            return said[0], Fit.SURE
        if len(said := [choice for choice in slot.choices if _shortens(fact, str(choice))]) == 1:
            return said[0], Fit.SURE
    if "currency" in slot.words and (code := _CURRENCIES.get(stem(fact.text.lower()))):
        return code, fit
    match slot.kind, fact.kind:
        case "flag", "words" if _says(fact, " ".join(word for word in slot.words if word not in ("include", "only"))):
            return None if fact.is_denied else (True, Fit.SURE)
        case "text", "name" if slot.name_part is not None and " " in fact.text:
            parts = [part for part in fact.text.split() if part not in HONORIFICS]
            is_plain = len(parts) == 2 or (len(parts) == 1 and slot.name_part == -1)
            return (parts[slot.name_part], fit) if is_plain else None
        case ("date", "date") | ("text", "date") if fact.value and (slot.kind == "date" or _is_an_end(slot)):
            return spell(fact.value, slot.layout), fit
        case ("number" | "text", "date") if slot.words[-1:] == ["year"] and fact.text.isdigit():
            return fact.value.year, Fit.SURE
        case ("time", "time") | ("email", "email"):
            return fact.value, fit
        case "text", "email" | "code" | "words" if slot.handles.intersection([fact.kind, *fact.labels[:1]]):
            return (fact.text, Fit.LIKELY) if fact.is_firm else None
        case "text", "quote" if fact.lead in ("called", "named", "titled") and among(slot.words[-1], ["title"]):
            return fact.value, Fit.SURE
        case "email", "name" if "name" in slot.words:
            return fact.text, fit
        case "number", "number":
            if among(fact.unit or "", slot.subject) or (fact.text[0] in "$€£" and among("amount", slot.subject)):
                return fact.value, Fit.SURE
            # "Account 17" is no amount.
            return (fact.value, fit) if named or not fact.labels else (fact.value, Fit.GUESS)
        case "prose", "quote":
            return fact.value, fit
        case "prose" | "query", "tail" if {"if", "unless"}.intersection(content_words(fact.text)):
            return None  # A condition must not vanish into a title.
        case "prose", "tail" if not fact.lead and _ASKS_FOR_A_DEED.match(fact.text):
            return None
        case "prose", "tail" if named or (fact.lead in _PROSE_LEADS and (slot.required or fact.lead)):
            return fact.value, fit
        case "prose", "tail" if fact.lead == "for" and slot.required and _is_a_thing(fact):
            return fact.value, fit
        case "query", "quote" | "name" | "words" | "tail" | "code":
            return fact.text, Fit.LIKELY
        case "text", "street" if {"address", "street", "location"}.intersection(slot.words):
            return fact.text, Fit.SURE
        case "id" | "text", _ if fact.kind not in ("date", "time", "street") and (
            as_text := _fit_as_text(slot, fact, named)
        ):
            return fact.text, as_text
    return None


def _is_named(slot: Slot, fact: Fact) -> bool:
    """Whether the words before the fact say that it is this argument."""
    if any(among(label, slot.subject) for label in fact.labels) or slot.words[-1:] == [*fact.labels[:1]]:
        return True
    if slot.words[:1] == ["new"] and fact.lead == "to" and fact.kind in ("number", "code"):
        return True
    if slot.kind != "id":
        return False
    # "Customer 17" is a `cust_no`, and "sample S-4" is the `barcode` of `dispose_sample`.
    is_the_tools_own = IDENTIFIERS.issuperset(slot.words) and name_words(slot.tool.name)[-1:] == [*fact.labels[:1]]
    return is_the_tools_own or any(stands_for(word, label) for word in slot.subject for label in fact.labels)


def _is_a_thing(fact: Fact) -> bool:
    """A ticket "for my broken keyboard" has its subject. One "for my manager" or "for Ann" has not."""
    words = content_words(fact.text)
    is_plain = fact.text.islower() and fact.text.startswith(("my ", "your ", "a ", "the "))
    return is_plain and len(words) > 1 and not any(among(word, (*PEOPLE, "manager", "team")) for word in words)


def _is_an_end(slot: Slot) -> bool:
    return bool(slot.direction) and len(slot.words) == 1


def _says(fact: Fact, choice: str) -> bool:
    said, wanted = ([stem(word) for word in content_words(text)] for text in (fact.text, choice))
    if fact.kind == "tail":
        return fact.lead == "because" and said == wanted != []  # "because I changed my mind", for `changed_mind`
    return said == wanted != []


def _shortens(fact: Fact, choice: str) -> bool:
    """As `prod` does "production", and as "mark it as won" does `Closed Won`."""
    said, wanted = content_words(fact.text), content_words(choice)
    if fact.kind == "tail" or len(said) != 1 or not wanted:
        return False
    return stands_for(wanted[0], said[0]) if len(wanted) == 1 else fact.lead == "as" and said == wanted[-1:]


def _fit_as_text(slot: Slot, fact: Fact, named: bool) -> Fit | None:
    if fact.kind == "tail":
        # Only a tail that starts like a street address or a name is a value: "to 12 Main St, Springfield".
        is_value = slot.kind == "text" and " " in fact.text and not fact.text[0].islower()
        return Fit.GUESS if is_value and "address" in slot.words else None
    own_words = [*name_words(slot.tool.name), *slot.words]
    words = content_words(fact.text)
    is_a_kind = words[-1:] == slot.words or (slot.words == ["name"] and words[-1:] == own_words[:1])
    words = words[:-1] if len(words) > 1 and is_a_kind else words  # "living room" for `room`
    if fact.kind == "words" and not fact.stated and any(among(word, own_words) for word in words):
        return None
    # "My city is Oslo" fills no other argument, but one word for a person may stand for another.
    is_a_person = PEOPLE.issuperset(slot.subject) and (fact.is_self or PEOPLE.issuperset(fact.labels[:1]))
    is_bare = fact.kind == "code" and IDENTIFIERS.issuperset(set(fact.labels) - {"new"})
    if fact.stated and fact.labels and not named and not is_a_person and not is_bare:
        # A read will show whether a "registration" is its `plate`.
        can_be_told = slot.kind == "id" or effect_of(slot.tool) == "read"
        is_a_handle = fact.kind == "words" and fact.text.islower() and effect_of(slot.tool) == "read"
        return Fit.GUESS if (fact.kind == "code" and can_be_told) or is_a_handle else None
    if slot.kind == "id" and fact.kind not in ("code", "number"):
        if named and fact.stated and fact.labels[0] in IDENTIFIERS:
            return Fit.SURE
        # "User ann" may or may not be the user's id.
        return Fit.GUESS if " " not in fact.text and (named or fact.is_firm) else None
    if named and fact.is_firm and (fact.stated or fact.kind != "name" or fact.lead == "name"):
        return Fit.SURE
    if fact.kind == "number" and (fact.unit or not fact.text.isdigit()):
        return None
    if slot.kind == "id" and fact.labels and not is_bare:
        return Fit.GUESS
    return Fit.LIKELY if fact.kind in ("name", "quote", "code") or fact.is_self else Fit.GUESS
