"""Requests that share their words with a tool, and yet mean something else."""

import re

from goalpath.evaluator.tokens import tokens_of
from goalpath.generator.bench import effect_of
from goalpath.generator.facts import Fact
from goalpath.generator.fits import Fit
from goalpath.generator.misses import is_empty
from goalpath.generator.options import Chain, Option, from_verb
from goalpath.generator.requests import Clause
from goalpath.generator.slots import slots_of
from goalpath.generator.supplies import fields_of, gist_of, objects_of
from goalpath.generator.vocabulary import (
    IDENTIFIERS,
    PEOPLE,
    VAGUE,
    Word,
    alike,
    among,
    content_words,
    is_action,
    name_words,
    stem,
    words_in,
)
from goalpath.schemas.tool import Tool

PLACES = (
    "location",
    "city",
    "room",
    "office",
    "country",
    "gate",
    "building",
    "track",
    "shelf",
    "branch",
    "venue",
    "seat",
    "bin",
)
PERSONS = (*PEOPLE, "manager", "report", "teacher", "doctor", "contact", "supplier")
_MAKING = ("create", "book", "request", "send", "process")
_ANY_OBJECT = PEOPLE | VAGUE | {"money", "funds", "request", "item", "status"}
_RECEIVERS = ("assignee", "recipient", "attendee", "approver", "reviewer", "owner")
_OTHER_SENSE = re.compile(r"\bwhom? (?:do |did )?(?:i|you)\b|\bwhose\b|\bhow (?:do|can|should|to)\b", re.IGNORECASE)
_FREE_QUESTION = re.compile(r"\bwhy\b|\bhow (?!many|much|long|old|warm|cold|hot|heavy)", re.IGNORECASE)


def does(tool: Tool, request: Clause) -> bool:
    """Whether the request is of this tool's kind: a question for a read, and its own verb for a write."""
    verb, name = request.verb, name_words(tool.name)
    if effect_of(tool) == "read":
        # "I want time off" is no question about time off.
        own_verbs = [*name[:1], *tool.description.lower().split()[:1]]
        return verb is None or verb in set(own_verbs) - {"return"} or not (is_action(verb) or request.is_a_wish)
    switches = {"on", "off"}.intersection(name[1:])
    if verb is None or not all(request.says(word) for word in switches) or (switches == {"on"} and request.says("off")):
        return False
    own = next(filter(is_action, name), "".join(name[:1]))
    described = [word.text for word in words_in(tool.description)]
    first = "".join(described[:1]).removesuffix("s")
    if is_action(first) and "or" not in described and stem(verb) == stem(first):
        return True
    if updates(tool) and any(option for slot in slots_of(tool) for option in from_verb(slot, request)):
        return True
    return alike(verb, own) or (among(own, _MAKING) and among(verb, objects_of(tool)[-1:]))


def is_supported(chain: Chain, request: Clause, *, any_number: bool = False) -> bool:
    """That a tool did not object speaks neither for a guessed id, nor for a value for which it found nothing.

    With `any_number`, a number from anywhere in the story will do.
    """
    for option in chain.all_options:
        if any_number and option.slot.kind == "number":
            continue
        is_an_id = option.slot.kind == "id" or any(fact.kind == "code" for fact in option.facts)
        if option.fit is Fit.GUESS and (is_an_id or not option.is_verbatim):
            return False
        is_aside = not all(request.has(fact.start) for fact in option.facts)
        if is_aside and option.slot.kind == "number" and option.fit < Fit.SURE:
            return False  # "I have 2 kids" gives no amount.
        if request.says("her", "his", "him") and any(fact.is_self for fact in option.facts):
            return False
    found_nothing = bool(chain.made) and all(is_empty(step.value) for step in chain.made)
    unsure = (o for o in chain.options if o.fit < Fit.SURE and not o.source and o.slot.kind in ("id", "text"))
    return not (found_nothing and any(unsure))


