"""The replies by which a run is judged, and their keywords: values from calls, never the model's phrasing."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, pairwise, zip_longest

from goalpath.distill.arguments import Reading, read_arguments, with_their_sources
from goalpath.distill.conversation import Conversation
from goalpath.distill.kinds import is_filler, is_small
from goalpath.distill.repeats import repeated_in
from goalpath.distill.sources import Source
from goalpath.text.keywords import mentions
from goalpath.text.tokens import tokenize
from goalpath.text.values import leaves, to_text
from goalpath.trajectory import Call, Reply

FEW = 6
"""Keywords for one reply, unless more reads than that feed it."""

_CORRECTS = re.compile(r"\W*(no|nope|not|oops|sorry|wait)\b|.*\b(actually|i meant?|instead|wrong)\b", re.I | re.S)
_OFFERS_HELP = re.compile(r"[^.!?\n]*\b(anything|something|what) else\b[^.!?\n]*\?", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    reply: Reply
    keywords: dict[str, Source | None]
    """In the order of the reply, each with the result that it came from."""
    reads: list[Call]
    """The reads that it rests on, whether or not it repeats something of them."""


def answers_in(chat: Conversation) -> list[Answer]:
    """The reply that follows the last read, after the earlier replies that answered questions of their own."""
    reads = _reads(chat)
    later = [reply for reply in chat.replies if not reads or reply.message > _known_at(reads[-1])]
    if not later:
        return []
    last = max((answer_from(chat, reply) for reply in later) if reads else [Answer(later[-1], {}, [])], key=_news)
    earlier = []
    for turn, following in pairwise(chat.turns):
        replies = [reply for reply in chat.replies if turn.message < reply.message < following.message]
        if not replies or following.message > (last.reads[-1].message if last.reads else 0):
            continue
        asks_back = "?" in _OFFERS_HELP.sub("", replies[-1].text)
        if not asks_back and not _CORRECTS.match(following.text):
            answer = answer_from(chat, replies[-1])
            if _news(answer) and answer.reads[-1].message > turn.message:
                earlier.append(answer)
    return [*earlier, last]


def answer_from(chat: Conversation, reply: Reply) -> Answer:
    reads = [call for call in _reads(chat) if _known_at(call) < reply.message]
    found = repeated_in(chat, reply)
    # An id that only led to the next look-up is a step on the way, which another answer need not name.
    steps = {_bare(value) for call in chat.calls for _, value in read_arguments(chat, call).flows}
    found = {word: source for word, source in found.items() if word not in steps} or found
    by_source: dict[Call, list[str]] = {}
    for word, source in found.items():
        if source:
            by_source.setdefault(source.call, []).append(word)
    kept = list(by_source)
    if reads and not chat.writes:
        if not _tried_again(chat, reads[-1], kept):
            kept.append(_first_alike(reads, reads[-1]))
        kept += list(_siblings(chat, reply, reads, kept))
    given = [word for call in kept for word in _repeated_arguments(chat, call, reply) if word not in steps]
    in_turn = (word for words in zip_longest(*by_source.values()) for word in words if word)
    words = _distinct([*in_turn, *given, *found])[: max(FEW, len(by_source))]
    words.sort(key=lambda word: _position(reply.text, word))
    kept = sorted(set(kept), key=lambda call: (call.message, call.position))
    return Answer(reply, {word: found.get(word) for word in words}, kept)


def _reads(chat: Conversation) -> list[Call]:
    """A question to a sub-agent counts only if nothing else was looked up."""
    reads = [call for call in chat.calls if not chat.is_write(call)]
    return [call for call in reads if chat.informs(call)] or [call for call in reads if call in chat.delegations]


def _known_at(call: Call) -> int:
    return call.result_message or call.message


def _news(answer: Answer) -> int:
    return sum(source is not None for source in answer.keywords.values())


def _tried_again(chat: Conversation, last: Call, used: list[Call]) -> bool:
    """Whether the last read repeats one that gave the answer, or only tries another query on it."""
    searches = bool(read_arguments(chat, last).queries)
    return any(call.tool == last.tool and (searches or call.arguments == last.arguments) for call in used)


def _bare(value: object) -> str:
    return to_text(value).removeprefix("#")


def _first_alike(reads: list[Call], read: Call) -> Call:
    return next(c for c in reads if (c.tool, c.arguments) == (read.tool, read.arguments))


def _repeated_arguments(chat: Conversation, call: Call, reply: Reply) -> list[str]:
    loose = read_arguments(chat, call).loose
    values = (leaf for path, leaf in leaves(call.arguments or {}) if path not in loose and not is_filler(leaf))
    return [_bare(value) for value in values if mentions(reply.text, _bare(value))]


def _siblings(chat: Conversation, reply: Reply, reads: list[Call], kept: list[Call]) -> Iterator[Call]:
    """The branches of a fan-out that brought nothing new ("and none for Lee"), but whose subject the reply names."""
    asked = max((turn.message for turn in chat.turns if turn.message < reads[-1].message), default=0)
    for tool in {call.tool for call in kept}:
        covered = with_their_sources(chat, [call for call in kept if call.tool == tool])
        taken = _compared_values(covered)
        for call in reads:
            if call.tool == tool and call not in covered and call.message > asked:
                own = _compared_values(with_their_sources(chat, [call])) - taken
                if any(mentions(reply.text, value) for value in own) and _first_alike(reads, call) is call:
                    yield call


def _compared_values(readings: Mapping[Call, Reading]) -> set[str]:
    return {
        to_text(leaf)
        for call, reading in readings.items()
        for path, leaf in leaves(call.arguments or {})
        if path not in reading.loose and not is_filler(leaf) and not is_small(leaf)
    }


def _distinct(words: list[str]) -> list[str]:
    """One spelling of each value."""
    firsts: dict[object, str] = {}
    for word in words:
        firsts.setdefault(tuple(token.meanings[0] for token in tokenize(word)), word)
    return [word for meanings, word in firsts.items() if meanings]


def _position(text: str, word: str) -> int:
    wanted = tokenize(word)[0].meanings[0]
    return next(chain((i for i, token in enumerate(tokenize(text)) if wanted in token.meanings), [0]))
