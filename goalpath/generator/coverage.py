"""Whether a chain of calls answers a request.

A weak model cannot tell, so the test is on words: the request must name what the last tool gives or does, and each of
its other words must be an argument, or stand in the tools' definitions or results. A word that is left over may be
the very point ("warranty", "not", "cheapest"), so the chain is turned down.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from goalpath.evaluator.keywords import holds
from goalpath.evaluator.tokens import tokens_of
from goalpath.evaluator.values import leaves
from goalpath.generator.bench import effect_of, is_empty
from goalpath.generator.facts import Fact
from goalpath.generator.options import Chain
from goalpath.generator.requests import Clause
from goalpath.generator.supplies import gist_of, objects_of, records_of
from goalpath.generator.vocabulary import (
    FILLERS,
    IDENTIFIERS,
    PEOPLE,
    VAGUE,
    Word,
    alike,
    among,
    content_words,
    is_action,
    name_words,
)
from goalpath.schemas.tool import Tool

_MAKING = ("create", "book", "request", "send", "process")
_ANY_OBJECT = PEOPLE | VAGUE | {"money", "funds", "request", "item", "status"}
_PLACES = ("location", "city", "room", "office", "country", "gate", "building", "track", "shelf", "branch", "venue")


@dataclass(frozen=True)
class Reading:
    """One way to take a request."""

    chain: Chain
    used: tuple[Fact, ...]
    records: tuple[Any, ...]
    """The parts of the last results that the request is about."""
    evidence: tuple[str, ...]
    """The request's words for what the last tool gives or does."""
    left_over: tuple[Word, ...]


def does(tool: Tool, request: Clause) -> bool:
    """Whether the request is of this tool's kind: a question for a read, and its own verb for a write."""
    verb = request.verb
    if effect_of(tool) == "read":
        # "I want time off" is no question about time off.
        own_verbs = [*name_words(tool.name)[:1], *content_words(tool.description)[:1]]
        return verb is None or verb in own_verbs or not (is_action(verb) or request.is_a_wish)
    if verb is None:
        return False
    own = next(filter(is_action, name_words(tool.name)), "".join(name_words(tool.name)[:1]))
    return alike(verb, own) or (among(own, _MAKING) and among(verb, objects_of(tool)[-1:]))


def reading_of(chain: Chain, request: Clause, facts: list[Fact], synonyms: Mapping[str, Sequence[str]]) -> Reading:
    used = [fact for option in chain.all_options for fact in option.facts]
    records = [record for step in chain.made for record in records_of(step.value)]
    keys = [word for step in chain.made for word in _keys(step.value)]
    gives = [*gist_of(chain.tool), *keys]
    known = [*gives, *name_words(chain.tool.name)]
    for option in chain.all_options:
        known += [*option.slot.words, *(word for fact in option.facts if fact.is_self for word in fact.labels)]
        known += content_words(option.slot.description) if option.slot.kind in ("number", "date") else []
        known += [*gist_of(option.source.tool), *name_words(option.source.tool.name)] if option.source else []

    def stands_in(word: Word, vocabulary: list[str]) -> bool:
        return any(among(text, vocabulary) for text in (word.text, *synonyms.get(word.text, ())))

    def open_words() -> list[Word]:
        return [w for w in request.words if w.text not in FILLERS and not any(f.covers(*w[1:]) for f in used)]

    # "The price of the lamp" picks a record from a list of all products.
    for fact in sorted(facts, key=lambda fact: -len(fact.text)):
        is_open = any(fact.covers(*word[1:]) and not stands_in(word, known) for word in open_words())
        picked = [record for record in records if isinstance(record, dict) and holds(record, fact.text)]
        if is_open and picked and fact.kind not in ("tail", "date"):
            records, used = picked, [*used, fact]
    words = open_words()
    evidence = [word.text for word in words if stands_in(word, gives) and word.text not in VAGUE]
    if chain.made:
        evidence += _question_words(request, chain, gives)
        is_given = _gives_what_is_asked(chain, request, evidence, keys)
        evidence = evidence if is_given and _has_the_head(request, words, evidence, used) else []
    else:
        evidence = [*evidence, request.verb or ""] if _acts_on_what_is_named(chain, request, facts) else []
    is_value = [fact for fact in facts if fact.kind in ("number", "date", "time", "code", "email", "quote")]
    left_over = [
        word
        for word in words
        if any(fact.covers(*word[1:]) for fact in is_value)
        or not (stands_in(word, known) or word.text in VAGUE or (word.text == request.verb and not chain.made))
    ]
    return Reading(chain, tuple(used), tuple(records), tuple(evidence), tuple(left_over))


def _keys(value: Any) -> list[str]:
    keys = dict.fromkeys(key for path, _ in leaves(value) for key in path if isinstance(key, str))
    return [word for key in keys for word in name_words(key)]


def _question_words(request: Clause, chain: Chain, gives: list[str]) -> list[str]:
    """The words of a result that "where" and "how much" ask for."""
    wanted = _PLACES if request.says("where") else ("price", "balance") if request.says("much") else ()
    return [word for word in wanted if among(word, gives)]


def _has_the_head(request: Clause, words: list[Word], evidence: list[str], used: list[Fact]) -> bool:
    """In "the ids of my reports", it is the ids that the last tool must give, and not just take."""
    texts = [word.text for word in request.words]
    labels = [label for fact in used for label in fact.labels]
    heads = [word for word in words if word.text in IDENTIFIERS - {"number"} and word.text not in labels]
    before_of = request.words[texts.index("of") - 1] if "of" in texts[1:] else None
    if before_of in words and before_of.text not in VAGUE | {"number"}:
        heads.append(before_of)
    return all(word.text in evidence for word in heads)


def _gives_what_is_asked(chain: Chain, request: Clause, evidence: list[str], keys: list[str]) -> bool:
    objects = objects_of(chain.tool)
    said = [word.text for word in request.words]
    # A tool that only turns a name into an id answers no question but the one for that id.
    if objects and objects[-1] in IDENTIFIERS | {"type"} and not (IDENTIFIERS | {"type"}).intersection(said):
        return any(among(word, keys) and not among(word, objects) for word in evidence)
    # "Who do I report to?" has the words of "Who reports to me?", and the opposite sense.
    if re.search(r"\bwhom? (?:\w+ )?(?:i|you)\b.* to\b|\bwhy\b|\bhow (?!many|much)", request.text, re.IGNORECASE):
        return False
    if all(is_empty(step.value) or step.simulated for step in chain.made):
        return True
    kinds = {token.kind for step in chain.made for token in tokens_of(step.result[:5000].replace('"', " "))}
    if request.says("when") and not kinds & {"date", "time"}:
        return False
    if request.says("much") and "number" not in kinds:
        return False
    if request.says("where") and not any(among(word, [*gist_of(chain.tool), *keys]) for word in _PLACES):
        return False
    people = [*PEOPLE, "manager", "report", "teacher", "doctor", "team", "contact"]
    return not request.says("who") or any(among(word, people) for word in evidence)


def _acts_on_what_is_named(chain: Chain, request: Clause, facts: list[Fact]) -> bool:
    """So that "close my account" is not served by closing the account's card."""
    said = [word.text for word in request.words]
    if request.says("it", "them"):
        said += [word for fact in facts for word in content_words(fact.text)]
    for head in objects_of(chain.tool)[-1:]:
        by_value = any(
            among(head, option.slot.subject) and (option.facts or not (option.source and option.source.options))
            for option in chain.options
        )
        return by_value or head in _ANY_OBJECT or among(head, said)
    return True
