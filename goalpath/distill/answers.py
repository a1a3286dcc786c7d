"""The replies by which a run is judged, and their keywords: values from calls, never the model's phrasing."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import filterfalse, pairwise, zip_longest

from goalpath.distill.arguments import ArgumentMatching, classify_arguments, classify_with_sources
from goalpath.distill.indexed_run import IndexedRun, RequestedFacts, cached_per_run
from goalpath.distill.questions import asks_back, cut_questions, has_questions, is_question, list_questions
from goalpath.distill.quoted_values import find_quoted_values
from goalpath.distill.requested_facts import find_position, find_requested_facts
from goalpath.distill.value_sources import ValueSource, find_source
from goalpath.text.keywords import mentions, shorten
from goalpath.text.negation import is_negative, is_regret, list_words, reports_failure, split_clauses
from goalpath.text.tokens import split_sentences, tokenize
from goalpath.text.values import leaves, to_text
from goalpath.tools.argument_kinds import is_filler, may_match_by_chance
from goalpath.tools.effects import is_calculation
from goalpath.tools.failures import found_nothing
from goalpath.trajectory import Call, Reply

MAX_KEYWORDS = 6
"""Keywords for one reply, unless more reads than that feed it."""

_REPLIES_TRIED = 3
_CORRECTS = re.compile(r"\W*(no|nope|not|oops|sorry|wait)\b|.*\b(actually|i meant?|instead|wrong)\b", re.I | re.S)


@dataclass(frozen=True)
class Answer:
    reply: Reply
    keywords: dict[str, ValueSource | None]
    """In the order of the reply, each with the result that it came from."""
    reads: list[Call]
    """The reads that it rests on, whether or not it repeats something of them."""
    asked: RequestedFacts = field(default_factory=RequestedFacts)
    """What another reply has to state. The other keywords are optional."""
    evidence: frozenset[Call] = frozenset()
    """Those of `reads` that another run has to make in some form, since no required keyword shows that it did."""
    declines: bool = False


def find_answers(run: IndexedRun) -> list[Answer]:
    """The reply that follows the last read, after the earlier replies that answered questions of their own."""
    reads = _list_reads(run)
    later = [reply for reply in run.replies if not reads or reply.message > reads[-1].answered_at]
    if not later:
        return []
    last = max(
        (make_answer(run, reply) for reply in later) if reads else [Answer(later[-1], {}, [])],
        key=_count_sourced_keywords,
    )
    earlier = []
    for turn, following in pairwise(run.turns):
        replies = run.replies_between(turn.message, following.message)
        if not replies or following.message > (last.reads[-1].message if last.reads else 0):
            continue
        if not asks_back(replies[-1]) and not _CORRECTS.match(following.text):
            answer = make_answer(run, replies[-1])
            if _count_sourced_keywords(answer) and answer.reads[-1].message > turn.message:
                earlier.append(answer)
    return _drop_unclear_yes_or_no([*earlier, last])


def find_answers_beside_writes(run: IndexedRun) -> list[Answer]:
    """The replies that state something which the user asked to know, and then the reply that follows the last write."""
    answers: list[Answer] = []
    for turn, end in zip(run.turns, [*(turn.message for turn in run.turns[1:]), len(run.messages)], strict=False):
        replies = run.replies_between(turn.message, end)[-_REPLIES_TRIED:]
        if replies and (run.model_facts is not None or has_questions(run, replies[-1])):
            best = max(
                (_make_required_answer(run, reply) for reply in reversed(replies)), key=lambda a: len(a.keywords)
            )
            if best.keywords or best.asked.answer:
                # A question that the user came with is answered once, even if later replies repeat the answer.
                is_repeated = any(
                    len(_deduplicate([*one.keywords, *best.keywords])) <= len(one.keywords) for one in answers
                )
                is_new = _is_from_writes(run, best) and not is_repeated
                answers += [best] if run.model_facts is not None or not answers or is_new else []
    answers = [answer for answer in _drop_unclear_yes_or_no(answers) if answer.keywords or answer.asked.answer]
    closing = next((reply for reply in run.replies if reply.message > run.writes[-1].message), None)
    return [*answers, Answer(closing, {}, [])] if closing else answers


def _drop_unclear_yes_or_no(answers: list[Answer]) -> list[Answer]:
    """Where a run answers several yes-or-no questions, a bare yes or no in another run could be to any of them."""
    if sum(bool(answer.asked.answer) for answer in answers) < 2:
        return answers
    return [one if one.asked.topic else replace(one, asked=replace(one.asked, answer=None)) for one in answers]


def _is_from_writes(run: IndexedRun, answer: Answer) -> bool:
    return all(source and run.is_write(source.call) for source in answer.keywords.values())


def _make_required_answer(run: IndexedRun, whole_reply: Reply) -> Answer:
    reply = replace(whole_reply, text=shorten(whole_reply.text))
    asked = find_requested_facts(run, reply, find_quoted_values(run, reply))
    keywords = {word: find_source(run, word, reply.message) for word in asked.values}
    return Answer(whole_reply, keywords, list(dict.fromkeys(s.call for s in keywords.values() if s)), asked)


def make_answer(run: IndexedRun, whole_reply: Reply) -> Answer:
    """Choose a reply's keywords, which of them are required, and the reads that it rests on."""
    reply = replace(whole_reply, text=shorten(whole_reply.text))
    reads = [call for call in _list_reads(run) if call.answered_at < reply.message]
    repeated = find_quoted_values(run, reply)
    # An id that only led to the next look-up need not appear in another correct answer.
    steps = _list_passed_values(run)
    found = {word: source for word, source in repeated.items() if word not in steps} or repeated
    by_source: dict[Call, list[str]] = {}
    for word, source in found.items():
        if source:
            by_source.setdefault(source.call, []).append(word)
    final = next(filterfalse(is_calculation, reversed(reads)), None)
    last = [run.first_equal_call[final]] if final and not _is_retry(run, final, list(by_source)) else []
    siblings = list(_find_sibling_reads(run, reply, reads, [*by_source, *last])) if reads else []
    kept = [*by_source, *last, *siblings]

    declines = bool(reads) and _declines(run, reply, reads[-1])
    asked = find_requested_facts(run, reply, repeated, declines=declines)
    sources = {word: repeated.get(word) or find_source(run, word, reply.message) for word in asked.values}
    supplying = [source.call for word, source in sources.items() if source and word not in asked.counts]
    is_looked_up = not all(map(is_calculation, supplying))
    evidence = frozenset(filterfalse(is_calculation, [*siblings, *([] if is_looked_up else last or kept[-1:])]))

    given = [word for call in kept for word in _repeated_arguments(run, call, reply) if word not in steps]
    in_turn = (word for words in zip_longest(*by_source.values()) for word in words if word)
    words = _deduplicate(
        [*asked.values, *_deduplicate([*in_turn, *given, *found])[: max(MAX_KEYWORDS, len(by_source))]]
    )
    words.sort(key=lambda word: find_position(reply.text, word))
    kept = sorted({*kept, *supplying}, key=lambda call: (call.message, call.position))
    keywords = {word: None if word in asked.counts else sources.get(word) or found.get(word) for word in words}
    return Answer(whole_reply, keywords, kept, asked, evidence, declines and not asked.answer)


