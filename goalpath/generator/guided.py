"""Planning led by code, for a model that cannot be left to plan or to judge."""

import re
from dataclasses import replace
from datetime import date
from itertools import pairwise

from goalpath.generator.answers import answer_for
from goalpath.generator.background import check_background
from goalpath.generator.bench import Bench, CallFailed, without_repeats
from goalpath.generator.chains import Search
from goalpath.generator.choice import Choice, Motive
from goalpath.generator.facts import Fact, facts_of
from goalpath.generator.options import Chain
from goalpath.generator.plan import STRONGER, Plan, Refusal, Step, call_text
from goalpath.generator.questions import Questions
from goalpath.generator.receipts import answer_in_receipt, check_follow_up
from goalpath.generator.requests import Clause, clauses_of
from goalpath.generator.vocabulary import content_words

_ALSO = re.compile(r"\b(?:also|then|too|as well)\b", re.IGNORECASE)


def guided_plan(story: str, bench: Bench, questions: Questions, today: date) -> Plan:
    clauses = clauses_of(story)
    facts = facts_of(story, clauses, today)
    requests = [clause for clause in clauses if clause.is_request and _names_its_wish(clause)]
    for before, clause in zip([None, *clauses], clauses, strict=False):
        # In "I did not note the time, so could you remind me?", the request hides in the statement.
        leans_back = clause.says("remind", "check") and clause.text.endswith("?") and before not in requests
        is_open = leans_back or clause.says("what", "when", "where", "which", "who")
        if clause.is_request and clause not in requests and is_open:
            raise Refusal(f"{clause.text!r} does not name what it asks for. {STRONGER}")
    reasons = [first for first, second in pairwise(requests) if first.gives_the_reason_for(second)]
    requests = [request for request in requests if request not in reasons]
    if not requests:
        raise Refusal("The story asks for nothing. Say what the user wants.")
    steps: list[Step] = []
    used: list[Fact] = []
    motives: dict[str, Motive] = {}
    answers: list[tuple[str, list[str]]] = []
    write: Chain | None = None
    for number, request in enumerate(requests):
        later = requests[number + 1 :]
        known = [fact for fact in facts if not any(clause.has(fact.start) for clause in later)]
        if write and (answer := answer_in_receipt(write, request, known)):
            answers.append(answer)
            if not later:
                check_background(clauses, facts, used, bench)
            continue
        context = " ".join(_sentence(clause) for clause in clauses if clause is request or clause not in requests)
        choice = Choice(Search(bench, story, request, known, [*steps]), questions, [*used], context)
        readings = choice.readings(may_be_a_motive=bool(later) and request.may_be_a_motive and not _ALSO.search(story))
        if isinstance(readings, Motive):
            motives[request.text] = readings
            continue
        if write:
            check_follow_up(write, request, readings)
        used += [fact for reading in readings for fact in reading.used]
        if not later:
            check_background(clauses, facts, used, bench)
        for reading in readings:
            chain = reading.chain
            try:
                written = _written(chain, bench, steps)
            except CallFailed as error:
                raise Refusal(f"{error}. Correct the story or the tool.") from None
            steps += [*chain.steps, *written]
            write = replace(chain, made=tuple(written)) if written else None
            answers.append(answer_for(reading, request))
    for motive in motives.values():
        if motive.write and all(step.tool != motive.write for step in steps):
            raise motive.otherwise
    keywords = tuple(dict.fromkeys(keyword for _, stated in answers for keyword in stated))
    return Plan(without_repeats(steps, bench), " ".join(sentence for sentence, _ in answers), keywords, tuple(motives))


def _names_its_wish(request: Clause) -> bool:
    return bool(content_words(request.text)) or (request.says("where") and request.points_back)


def _written(chain: Chain, bench: Bench, earlier: list[Step]) -> list[Step]:
    """A story may ask for one thing twice: "I want to travel on IC5 and need a ticket"."""
    done = set(map(str, earlier))
    calls = [] if chain.made else chain.calls
    return [bench.call(chain.tool, call) for call in calls if call_text(chain.tool.name, call) not in done]


def _sentence(clause: Clause) -> str:
    return clause.text if clause.text.endswith("?") else f"{clause.text}."