def gives_what_is_asked(chain: Chain, request: Clause, open_words: list[Word], evidence: list[str]) -> bool:
    """For a read. `open_words` are those that are no argument, and `evidence` those of them that name what it gives."""
    objects = objects_of(chain.tool)
    fields = [key for step in chain.made for key, _ in fields_of(step.value)]
    nouns = [word for word in evidence if not word.endswith("ing")]
    named = [*objects, *(word for option in chain.options if option.slot.kind == "id" for word in option.slot.subject)]
    keyed = [word for word in nouns if not among(word, named) and any(among(word, key) for key in fields)]
    # "My manager's email" is neither of the fields `manager` and `email`.
    if keyed and not request.says("and") and not any(all(among(word, key) for word in keyed) for key in fields):
        return False
    # Nor is "the name and email of my manager".
    owners = [word.text for word in request.words if word.text in keyed and among(word.text, PERSONS)]
    if len(keyed) > 1 and any(re.search(rf"\bof .*\b{word}\b|\b{word}['’]s", request.text, re.I) for word in owners):
        return False
    # In "the tickets assigned to me", `assigned` picks tickets, and asks for nobody's name.
    if len(chain.calls) > 1 and any(word.endswith("ed") for word in keyed):
        return False
    # A tool that only turns a name into an id answers no question but the one for that id.
    if (IDENTIFIERS | {"type"}).intersection(objects[-1:]) and not request.says(*IDENTIFIERS, "type") and not keyed:
        return False
    if asks_in_another_sense(request) or _FREE_QUESTION.search(request.text):
        return False
    if not all(word.text in evidence for word in _heads(chain, request, open_words)):
        return False
    if all(is_empty(step.value) or step.simulated for step in chain.made):
        return True
    kinds = {token.kind for step in chain.made for token in tokens_of(step.result[:5000].replace('"', " "))}
    gives = [*gist_of(chain.tool), *(word for key in fields for word in key)]
    expectations = {
        "when": bool(kinds & {"date", "time"}),
        "much": "number" in kinds,
        "where": any(among(word, gives) for word in PLACES) or tells(chain.tool, "where"),
        "who": any(among(word, PERSONS) for word in evidence) or tells(chain.tool, "who"),
    }
    return all(is_met for word, is_met in expectations.items() if request.says(word))


def asks_in_another_sense(request: Clause) -> bool:
    """The words of "Who do I report to?" are those of "Who reports to me?"."""
    return bool(_OTHER_SENSE.search(request.text))


def tells(tool: Tool, asking: str) -> bool:
    """As "Where a parcel is" does for `where`."""
    return any(word.text == asking for word in words_in(tool.description))


def _heads(chain: Chain, request: Clause, open_words: list[Word]) -> list[Word]:
    """In "the ids of my reports", it is the ids that the last tool must give, and not just take."""
    labels = [label for option in chain.all_options for fact in option.facts for label in fact.labels]
    heads = [word for word in open_words if word.text in IDENTIFIERS and word.text not in labels]
    heads += [word for word in open_words if request.after(word) == "of"][:1]
    return [word for word in heads if word.text not in VAGUE]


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
    return among("update", name_words(tool.name)[:1])


def fills_a_write_rightly(chain: Chain, request: Clause, facts: list[Fact]) -> bool:
    """No old value is taken for the new one, and no giver for the receiver."""
    replaced = replaced_values(chain, request, facts)
    for option in chain.options:
        if any(fact.overlaps(old) for fact in option.facts for old in replaced):
            return False
        # Who is to receive something is not simply the user, or whoever has it now.
        receives = option.slot.direction == "to" or any(word in _RECEIVERS for word in option.slot.words)
        is_self = option.anchor and option.anchor.is_self and not (option.facts and option.source)
        is_borrowed = not option.facts and any(
            other.anchor == option.anchor for other in chain.options if other is not option
        )
        if receives and (is_self or (option.source and is_borrowed)) and not request.says("me", "myself"):
            return False
        if _is_the_old_value(option, request):
            return False
    return True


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
    is_bare = len(open_words) == 1 and any(option.facts and option.source for option in chain.options)
    return is_pointed_at or is_bare or [head] == name_words(chain.tool.name) or head in _ANY_OBJECT or among(head, said)


def _is_the_old_value(option: Option, request: Clause) -> bool:
    """A new value is not looked up, and is not what the story tells of the present: "My number is 5. Change it"."""
    slot = option.slot
    is_set = "new" in slot.words or (updates(slot.tool) and any(among(w, objects_of(slot.tool)) for w in slot.subject))
    if not is_set or slot.kind == "id":
        return False
    return bool(option.source) or any(not request.has(fact.start) and "new" not in fact.labels for fact in option.facts)
