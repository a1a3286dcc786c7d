"""Which replies meet a text goal: its keywords, its yes or no, and no competing value."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Literal, NamedTuple

from goalpath.evaluator.agent_context import AgentContext
from goalpath.evaluator.bindings import NOT_IN_RUN, NOT_RESOLVED_YET, RunFacts, describe_binding
from goalpath.schemas.goal import Keyword, TextGoal
from goalpath.text.dates import Day
from goalpath.text.keywords import mentions
from goalpath.text.lexicon import ABSENCES, OBSTACLES, SUCCESSES
from goalpath.text.negation import (
    is_negative,
    is_reassurance,
    is_regret,
    read_answer,
    reports_failure,
    reports_success,
    split_clauses,
)
from goalpath.text.provenance import list_counts, supports
from goalpath.text.tokens import find_tokens, fold, tokenize
from goalpath.text.values import as_number, format_value, leaves, to_text
from goalpath.tools.effects import WRITING_VERBS, split_name
from goalpath.trajectory import Reply

_DATE_AND_TIME: tuple[Literal["date", "time"], ...] = ("date", "time")


class Stance(NamedTuple):
    """What a reply says, where a goal demands a yes, a no or a refusal."""

    is_right: bool | None
    """None if the reply does not clearly say."""
    problem: str = ""


def find_missing_keywords(goal: TextGoal, text: str, facts: RunFacts, context: AgentContext) -> Iterator[str]:
    """The required keywords that `text` lacks, each worded for a message."""
    for word in goal.required_keywords:
        if not _states(goal, text, word, context):
            yield format_value(word)
    for binding in goal.goalpath.bound_keywords:
        value = facts.resolve(binding)
        if value is NOT_IN_RUN:
            yield f"{describe_binding(binding)} (which is not in this run)"
        elif value is not NOT_RESOLVED_YET:
            wanted = [value.isoformat()] if binding.run_date else [to_text(leaf) for _, leaf in leaves(value)]
            absent = (word for word in wanted if not _states(goal, text, word, context))
            yield from (f"{format_value(word)} ({describe_binding(binding)})" for word in absent)


def _states(goal: TextGoal, text: str, keyword: Keyword, context: AgentContext) -> bool:
    """A number may be in words. A date may lack its year, unless the run knows that day in another year too."""
    for word in (keyword, *goal.goalpath.alternatives.get(to_text(keyword), ())):
        if supports(text, word) and (not _fits_another_year(word, context) or mentions(text, word)):
            return True
    return False


def _fits_another_year(keyword: Keyword, context: AgentContext) -> bool:
    tokens = tokenize(to_text(keyword))
    if len(tokens) != 1 or not isinstance(day := tokens[0].meanings[0], Day) or not (day.year and day.day):
        return False
    return bool(set(re.findall(rf"(\d{{4}})-?{day.month:02}-?{day.day:02}(?!\d)", context.text)) - {str(day.year)})


def find_competing_value(goal: TextGoal, text: str, context: AgentContext) -> str | None:
    """Describe a value that `text` gives in place of a keyword: another count, or a date or time without a source."""
    for keyword, noun in goal.goalpath.counts.items():
        counts = [number for number, following in list_counts(text) if following == noun] if noun in fold(text) else []
        if counts and as_number(keyword) not in counts:
            return f'says "{counts[0]} {noun}", expected {keyword}'
    for kind in _DATE_AND_TIME:
        words = _list_keywords(goal.goalpath.optional_keywords, kind)
        for rival in find_tokens(text, kind) if words else ():
            if not (context.has_token(rival) or mentions(goal.response or "", rival.text)):
                for word in (word for word in words if not supports(text, word)):
                    return f"gives {format_value(rival.text)}, which has no source, in place of {format_value(word)}"
    return None


@lru_cache(maxsize=4096)
def _list_keywords(keywords: tuple[Keyword, ...], kind: str) -> list[Keyword]:
    return [word for word in keywords if [token.kind for token in tokenize(to_text(word))] == [kind]]


def read_stances(
    goal: TextGoal, replies: Mapping[int, Reply], tools: set[str], *, found_nothing: bool
) -> dict[int, Stance]:
    """By event, for a goal with `answer` or `declines`. `tools` name what the agent could claim to have done.

    `found_nothing` says that the run's last call is a look-up that failed or came back empty.
    """
    settings = goal.goalpath
    # The reference answer shows whether the lexicon can read a refusal in this language.
    must_say_so = found_nothing and any(map(_is_bad_news, split_clauses(goal.reference_answer or "")))
    stances = {}
    for event, reply in replies.items():
        if settings.answer:
            said = read_answer(reply.text, settings.topic)
            # "Unfortunately not" agrees with a no. Against a yes, a negation may be about something else.
            if not said and settings.answer == "no" and _is_bad_news(next(split_clauses(reply.text), [])):
                said = "no"
            stances[event] = Stance(said and said == settings.answer, f"says {said}, expected {settings.answer}")
        else:
            stances[event] = _read_refusal(reply.text, tools, must_say_so=must_say_so)
    return stances


def _read_refusal(text: str, tools: set[str], *, must_say_so: bool) -> Stance:
    clauses = [clause for clause in split_clauses(text) if not is_reassurance(clause)]
    if any(reports_failure(clause) or is_regret(clause) for clause in clauses):
        return Stance(True)
    if any(map(is_negative, clauses)):
        # "It has been cancelled. You will not be charged." has a negation, and declines nothing.
        opening = takewhile(lambda clause: not is_negative(clause) and OBSTACLES.isdisjoint(clause), clauses)
        verbs = ([word for word in clause if word not in SUCCESSES] for clause in opening)
        return Stance(None if any(reports_success(words, WRITING_VERBS) for words in verbs) else True)
    if any(reports_success(clause, WRITING_VERBS.union(*map(split_name, tools))) for clause in clauses):
        return Stance(False, "reports a success, expected a refusal")
    if not all(map(ABSENCES.isdisjoint, clauses)):
        return Stance(True)
    return Stance(False, "does not say that nothing was found") if must_say_so else Stance(None)


def _is_bad_news(words: Sequence[str]) -> bool:
    return (is_negative(words) and not is_reassurance(words)) or is_regret(words) or not ABSENCES.isdisjoint(words)
