"""The values of results that a reply repeats, each spelled so that another correct reply would hold it too."""

import re
from collections.abc import Iterator

import regex

from goalpath.distill.arguments import read_arguments
from goalpath.distill.conversation import Conversation
from goalpath.distill.kinds import (
    content_words,
    facts_in,
    is_filler,
    is_long,
    is_one_off,
    is_prose,
    is_small,
    key_words,
)
from goalpath.distill.relative_dates import date_in, rule_for
from goalpath.distill.searches import LABELS
from goalpath.distill.sources import Source, source_of, user_said
from goalpath.text.keywords import mentions
from goalpath.text.lexicon import MONTHS
from goalpath.text.tokens import tokenize
from goalpath.text.values import Path, to_text
from goalpath.trajectory import Call, Reply

_SIGN = re.compile(r"^[$€£¥₹](?=[\d.,]+$)|^#(?=\w*\d)")
_BOOKKEEPING = frozenset(("score", "rank", "page", "distance", "similarity"))
_TRIMMINGS = frozenset(("currency", "timezone", "type", "unit", "units"))
_GREETING = r"\b(?:hi|hello|hey|dear|thanks|thank you),? "
_BETWEEN_ITEMS = re.compile(r"\s*(?:\n|[;|]|(?<!\d), )\s*")
_HEADER = re.compile(r"\A[^\n\d:]*[|,\t][^\n\d:]*\n")
_SENTENCE_END = re.compile(r"[.!?。](?:\s|$)")
_NAME = regex.compile(r"\b\p{Lu}\p{L}+(?: \p{Lu}\p{L}+)*\b")
_NAMES_KEPT = 2


def repeated_in(chat: Conversation, reply: Reply) -> dict[str, Source | None]:
    """Each keyword with its source. Citations, units and names within sentences count only for want of others."""
    stated = {meaning for token in tokenize(reply.text) for meaning in token.meanings}
    texts, telling = [], []
    for call in chat.results_before(reply.message):
        cited = _cited_by(chat, call)
        for path, leaf in chat.results[call]:
            key, text = key_words(path)[-1:], to_text(leaf).strip()
            if not is_filler(leaf) and _BOOKKEEPING.isdisjoint(key) and _may_be_repeated(text, stated):
                texts.append((path, text))
                if cited.isdisjoint(key) and not _is_trimming(chat, path, text, reply):
                    telling.append((path, text))
    found = _with_sources(chat, reply, telling)
    if not any(found.values()):
        found = _with_sources(chat, reply, texts)
    if not any(found.values()):
        names = dict.fromkeys(name for _, text in texts for name in _names_in(text, reply.text))
        sourced = [(name, source) for name in names if (source := source_of(chat, name, reply.message))]
        found |= sourced[:_NAMES_KEPT]
    return found


def _may_be_repeated(text: str, stated: set[object]) -> bool:
    return "_" in text or any(not stated.isdisjoint(token.meanings) for token in tokenize(text.removeprefix("-")))


def _cited_by(chat: Conversation, call: Call) -> set[str]:
    """The keys by which a reply may cite a search's documents. The search's own goal checks those."""
    finds_documents = read_arguments(chat, call).queries and any(map(_is_passage, chat.results[call]))
    return {"id", *LABELS} - {"name"} if finds_documents else set()


def _is_passage(leaf: tuple[Path, object]) -> bool:
    return is_prose(*leaf) and is_long(to_text(leaf[1]))


def _is_trimming(chat: Conversation, path: Path, text: str, reply: Reply) -> bool:
    """What a reply may add unasked: the unit of a figure, the day's date, or the name by which it greets."""
    if key_words(path) == ["as", "of"] or date_in(text) == (chat.day, "{date}"):
        return True
    if is_one_off(path, "") or re.search(_GREETING + re.escape(text[:100]), reply.text, re.IGNORECASE):
        return True
    said = chat.said_before(reply.message)
    return any(word in _TRIMMINGS and not user_said(said, word) for word in key_words(path)[-1:])


def _with_sources(chat: Conversation, reply: Reply, texts: list[tuple[Path, str]]) -> dict[str, Source | None]:
    values = dict.fromkeys(value for path, text in texts for value in _values_in(path, text, reply.text))
    return {
        keyword: source_of(chat, _SIGN.sub("", value), reply.message)
        for value in values
        if (keyword := _as_stated(value, reply.text)) and not _moves_with_the_day(chat, value, reply)
    }


def _values_in(path: Path, text: str, reply: str) -> Iterator[str]:
    """A short text as a whole, else its facts and, if it is a list or has lines such as "Status: open", its items."""
    # Another reply may put the time before the date, or say "$5" for "5 USD".
    has_loose_parts = [token.kind for token in tokenize(text)] in (["date", "time"], ["number", "word"])
    if not (is_long(text) or has_loose_parts or "\n" in text or text.endswith((".", "!"))) and _as_stated(text, reply):
        yield text
        return
    items = [item.rpartition(": ")[2].lstrip("-*• ") for item in _BETWEEN_ITEMS.split(_HEADER.sub("", text))]
    if not _SENTENCE_END.search(text) and not any(map(is_long, items)):
        yield from (item for item in items if content_words(item) and not facts_in(item))
    for fact in facts_in(text):
        # The digits of a short label such as "Room 5" are no fact of their own, unlike those of "5 days".
        if not path or is_long(text) or not is_small(fact) or text.startswith(f"{fact} "):
            yield _as_written(fact, text)


def _as_stated(value: str, reply: str) -> str | None:
    """The reply may say `in_progress` with a space, a debit without its sign, and a date without its year."""
    spellings = [_SIGN.sub("", value), value.replace("_", " "), value.removeprefix("-") or value]
    if (dated := date_in(value)) and dated[1] == "{date}":
        spellings.append(f"{MONTHS[dated[0].month - 1].title()} {dated[0].day}")
    return next((spelling for spelling in spellings if mentions(reply, spelling)), None)


def _as_written(folded: str, text: str) -> str:
    match = re.search(re.escape(folded.removesuffix("t") if date_in(folded.removesuffix("t")) else folded), text, re.I)
    return match[0] if match else folded


def _moves_with_the_day(chat: Conversation, value: str, reply: Reply) -> bool:
    dated = date_in(value)
    return bool(dated and chat.day and rule_for(dated[0], chat.day, chat.said_before(reply.message)))


def _names_in(text: str, reply: str) -> Iterator[str]:
    """Words that both texts write with a capital, and at least one does so within a sentence."""
    for name in _NAME.findall(text):
        within = re.compile(rf"[^\W\d_],? \**{re.escape(name)}\b")
        is_repeated = name in reply and mentions(reply, name) and not re.search(_GREETING + name, reply, re.IGNORECASE)
        if is_repeated and content_words(name) and (within.search(text) or within.search(reply)):
            yield name
