"""The values of results that a reply repeats, each spelled so that another correct reply would contain it too."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import regex

from goalpath.distill.arguments import classify_arguments
from goalpath.distill.indexed_run import IndexedRun, cached_per_run
from goalpath.distill.relative_dates import find_relative_date, split_date
from goalpath.distill.searches import LABELS
from goalpath.distill.value_sources import ValueSource, find_source, user_said
from goalpath.text.dates import Day, find_dates
from goalpath.text.keywords import mentions, relevant_passages, shorten
from goalpath.text.lexicon import MONTHS
from goalpath.text.tokens import normalize, split_sentences, tokenize
from goalpath.text.values import JsonPath, to_text
from goalpath.tools.argument_kinds import (
    content_words,
    is_filler,
    is_generated_id,
    is_long,
    is_prose,
    list_facts,
    may_match_by_chance,
    split_last_key,
)
from goalpath.trajectory import Call, Reply

_SIGN = re.compile(r"^[$€£¥₹](?=[\d.,]+$)|^#(?=\w*\d)")
_BOOKKEEPING = frozenset(("score", "rank", "page", "distance", "similarity"))
_INCIDENTAL_KEYS = frozenset(("currency", "timezone", "type", "unit", "units"))
_GREETING = re.compile(r"\b(?:hi|hello|hey|dear|thanks|thank you),? (?=(.{1,100}))")
_BETWEEN_ITEMS = re.compile(r"\s*(?:\n|[;|]|(?<!\d), )\s*")
_LABELLED_NAME = regex.compile(r"\w: (\p{Lu}\p{L}+(?: \p{Lu}\p{L}+){0,3})(?= ?[.,;|\n]|$)")
_HEADER = re.compile(r"\A[^\n\d:]*[|,\t][^\n\d:]*\n")
_NAME = regex.compile(r"\b\p{Lu}\p{L}+(?: \p{Lu}\p{L}+)*\b")
_NAMES_KEPT = 2
_FIELDS_PER_TOKEN = 100
"""A token that appears in more fields than this does not identify any of them."""


def find_quoted_values(run: IndexedRun, reply: Reply) -> dict[str, ValueSource | None]:
    """Each keyword with its source. Citations, units and names within sentences count only if nothing else does."""
    texts, essential = [], []
    for call, path, text in _find_overlapping_texts(run, reply):
        texts.append((path, text))
        if _list_citation_keys(run, call).isdisjoint(split_last_key(path)[-1:]) and not _is_incidental(
            run, path, text, reply
        ):
            essential.append((path, text))
    found = _find_keywords(run, reply, essential)
    if not any(found.values()):
        found = _find_keywords(run, reply, texts)
    if not any(found.values()):
        names = dict.fromkeys(name for _, text in texts for name in _extract_names(text, reply.text))
        sourced = [(name, source) for name in names if (source := find_source(run, name, reply.message))]
        found |= sourced[:_NAMES_KEPT]
    return found


def _find_overlapping_texts(run: IndexedRun, reply: Reply) -> Iterator[tuple[Call, JsonPath, str]]:
    """The fields of earlier results, and the passages of long ones, that share a token with the reply."""
    index = run.result_index
    tokens = {token for token in tokenize(reply.text) if token.kind != "symbol"}
    stated = {meaning for token in tokens for meaning in token.meanings}
    positions = {at for token in tokens for at in islice(index.find_candidates(token), _FIELDS_PER_TOKEN)}
    for call, path, leaf, is_key in (index.locations[at] for at in sorted(positions)):
        if call.answered_at >= reply.message:
            break
        if not (is_key or is_filler(leaf)) and _BOOKKEEPING.isdisjoint(split_last_key(path)[-1:]):
            passages = (passage.strip() for passage in relevant_passages(to_text(leaf), tokens))
            yield from ((call, path, text) for text in passages if _may_be_repeated(text, stated))


def _may_be_repeated(text: str, stated: set[object]) -> bool:
    return "_" in text or any(not stated.isdisjoint(token.meanings) for token in tokenize(text.removeprefix("-")))


@cached_per_run
def _list_citation_keys(run: IndexedRun, call: Call) -> set[str]:
    """The keys by which a reply may cite a search's documents. The search's own goal checks those."""
    finds_documents = classify_arguments(run, call).queries and any(
        _is_passage(f.path, f.value) for f in run.results[call]
    )
    return {"id", *LABELS} - {"name"} if finds_documents else set()


def _is_passage(path: JsonPath, value: object) -> bool:
    return is_prose(path, text := shorten(to_text(value))) and isinstance(value, str) and is_long(text)


def _is_incidental(run: IndexedRun, path: JsonPath, text: str, reply: Reply) -> bool:
    """What a reply may add unasked: the unit of a figure, the day's date, or the name by which it greets."""
    if split_last_key(path) == ["as", "of"] or split_date(text) == (run.day, "{date}"):
        return True
    if is_generated_id(path, "") or _is_greeted(text, reply.text):
        return True
    return any(
        word in _INCIDENTAL_KEYS and not user_said(run, word, reply.message) for word in split_last_key(path)[-1:]
    )


