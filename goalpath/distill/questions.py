"""The user's questions that a reply may answer, and whether the reply asks one in return."""

import re
from collections.abc import Sequence

from goalpath.distill.indexed_run import IndexedRun
from goalpath.text.keywords import shorten
from goalpath.text.lexicon import find_question_kinds
from goalpath.text.negation import list_words
from goalpath.text.tokens import split_sentences
from goalpath.trajectory import Reply

_TURNS_ASKING = 3
_OFFERS_HELP = re.compile(r"\b(anything|something|what) else\b", re.IGNORECASE)


def list_questions(run: IndexedRun, reply: Reply) -> list[str]:
    """The user's sentences that a reply may answer.

    Beside writes, these are the questions that the user came with, before the first call. What they ask later follows
    from what the agent said, and belongs to that run only.
    """
    if not run.writes:
        turns = run.said_before(reply.message)[-_TURNS_ASKING:]
        return [sentence for text in turns for sentence in split_sentences(shorten(text))]
    return cut_questions(run.said_before(min(reply.message, next(iter(run.calls)).message))[-_TURNS_ASKING:])


def has_questions(run: IndexedRun, reply: Reply) -> bool:
    return bool(list_questions(run, reply) or cut_questions(run.said_before(reply.message)[-1:]))


def cut_questions(turns: Sequence[str]) -> list[str]:
    sentences = (sentence for text in turns for sentence in split_sentences(shorten(text)))
    return [question for sentence in sentences if (question := cut_question(sentence))]


def cut_question(sentence: str) -> str:
    """The part of a sentence from its question word on, without the request for a write that may come before."""
    words = sentence.split()
    starts = (at for at in range(len(words)) if find_question_kinds(list_words(" ".join(words[at : at + 2]))))
    start = next(starts, None)
    return "" if start is None else " ".join(words[start:])


def is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？")) or bool(find_question_kinds(list_words(sentence)))


def asks_back(reply: Reply) -> bool:
    return any("?" in sentence and not _OFFERS_HELP.search(sentence) for sentence in split_sentences(reply.text))


def is_intermediate_reply(run: IndexedRun, reply: Reply) -> bool:
    """Whether the conversation goes on from a reply that asks back, or that follows no question."""
    was_asked = any(map(is_question, list_questions(run, reply)))
    goes_on = any(turn.message > reply.message for turn in run.turns[-2:-1])
    return goes_on and (asks_back(reply) or not was_asked)
