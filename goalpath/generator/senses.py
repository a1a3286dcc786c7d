"""Requests that share their words with a tool, and yet mean something else."""

import re

from goalpath.generator.deeds import updates
from goalpath.generator.effects import effect_of
from goalpath.generator.facts import Fact
from goalpath.generator.fits import Fit
from goalpath.generator.misses import is_empty
from goalpath.generator.options import Chain, from_verb
from goalpath.generator.requests import Clause
from goalpath.generator.slots import slots_of
from goalpath.generator.supplies import fields_of, gist_of, objects_of, records_of
from goalpath.generator.vocabulary import (
    FILLERS,
    IDENTIFIERS,
    PEOPLE,
    STATES,
    VAGUE,
    Word,
    alike,
    among,
    is_action,
    is_plural,
    name_words,
    stem,
    words_in,
)
from goalpath.schemas.tool import Tool
from goalpath.text.tokens import tokens_of

PLACES = (
    "location",
    "position",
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
_MAKING = ("create", "book", "request", "send", "post", "process")
_OTHER_SENSE = re.compile(r"\bwhom? (?:do |did )?(?:i|you)\b|\bhow (?:do|can|should|to)\b", re.IGNORECASE)
_ROLE = re.compile(r"\bwho(?: is| are|['’]s)? (?:the|my|your) (\w{3,}[eo]rs?)\b", re.IGNORECASE)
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
    is_an_order = is_action(first) or described[1:2] in (["a"], ["an"], ["the"])
    if is_an_order and "or" not in described and stem(verb) == stem(first):
        return True
    if (updates(tool) or among(verb, described[:3])) and any(
        option for slot in slots_of(tool) for option in from_verb(slot, request)
    ):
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
    facts = [fact for option in chain.all_options for fact in option.facts]
    if request.says("he", "she", "her", "his", "him") and _are_only_about_the_user(facts):
        return False
    if request.is_personal and _takes_another_for_the_user(chain, request):
        return False
    found_nothing = bool(chain.made) and all(is_empty(step.value) for step in chain.made)
    unsure = (o for o in chain.options if o.fit < Fit.SURE and not o.source and o.slot.kind in ("id", "text"))
    return not (found_nothing and any(unsure))


def _takes_another_for_the_user(chain: Chain, request: Clause) -> bool:
    """In "Ann is away. Assign it to me", Ann is not the one to look up."""
    if request.points_to_somebody:
        return False
    about_people = [o for o in chain.all_options if any(among(word, PEOPLE) for word in objects_of(o.slot.tool))]
    about_people += [option for option in chain.all_options if PEOPLE.intersection(option.slot.subject) - {"name"}]
    facts = [fact for option in about_people if not option.source for fact in option.facts]
    # "My manager is Ann. What is my manager's phone?" does ask about her.
    return bool(facts) and all(
        fact.is_somebody_else and not (fact.is_self or request.has(fact.start) or request.says(*fact.labels))
        for fact in facts
    )


def _are_only_about_the_user(facts: list[Fact]) -> bool:
    return any(fact.is_self for fact in facts) and not any(fact.kind == "name" and not fact.is_self for fact in facts)


def gives_what_is_asked(chain: Chain, request: Clause, open_words: list[Word], evidence: list[str]) -> bool:
    """For a read. `open_words` are those that are no argument, and `evidence` those of them that name what it gives."""
    objects = objects_of(chain.tool)
    fields = [key for key, _ in chain.fields]
    nouns = [word for word in evidence if not word.endswith("ing")]
    named = [*objects, *(word for option in chain.options if option.slot.kind == "id" for word in option.slot.subject)]
    named += _kinds_of_record(chain)
    keyed = [word for word in nouns if not among(word, named) and any(among(word, key) for key in fields)]
    # "My manager's email" is neither of the fields `manager` and `email`.
    asked = _asked_for(keyed, request, open_words)
    if asked and not request.says("and") and not any(all(among(word, key) for word in asked) for key in fields):
        return False
    # A course's `teacher_id` does not say what its teacher is called.
    described = [key for key in fields if not IDENTIFIERS.intersection(key[-1:])]
    only_ids = [word for word in keyed if not any(among(word, key) for key in described)]
    # But a `flight_no` does say which flight it is.
    spoken = [word for key in fields if key[-1:] != ["id"] for word in key if word in request.chosen_among]
    if not request.says(*IDENTIFIERS) and not all(word in spoken for word in only_ids):
        return False
    # Nor is "the name and email of my manager".
    owners = [word.text for word in request.words if word.text in keyed and among(word.text, PERSONS)]
    if len(keyed) > 1 and any(re.search(rf"\bof .*\b{word}\b|\b{word}['’]s", request.text, re.I) for word in owners):
        return False
    # In "the tickets assigned to me", `assigned` picks tickets, and asks for nobody's name.
    picking = (w for w in open_words if w.text in keyed and w.text.endswith("ed") and request.after(w) not in evidence)
    if len(chain.calls) > 1 and any(picking):
        return False
    # A book's title is its name, but a person's is not.
    are_people = any(among(word, PERSONS) for word in objects[-1:])
    if are_people and request.says("title", "titles") and not any("title" in key for key in fields):
        return False
    # A tool that only turns a name into an id answers no question but the one for that id.
    if (IDENTIFIERS | {"type"}).intersection(objects[-1:]) and not request.says(*IDENTIFIERS, "type") and not keyed:
        return False
    if asks_in_another_sense(request) or _FREE_QUESTION.search(request.text):
        return False
    heads = [word.text for word in _heads(chain, request, open_words)]
    # A list of those "who report to a manager" does not give "the managers of" anybody.
    held = [*objects, "name", *(word for key in fields for word in key)]
    if not all(word in evidence and (among(word, held) or not among(word, PERSONS)) for word in heads):
        return False
    if all(is_empty(step.value) or step.simulated for step in chain.made):
        return True
    kinds = {token.kind for step in chain.made for token in tokens_of(step.result[:5000].replace('"', " "))}
    gives = [*gist_of(chain.tool), *(word for key in fields for word in key)]
    expectations = {
        "when": bool(kinds & {"date", "time"}),
        "much": "number" in kinds,
        "where": any(among(word, gives) for word in PLACES) or tells(chain.tool, "where"),
        "who": _tells_who(chain, request, evidence),
    }
    return all(is_met for word, is_met in expectations.items() if request.says(word))


def _tells_who(chain: Chain, request: Clause, evidence: list[str]) -> bool:
    listed = filter(is_plural, objects_of(chain.tool))
    names_people = any(among(word, PERSONS) for word in (*evidence, *listed) if word != "report")
    asks_for_a_role = (role := _ROLE.search(request.text)) and role[1].lower() in evidence
    return bool(names_people or asks_for_a_role or tells(chain.tool, "who") or doer(chain, request))


def _kinds_of_record(chain: Chain) -> list[str]:
    """A list of enrolments, each of which starts with its `course_code`, is a list of courses."""
    lists = [records for step in chain.made if (records := records_of(step.value)) != [step.value]]
    firsts = [key for records in lists for record in records for key, _ in fields_of(record)[:1]]
    kinds = [key[0] for key in firsts if key and IDENTIFIERS.issuperset(key[1:])]
    return [kind for kind in kinds if among(kind, gist_of(chain.tool)) and not among(kind, PERSONS)]


def _asked_for(keyed: list[str], request: Clause, open_words: list[Word]) -> list[str]:
    """Of the words that name fields, those that must name one and the same."""
    own = [word for word in open_words if word.text in keyed]
    # "Which room does it meet in?" asks for no meeting.
    first = [word for word in request.chosen_among if word in keyed]
    if first and not any(request.before(word) in (*first, "s", "of", "my", "your", "the") for word in own):
        return first
    # In "When is the rabies vaccine due?", `vaccine` only says what "rabies" is.
    left = {word.text for word in open_words} | FILLERS
    return [word.text for word in own if request.before(word) in left or word is own[-1]]


def asks_in_another_sense(request: Clause) -> bool:
    """The words of "Who do I report to?" are those of "Who reports to me?"."""
    return request.says("whose") or bool(_OTHER_SENSE.search(request.text))


def doer(chain: Chain, request: Clause) -> tuple[str, ...] | None:
    """The field that answers "Who prescribed it?": `prescriber` or `prescribed_by`."""
    verbs = [word.text for word in request.words if request.before(word) == "who" and word.text not in FILLERS]
    names = {stem(verb) + ending for verb in verbs for ending in ("er", "or")}
    for key, _ in chain.fields:
        if names.intersection(key[-1:]) or (key[-1:] == ["by"] and any(among(verb, key[-2:-1]) for verb in verbs)):
            return tuple(key)
    return None


def tells(tool: Tool, asking: str) -> bool:
    """As "Where a parcel is" does for `where`."""
    return any(word.text in (asking, f"{asking}ever") for word in words_in(tool.description))


def _heads(chain: Chain, request: Clause, open_words: list[Word]) -> list[Word]:
    """In "the ids of my reports", it is the ids that the last tool must give, and not just take."""
    labels = [label for option in chain.all_options for fact in option.facts for label in fact.labels]
    heads = [word for word in open_words if word.text in IDENTIFIERS and word.text not in labels]
    heads += [word for word in open_words if request.after(word) == "of"][:1]
    heads += [word for word in open_words if request.before(word) == "which" and word.text not in STATES]
    return [word for word in heads if word.text not in VAGUE]