def _is_greeted(name: str, reply: str) -> bool:
    return any(following.startswith(name[:100].lower()) for following in _list_greeted(reply))


@lru_cache(maxsize=1)
def _list_greeted(reply: str) -> list[str]:
    return _GREETING.findall(reply.lower())


def _find_keywords(run: IndexedRun, reply: Reply, texts: list[tuple[JsonPath, str]]) -> dict[str, ValueSource | None]:
    values = dict.fromkeys(value for path, text in texts for value in _extract_values(path, text, reply.text))
    return {
        keyword: find_source(run, _SIGN.sub("", value), reply.message)
        for value in values
        if (keyword := _find_stated_spelling(value, reply.text)) and not _is_relative_date(run, value, reply)
    }


def _extract_values(path: JsonPath, text: str, reply: str) -> Iterator[str]:
    """A short text as a whole, else its facts and, if it is a list or has lines such as "Status: open", its items."""
    # Another reply may put the time before the date, or say "$5" for "5 USD".
    has_loose_parts = [token.kind for token in tokenize(text)] in (["date", "time"], ["number", "word"])
    if not (
        is_long(text) or has_loose_parts or "\n" in text or ": " in text or text.endswith((".", "!"))
    ) and _find_stated_spelling(text, reply):
        yield text
        return
    items = [item.rpartition(": ")[2].lstrip("-*• ") for item in _BETWEEN_ITEMS.split(_HEADER.sub("", text))]
    has_sentences = any(sentence.endswith((".", "!", "?", "。")) for sentence in split_sentences(text))
    if not has_sentences and not any(map(is_long, items)):
        yield from (item for item in items if content_words(item) and not list_facts(item))
    else:
        yield from _LABELLED_NAME.findall(text)
    for fact in list_facts(text):
        # The digits of a short label such as "Room 5" are not a fact of their own, unlike those of "5 days".
        if not path or is_long(text) or not may_match_by_chance(fact) or text.startswith(f"{fact} "):
            yield _restore_case(fact, text)


def _find_stated_spelling(value: str, reply: str) -> str | None:
    """The reply may say `in_progress` with a space, a debit without its sign, and a date without its year."""
    spellings = [_SIGN.sub("", value), value.replace("_", " "), value.removeprefix("-") or value]
    dated = split_date(value)
    if dated and dated[1] == "{date}" and Day(None, dated[0].month, dated[0].day) in _list_dates(reply):
        spellings.append(f"{MONTHS[dated[0].month - 1].title()} {dated[0].day}")
    return next((spelling for spelling in spellings if mentions(reply, spelling)), None)


@lru_cache(maxsize=1)
def _list_dates(reply: str) -> set[Day]:
    """As they are written, with their year or without."""
    return {day for span in find_dates(normalize(reply)) for day in span.readings}


def _restore_case(fact: str, text: str) -> str:
    """Restore the letter case of a folded token. A date loses the `T` that joined it to a time."""
    wanted = fact.removesuffix("t") if fact.endswith("t") and split_date(fact.removesuffix("t")) else fact
    start = text.lower().find(wanted)
    written = text[start : start + len(wanted)]
    return written if written.lower() == wanted else fact


def _is_relative_date(run: IndexedRun, value: str, reply: Reply) -> bool:
    dated = split_date(value)
    return bool(dated and run.day and find_relative_date(dated[0], run.day, run.said_before(reply.message)))


def _extract_names(text: str, reply: str) -> Iterator[str]:
    """Words that both texts write with a capital, and at least one does so within a sentence."""
    for name in _NAME.findall(text):
        is_repeated = name in reply and mentions(reply, name) and not _is_greeted(name, reply)
        within_sentence = rf"[^\W\d_],? \**{re.escape(name)}\b"
        if is_repeated and content_words(name) and any(re.search(within_sentence, one) for one in (text, reply)):
            yield name
