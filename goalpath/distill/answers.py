"""The replies by which a run is judged, and their keywords: values from calls, never the model's phrasing."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise, zip_longest

from goalpath.distill.arguments import ArgumentRules, classify_arguments, classify_with_sources
from goalpath.distill.asked import asks_back, find_asked_facts, find_position, has_questions
from goalpath.distill.conversation import AskedFacts, Conversation, cached_per_conversation
from goalpath.distill.repeats import find_repeated_values
from goalpath.distill.sources import Source, find_source
from goalpath.text.keywords import mentions, shorten
from goalpath.text.polarity import is_negative, reports_failure, split_clauses
from goalpath.text.tokens import split_sentences, tokenize
from goalpath.text.values import leaves, to_text
from goalpath.tools.argument_kinds import is_filler, is_small
from goalpath.tools.failures import found_nothing
from goalpath.trajectory import Call, Reply

MAX_KEYWORDS = 6
"""Keywords for one reply, unless more reads than that feed it."""

_REPLIES_TRIED = 3
_CORRECTS = re.compile(r"\W*(no|nope|not|oops|sorry|wait)\b|.*\b(actually|i meant?|instead|wrong)\b", re.I | re.S)


@dataclass(frozen=True)
class Answer:
    reply: Reply
    keywords: dict[str, Source | None]
    """In the order of the reply, each with the result that it came from."""
    reads: list[Call]
    """The reads that it rests on, whether or not it repeats something of them."""
    asked: AskedFacts = field(default_factory=AskedFacts)
    """What another reply has to state. The other keywords are optional."""
    evidence: frozenset[Call] = frozenset()
    """Those of `reads` that another run has to make in some form, since no required keyword shows that it did."""
    declines: bool = False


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
        if not asks_back(replies[-1]) and not _CORRECTS.match(following.text):
            answer = make_answer(chat, replies[-1])
            if _count_sourced_keywords(answer) and answer.reads[-1].message > turn.message:
                earlier.append(answer)
    return _drop_unclear_yes_or_no([*earlier, last])


def find_answers_beside_writes(chat: Conversation) -> list[Answer]:
    """The replies that state something which the user asked to know, and then the reply that follows the last write."""
    answers: list[Answer] = []
    for turn, end in zip(chat.turns, [*(turn.message for turn in chat.turns[1:]), len(chat.messages)], strict=False):
        replies = chat.replies_between(turn.message, end)[-_REPLIES_TRIED:]
        if replies and (chat.model_facts is not None or has_questions(chat, replies[-1])):
            best = max(
                (_make_required_answer(chat, reply) for reply in reversed(replies)), key=lambda a: len(a.keywords)
            )
            if best.keywords or best.asked.answer:
                # A question that the user came with is answered once, even if later replies repeat the answer.
                is_new = _is_from_writes(chat, best) and not any(
                    best.keywords.keys() <= a.keywords.keys() for a in answers
                )
                answers += [best] if chat.model_facts is not None or not answers or is_new else []
    answers = [answer for answer in _drop_unclear_yes_or_no(answers) if answer.keywords or answer.asked.answer]
    closing = next((reply for reply in chat.replies if reply.message > chat.writes[-1].message), None)
    return [*answers, Answer(closing, {}, [])] if closing else answers


def _drop_unclear_yes_or_no(answers: list[Answer]) -> list[Answer]:
    """Where a run answers several yes-or-no questions, a bare yes or no in another run could be to any of them."""
    if sum(bool(answer.asked.answer) for answer in answers) < 2:
        return answers
    return [one if one.asked.topic else replace(one, asked=replace(one.asked, answer=None)) for one in answers]


def _is_from_writes(chat: Conversation, answer: Answer) -> bool:
    return all(source and chat.is_write(source.call) for source in answer.keywords.values())


def _make_required_answer(chat: Conversation, whole_reply: Reply) -> Answer:
    reply = replace(whole_reply, text=shorten(whole_reply.text))
    asked = find_asked_facts(chat, reply, find_repeated_values(chat, reply))
    keywords = {word: find_source(chat, word, reply.message) for word in asked.values}
    return Answer(whole_reply, keywords, list(dict.fromkeys(s.call for s in keywords.values() if s)), asked)


def make_answer(chat: Conversation, whole_reply: Reply) -> Answer:
    """Choose a reply's keywords, which of them are required, and the reads that it rests on."""
    reply = replace(whole_reply, text=shorten(whole_reply.text))
    reads = [call for call in _list_reads(chat) if call.answered_at < reply.message]
    repeated = find_repeated_values(chat, reply)
    # An id that only led to the next look-up need not appear in another correct answer.
    steps = _list_passed_values(chat)
    found = {word: source for word, source in repeated.items() if word not in steps} or repeated
    by_source: dict[Call, list[str]] = {}
    for word, source in found.items():
        if source:
            by_source.setdefault(source.call, []).append(word)
    last = [chat.first_equal_call[reads[-1]]] if reads and not _is_retry(chat, reads[-1], list(by_source)) else []
    siblings = list(_find_sibling_reads(chat, reply, reads, [*by_source, *last])) if reads else []
    kept = [*by_source, *last, *siblings]

    declines = bool(reads) and _declines(chat, reply, reads[-1])
    asked = find_asked_facts(chat, reply, repeated, declines=declines)
    sources = {word: repeated.get(word) or find_source(chat, word, reply.message) for word in asked.values}
    supplying = [source.call for word, source in sources.items() if source and word not in asked.counts]
    evidence = frozenset([*siblings, *([] if supplying else last or kept[-1:])])

    given = [word for call in kept for word in _repeated_arguments(chat, call, reply) if word not in steps]
    in_turn = (word for words in zip_longest(*by_source.values()) for word in words if word)
    words = _deduplicate(
        [*asked.values, *_deduplicate([*in_turn, *given, *found])[: max(MAX_KEYWORDS, len(by_source))]]
    )
    words.sort(key=lambda word: find_position(reply.text, word))
    kept = sorted({*kept, *supplying}, key=lambda call: (call.message, call.position))
    keywords = {word: None if word in asked.counts else sources.get(word) or found.get(word) for word in words}
    return Answer(whole_reply, keywords, kept, asked, evidence, declines and not asked.answer)


def _declines(chat: Conversation, reply: Reply, last_read: Call) -> bool:
    """Whether a reply opens with what cannot be done, or is negative after a call that failed or found nothing."""
    if last_read is chat.refusal or found_nothing(last_read):
        return any(map(is_negative, split_clauses(reply.text)))
    return any(map(reports_failure, split_clauses(" ".join(split_sentences(reply.text)[:2]))))


@cached_per_conversation
def _list_passed_values(chat: Conversation) -> set[str]:
    return {_strip_hash(value) for call in chat.calls for _, value in classify_arguments(chat, call).flows}


@cached_per_conversation
def _list_reads(chat: Conversation) -> list[Call]:
    """A question to a sub-agent counts only if nothing else was looked up."""
    reads = [call for call in chat.calls if not chat.is_write(call)]
    return [call for call in reads if chat.returns_data(call) or call is chat.refusal] or [
        call for call in reads if call.is_delegation
    ]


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
