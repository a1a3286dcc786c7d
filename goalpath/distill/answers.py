"""The replies by which a run is judged, and their keywords: values from calls, never the model's phrasing."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, pairwise, zip_longest

from goalpath.distill.arguments import ArgumentRules, classify_arguments, classify_with_sources
from goalpath.distill.conversation import Conversation, cached_per_conversation
from goalpath.distill.kinds import is_filler, is_small
from goalpath.distill.repeats import find_repeated_values
from goalpath.distill.sources import Source
from goalpath.text.keywords import mentions, shorten
from goalpath.text.tokens import split_sentences, tokenize
from goalpath.text.values import leaves, to_text
from goalpath.trajectory import Call, Reply

MAX_KEYWORDS = 6
"""Keywords for one reply, unless more reads than that feed it."""

_CORRECTS = re.compile(r"\W*(no|nope|not|oops|sorry|wait)\b|.*\b(actually|i meant?|instead|wrong)\b", re.I | re.S)
_OFFERS_HELP = re.compile(r"\b(anything|something|what) else\b", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    reply: Reply
    keywords: dict[str, Source | None]
    """In the order of the reply, each with the result that it came from."""
    reads: list[Call]
    """The reads that it rests on, whether or not it repeats something of them."""


def find_answers(chat: Conversation) -> list[Answer]:
    """The reply that follows the last read, after the earlier replies that answered questions of their own."""
    reads = _list_reads(chat)
    later = [reply for reply in chat.replies if not reads or reply.message > reads[-1].answered_at]
    if not later:
        return []
    last = max(
        (make_answer(chat, reply) for reply in later) if reads else [Answer(later[-1], {}, [])],
        key=_count_sourced_keywords,
    )
    earlier = []
    for turn, following in pairwise(chat.turns):
        replies = chat.replies_between(turn.message, following.message)
        if not replies or following.message > (last.reads[-1].message if last.reads else 0):
            continue
        asks_back = any("?" in part and not _OFFERS_HELP.search(part) for part in split_sentences(replies[-1].text))
        if not asks_back and not _CORRECTS.match(following.text):
            answer = make_answer(chat, replies[-1])
            if _count_sourced_keywords(answer) and answer.reads[-1].message > turn.message:
                earlier.append(answer)
    return [*earlier, last]


def make_answer(chat: Conversation, whole_reply: Reply) -> Answer:
    """Choose a reply's keywords, and the reads that it rests on."""
    reply = replace(whole_reply, text=shorten(whole_reply.text))
    reads = [call for call in _list_reads(chat) if call.answered_at < reply.message]
    found = find_repeated_values(chat, reply)
    # An id that only led to the next look-up need not appear in another correct answer.
    steps = _list_passed_values(chat)
    found = {word: source for word, source in found.items() if word not in steps} or found
    by_source: dict[Call, list[str]] = {}
    for word, source in found.items():
        if source:
            by_source.setdefault(source.call, []).append(word)
    kept = list(by_source)
    if reads and not chat.writes:
        if not _is_retry(chat, reads[-1], kept):
            kept.append(chat.first_equal_call[reads[-1]])
        kept += list(_find_sibling_reads(chat, reply, reads, kept))
    given = [word for call in kept for word in _repeated_arguments(chat, call, reply) if word not in steps]
    in_turn = (word for words in zip_longest(*by_source.values()) for word in words if word)
    words = _deduplicate([*in_turn, *given, *found])[: max(MAX_KEYWORDS, len(by_source))]
    words.sort(key=lambda word: _find_position(reply.text, word))
    kept = sorted(set(kept), key=lambda call: (call.message, call.position))
    return Answer(whole_reply, {word: found.get(word) for word in words}, kept)


@cached_per_conversation
def _list_passed_values(chat: Conversation) -> set[str]:
    return {_strip_hash(value) for call in chat.calls for _, value in classify_arguments(chat, call).flows}


@cached_per_conversation
def _list_reads(chat: Conversation) -> list[Call]:
    """A question to a sub-agent counts only if nothing else was looked up."""
    reads = [call for call in chat.calls if not chat.is_write(call)]
    return [call for call in reads if chat.returns_data(call)] or [call for call in reads if call in chat.delegations]


def _count_sourced_keywords(answer: Answer) -> int:
    return sum(source is not None for source in answer.keywords.values())


def _is_retry(chat: Conversation, last: Call, used: list[Call]) -> bool:
    """Whether the last read repeats one that gave the answer, or only tries another query on it."""
    searches = bool(classify_arguments(chat, last).queries)
    return any(call.tool == last.tool and (searches or call.arguments == last.arguments) for call in used)


def _strip_hash(value: object) -> str:
    return to_text(value).removeprefix("#")


def _repeated_arguments(chat: Conversation, call: Call, reply: Reply) -> list[str]:
    loose = classify_arguments(chat, call).loose
    values = (leaf for path, leaf in leaves(call.arguments or {}) if path not in loose and not is_filler(leaf))
    return [_strip_hash(value) for value in values if mentions(reply.text, _strip_hash(value))]


def _find_sibling_reads(chat: Conversation, reply: Reply, reads: list[Call], kept: list[Call]) -> Iterator[Call]:
    """The branches of a fan-out that brought nothing new ("and none for Lee"), but whose subject the reply names."""
    asked = max((turn.message for turn in chat.turns if turn.message < reads[-1].message), default=0)
    for tool in {call.tool for call in kept}:
        covered = classify_with_sources(chat, [call for call in kept if call.tool == tool])
        taken = _compared_values(covered)
        for call in reads:
            if call.tool == tool and call not in covered and call.message > asked:
                own = _compared_values(classify_with_sources(chat, [call])) - taken
                if any(mentions(reply.text, value) for value in own) and chat.first_equal_call[call] is call:
                    yield call


def _compared_values(rules_by_call: Mapping[Call, ArgumentRules]) -> set[str]:
    return {
        to_text(leaf)
        for call, rules in rules_by_call.items()
        for path, leaf in leaves(call.arguments or {})
        if path not in rules.loose and not is_filler(leaf) and not is_small(leaf)
    }


def _deduplicate(words: list[str]) -> list[str]:
    """One spelling of each value."""
    firsts: dict[object, str] = {}
    for word in words:
        firsts.setdefault(tuple(token.meanings[0] for token in tokenize(word)), word)
    return [word for meanings, word in firsts.items() if meanings]


def _find_position(text: str, word: str) -> int:
    wanted = tokenize(word)[0].meanings[0]
    return next(chain((i for i, token in enumerate(tokenize(text)) if wanted in token.meanings), [0]))