def _declines(run: IndexedRun, reply: Reply, last_read: Call) -> bool:
    """Whether a reply opens with what cannot be done, or is negative after a call that failed or found nothing."""
    if last_read is run.refusal or found_nothing(last_read):
        return any(map(is_negative, split_clauses(reply.text)))
    opening = split_sentences(reply.text)[:2]
    first = list_words(opening[0]) if opening else []
    # To a question, "Unfortunately it has not shipped" is an answer.
    is_regretful = is_negative(first) and is_regret(first) and not any(map(is_question, list_questions(run, reply)))
    # To "Which jobs failed?", the word "failed" is part of the answer.
    asked = list_words(" ".join(cut_questions(run.said_before(reply.message)[-1:])))
    return is_regretful or any(reports_failure(clause, asked) for clause in split_clauses(" ".join(opening)))


@cached_per_run
def _list_passed_values(run: IndexedRun) -> set[str]:
    return {_strip_hash(value) for call in run.calls for _, value in classify_arguments(run, call).flows}


@cached_per_run
def _list_reads(run: IndexedRun) -> list[Call]:
    """A question to a sub-agent counts only if nothing else was looked up."""
    reads = [call for call in run.calls if not run.is_write(call)]
    return [call for call in reads if run.returns_data(call) or call is run.refusal] or [
        call for call in reads if call.is_delegation
    ]


def _count_sourced_keywords(answer: Answer) -> int:
    return sum(source is not None for source in answer.keywords.values())


def _is_retry(run: IndexedRun, last: Call, used: list[Call]) -> bool:
    """Whether the last read repeats one that gave the answer, or only tries another query on it."""
    searches = bool(classify_arguments(run, last).queries)
    return any(call.tool == last.tool and (searches or call.arguments == last.arguments) for call in used)


def _strip_hash(value: object) -> str:
    return to_text(value).removeprefix("#")


def _repeated_arguments(run: IndexedRun, call: Call, reply: Reply) -> list[str]:
    loose = classify_arguments(run, call).loose
    values = (leaf for path, leaf in leaves(call.arguments or {}) if path not in loose and not is_filler(leaf))
    return [_strip_hash(value) for value in values if mentions(reply.text, _strip_hash(value))]


def _find_sibling_reads(run: IndexedRun, reply: Reply, reads: list[Call], kept: list[Call]) -> Iterator[Call]:
    """The branches of a fan-out that brought nothing new ("and none for Lee"), but whose subject the reply names."""
    asked = max((turn.message for turn in run.turns if turn.message < reads[-1].message), default=0)
    for tool in {call.tool for call in kept}:
        covered = classify_with_sources(run, [call for call in kept if call.tool == tool])
        taken = _compared_values(covered)
        for call in reads:
            if call.tool == tool and call not in covered and call.message > asked:
                own = _compared_values(classify_with_sources(run, [call])) - taken
                if any(mentions(reply.text, value) for value in own) and run.first_equal_call[call] is call:
                    yield call


def _compared_values(matching_by_call: Mapping[Call, ArgumentMatching]) -> set[str]:
    return {
        to_text(leaf)
        for call, matching in matching_by_call.items()
        for path, leaf in leaves(call.arguments or {})
        if path not in matching.loose and not is_filler(leaf) and not may_match_by_chance(leaf)
    }


def _deduplicate(words: list[str]) -> list[str]:
    """One spelling of each value."""
    firsts: dict[object, str] = {}
    for word in words:
        firsts.setdefault(tuple(token.meanings[0] for token in tokenize(word)), word)
    return [word for meanings, word in firsts.items() if meanings]
