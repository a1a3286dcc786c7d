"""What speaks against a reading that leaves words over, whatever the model says.

Most such words are only another way to put it. Those that could change which calls are right are not.
"""

import re

from goalpath.generator.chains import Search
from goalpath.generator.coverage import Reading
from goalpath.generator.deeds import fills_a_write_rightly, updates
from goalpath.generator.facts import Fact
from goalpath.generator.options import Chain, Option
from goalpath.generator.picking import is_found
from goalpath.generator.requests import Clause
from goalpath.generator.senses import PERSONS, asks_in_another_sense
from goalpath.generator.supplies import fields_of, gist_of, objects_of
from goalpath.generator.vocabulary import STATES, Word, among, content_words, is_action, is_plural, name_words, stem
from goalpath.schemas.tool import Tool
from goalpath.text.keywords import holds

_LOGIC = frozenset(
    """above after ago altogether another average before below besides best but combined difference earlier either else
    except fewer first future half if instead last later least less most neither never next no nor not older or other
    others past previous rest same second than third total twice unless upcoming without worst""".split()
)
_SUPERLATIVE = re.compile(r"(?!request|interest|suggest|invest|contest|harvest|manifest|digest)[a-z]{3,}est")
_UNDOING = frozenset(map(stem, "cancel close delete drop end remove revoke stop terminate void withdraw".split()))
_GIVING_UP = re.compile(
    r"\bany ?more\b|\bno longer\b|\b(?:it|me|them|us) (?:off|out of|gone)\b|\boff (?:my|our|your)\b", re.IGNORECASE
)
"""A weak model hears "I want it off my list" as a wish to put it there."""
_LIGHT_VERBS = frozenset(
    """add book bump buy change create file log lower make mark move open order place post put raise record request
    reserve save schedule send set sign start submit swap switch update""".split()
)
_PARTICLES = frozenset("away back down instead off over".split())
_NARROWING = frozenset("about at by during for from in of on to with".split())


def is_safe(reading: Reading, search: Search) -> bool:
    chain, request = reading.chain, search.request
    if request.seeks_advice or any(_matters(word, reading, search) for word in reading.left_over):
        return False
    if chain.made:
        queries = [option.facts for option in chain.options if option.slot.kind == "query"]
        return (
            bool(reading.records)
            and all(is_found(query, list(reading.records)) for query in queries)
            and not asks_in_another_sense(request)
            and _serves_each_part(reading, request)
            and (len(reading.records) <= len(chain.made) or _wants_the_whole_list(reading, request))
        )
    # "Cancel my takeaway" must not cancel the only table that is booked.
    may_name_another = any(word.text not in _PARTICLES for word in reading.left_over)
    is_unpicked = any(map(_is_taken_unseen, chain.all_options))
    return (
        (_may_do(chain.tool, request.verb or "") or any(fact.text == request.verb for fact in _listed_facts(chain)))
        and (_undoes(chain.tool) or updates(chain.tool) or not _GIVING_UP.search(search.story))
        and _has_a_bearing(reading, search.story)
        and not _drops_a_second_wish(reading, request)
        and fills_a_write_rightly(chain, request, search.facts)
        and not (is_unpicked and may_name_another)
    )


def _has_a_bearing(reading: Reading, story: str) -> bool:
    """A write that needs only the user can be made for any story, so the model's word for it is not enough."""
    takes_more = any(not fact.is_self and fact.kind != "email" for fact in reading.used)
    return takes_more or any(among(word, gist_of(reading.chain.tool)) for word in content_words(story))


def _drops_a_second_wish(reading: Reading, request: Clause) -> bool:
    """Words are left over after an "and", and the write takes nothing from there."""
    joints = [word.end for word in request.words if word.text == "and"]
    return any(
        any(word.start > joint for word in reading.left_over)
        and not any(joint < fact.end <= request.end for fact in reading.used)
        for joint in joints
    )


def _listed_facts(chain: Chain) -> list[Fact]:
    return [fact for option in chain.options if option.is_listed for fact in option.facts]


def _may_do(tool: Tool, verb: str) -> bool:
    """A verb with a plain meaning must be the tool's own. "Put" may stand for many, but not for one that undoes."""
    if not is_action(verb) or among(verb, _own_verbs(tool)):
        return True
    return _undoes(tool) if stem(verb) in _UNDOING else verb in _LIGHT_VERBS and not _undoes(tool)


def _undoes(tool: Tool) -> bool:
    return not _UNDOING.isdisjoint(map(stem, _own_verbs(tool)))


def _own_verbs(tool: Tool) -> list[str]:
    return [*name_words(tool.name), *content_words(tool.description)[:1]]


def _matters(word: Word, reading: Reading, search: Search) -> bool:
    chain, request, tools = reading.chain, search.request, search.bench.tools
    # With a tool that makes something new, "instead" would also ask for the old one to be undone.
    if word.text == "instead" and (updates(chain.tool) or among("reschedule", name_words(chain.tool.name)[:1])):
        return False
    if word.text in _LOGIC or _SUPERLATIVE.fullmatch(word.text) or (word.text in STATES and not request.is_yes_or_no):
        return True
    if values := [fact for fact in search.facts if fact.is_firm and fact.covers(word.start, word.end)]:
        seen = [*(step.value for step in chain.steps if step not in chain.made), *reading.records]
        return not all(holds(seen, fact.text) for fact in values)
    is_somebody_else = request.after(word) == "s" or (
        among(word.text, PERSONS) and request.before(word) in ("my", "your")
    )
    # "Delete the email" names what other tools are about, so `delete_event` is not meant.
    theirs = {stem(head) for tool in tools.values() for head in objects_of(tool)[-1:]}
    own = {stem(noun) for step in chain.steps for noun in objects_of(tools[step.tool])}
    return is_somebody_else or stem(word.text) in theirs - own


def _is_taken_unseen(option: Option) -> bool:
    """Whether it comes from a list, and nothing in the story picked it or was searched for."""
    source = option.source
    if not source or option.facts or not source.gives_a_list:
        return False
    is_a_search = name_words(source.tool.name)[0] in ("find", "lookup", "search")
    return not (is_a_search and any(fact.kind != "code" for inner in source.options for fact in inner.facts))


def _serves_each_part(reading: Reading, request: Clause) -> bool:
    """What follows an "and" is a value, or names a field."""
    keys = [word for record in reading.records for key, _ in fields_of(record) for word in key]
    return all(
        any(fact.covers(joint.end + 1, joint.end + 2) for fact in reading.used)
        or any(among(word.text, keys) for word in request.words if word.start > joint.end)
        for joint in request.words
        if joint.text == "and"
    )


def _wants_the_whole_list(reading: Reading, request: Clause) -> bool:
    """Not "my bill", and not "my foreign trips" or "my trips in winter"."""
    is_many = request.wants_every or any(map(is_plural, content_words(request.text)))
    return is_many and not any(
        is_plural(request.after(word) or "") or request.before(word) in _NARROWING for word in reading.left_over
    )
