"""Whether a write does what a request asks, to the thing that it names."""

import re

from goalpath.generator.facts import Fact
from goalpath.generator.options import Chain, Option
from goalpath.generator.requests import Clause
from goalpath.generator.slots import Slot, slots_of
from goalpath.generator.supplies import objects_of
from goalpath.generator.vocabulary import (
    PEOPLE,
    VAGUE,
    Word,
    among,
    content_words,
    name_words,
)
from goalpath.schemas.tool import Tool

_ANY_OBJECT = PEOPLE | VAGUE | {"money", "funds", "request", "item", "status"}
_SHIFTS = frozenset("bump cut decrease increase lower raise reduce".split())
_RECEIVERS = ("assignee", "recipient", "approver", "reviewer")
_ONESELF = ("me", "myself", "yourself")
_OBJECT = re.compile(r"\w+(?: or \w+)? an? ([\w' -]+?)(?:\.|$| (?:to|for|from|on|in|at|with|by|and|that)\b)")


def replaced_values(chain: Chain, request: Clause, facts: list[Fact]) -> list[Fact]:
    """In "change it from low to high" and "make it high instead of low", `low` goes into no call."""
    if not updates(chain.tool) or any(slot.direction for slot in slots_of(chain.tool)):
        return []
    values = [fact for fact in facts if fact.kind != "tail" and request.has(fact.start)]
    return [
        fact
        for fact in values
        if (fact.lead == "from" and request.says("to"))
        or request.text[: fact.start - request.words[0].start].endswith("instead of ")
    ]


def updates(tool: Tool) -> bool:
    return among("update", name_words(tool.name)[:1]) or name_words(tool.name)[:1] == ["toggle"]


def fills_a_write_rightly(chain: Chain, request: Clause, facts: list[Fact]) -> bool:
    """No old value is taken for the new one, and no giver for the receiver."""
    replaced = replaced_values(chain, request, facts)
    for option in chain.options:
        if any(fact.overlaps(old) for fact in option.facts for old in replaced):
            return False
        # Who is to receive something is not simply the user, or whoever has it now.
        receives = _receives(option.slot)
        is_self = option.anchor and option.anchor.is_self and not (option.facts and option.source)
        is_borrowed = not option.facts and any(
            other.anchor == option.anchor for other in chain.options if other is not option
        )
        if receives and (is_self or (option.source and is_borrowed)) and not request.says(*_ONESELF):
            return False
        is_only_mentioned = option.anchor and option.anchor.is_somebody_else and not request.has(option.anchor.start)
        if receives and is_only_mentioned and not request.points_to_somebody and PEOPLE.intersection(option.slot.words):
            return False
        if _is_the_old_value(option, request) or _is_only_the_difference(option, request):
            return False
    return True


def _receives(slot: Slot) -> bool:
    """The `owner_id` of `pay_bill` does not, but that of `transfer_repository` does."""
    verb = "".join(name_words(slot.tool.name)[:1])
    is_handed_to = verb in ("assign", "reassign") and not PEOPLE.isdisjoint(slot.words)
    is_a_new_owner = "owner" in slot.words and (among(verb, ["transfer"]) or updates(slot.tool))
    is_invited = "attendee" in slot.words and (verb in ("add", "invite") or among("meeting", objects_of(slot.tool)))
    is_named_so = slot.direction == "to" or any(word in _RECEIVERS for word in slot.words)
    return is_named_so or is_handed_to or is_a_new_owner or is_invited


def acts_on_what_is_named(chain: Chain, request: Clause, open_words: list[Word], facts: list[Fact]) -> bool:
    """For a write, so that "close my account" is not served by closing the account's card."""
    if not fills_a_write_rightly(chain, request, facts):
        return False
    said = [word.text for word in request.words]
    if request.says("it", "them"):
        said += [word for fact in facts for word in content_words(fact.text)]
    head = "".join(objects_of(chain.tool)[-1:])
    is_pointed_at = any(
        among(head, option.slot.subject) and (option.facts or not (option.source and option.source.options))
        for option in chain.options
    )
    # In "scale billing-api", the name is that of the service.
    is_pointed_at = is_pointed_at or any(_is_looked_up_by_name(head, option, request) for option in chain.options)
    is_bare = len(open_words) == 1 and any(option.facts and option.source for option in chain.options)
    is_named = any(among(word, said) for word in (head, *_described_object(chain.tool)))
    return is_pointed_at or is_bare or [head] == name_words(chain.tool.name) or head in _ANY_OBJECT or is_named


def _is_looked_up_by_name(head: str, option: Option, request: Clause) -> bool:
    source = option.source
    if not source or not among(head, option.slot.subject) or not among(head, objects_of(source.tool)):
        return False
    return any(o.slot.words[-1:] == ["name"] and o.facts and request.has(o.facts[0].start) for o in source.options)


def _described_object(tool: Tool) -> list[str]:
    """`expense` for "Add an expense to a report"."""
    match = _OBJECT.match(tool.description)
    return content_words(match[1])[-1:] if match else []


def _is_only_the_difference(option: Option, request: Clause) -> bool:
    """To raise something "by 2" is not to set it to 2."""
    tool = option.slot.tool
    if option.slot.kind != "number" or not (updates(tool) or tool.description.startswith(("Set", "Change"))):
        return False
    return any(
        fact.lead in ("by", "up", "down") or (request.verb in _SHIFTS and fact.lead != "to") for fact in option.facts
    )


def _is_the_old_value(option: Option, request: Clause) -> bool:
    """A new value is not looked up, and is not what the story tells of the present: "My number is 5. Change it"."""
    slot = option.slot
    is_set = "new" in slot.words or (updates(slot.tool) and any(among(w, objects_of(slot.tool)) for w in slot.subject))
    if not is_set or slot.kind == "id":
        return False
    return bool(option.source) or any(not request.has(fact.start) and "new" not in fact.labels for fact in option.facts)
