"""What a case may hold, but seldom should."""

from collections.abc import Iterator

from goalpath.evaluator.scoring import score_run
from goalpath.schemas.case import Case
from goalpath.schemas.goal import TextGoal, ToolGoal
from goalpath.schemas.run import Run
from goalpath.text.dates import Day, find_dates
from goalpath.text.folding import fold
from goalpath.text.keywords import mentions
from goalpath.text.values import dotted, leaves, shown

HELLO_PASSES = 'An agent that only says "Hello" passes this case. Give it a tool goal or keywords.'


def warnings_for(case: Case) -> list[str]:
    return [
        *([HELLO_PASSES] if passes_on_hello(case) else []),
        *_keywords_not_in_response(case),
        *_mistyped_dates(case),
    ]


def passes_on_hello(case: Case) -> bool:
    hello = Run(messages=[{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello"}])
    return score_run(case, hello).verdict == "pass"


def _keywords_not_in_response(case: Case) -> Iterator[str]:
    for goal in case.named_goals:
        if isinstance(goal, TextGoal) and goal.response:
            for keyword in goal.keywords:
                if not mentions(goal.response, keyword):
                    yield f"goal {goal.name!r} has the keyword {shown(keyword)}, which its own response lacks."


def _mistyped_dates(case: Case) -> Iterator[str]:
    """An argument's date that is not in the story, beside a date of the story that is nearly it and in no argument."""
    story = fold(f"{case.story}\n{case.starting_sentence or ''}")
    told = {day: story[span.start : span.end] for span in find_dates(story) for day in span.readings if day.day}
    used = [
        (f"goal {goal.name!r} has {dotted(path)} = {shown(leaf)}", span.readings[0])
        for goal in case.named_goals
        if isinstance(goal, ToolGoal)
        for path, leaf in leaves(goal.args or {})
        if isinstance(leaf, str) and (goal.arg_matching or {}).get(str(path[0])) != "ignore"
        for span in find_dates(fold(leaf))
    ]
    unused = [day for day in told if all(_parts_apart(day, other) for _, other in used)]
    for place, day in used:
        near = [other for other in unused if _parts_apart(other, day) == 1]
        if near and all(_parts_apart(other, day) for other in told):
            yield f"{place}, but the story says {shown(told[near[0]])}."


def _parts_apart(first: Day, second: Day) -> int:
    return sum(ours != theirs for ours, theirs in zip(first, second, strict=True) if ours and theirs)
