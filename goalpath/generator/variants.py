"""The cases of one story.

Each scenario is played twice, independently: once with everything said at once, and once with facts given only when
asked. A case made from either play must pass the other. So the two default variants verify each other.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple

from goalpath.generator.cases import make_case, score_play
from goalpath.generator.play import Play, play_scenario
from goalpath.generator.review import Outcome, review_play
from goalpath.generator.scenarios import Scenario, plan_scenario, plan_twists
from goalpath.generator.task import Refusal, Task, map_at_once
from goalpath.generator.world import World
from goalpath.schemas.case import Case
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.run import Run
from goalpath.tools.argument_kinds import is_prose
from goalpath.tools.runner import Runner

STYLES = ("complete", "when-asked")


class _Reviewed(NamedTuple):
    play: Play
    outcome: Outcome


@dataclass
class Variants:
    task: Task
    world: World
    borrow_runner: Callable[[], AbstractContextManager[Runner]]
    plays_overlap: bool
    """Each play has tools of its own, so two may run at once."""
    dropped: list[str] = field(default_factory=list)
    """Why each variant that was played gave no case."""

    def make(self) -> Iterator[tuple[Case, Run]]:
        """Verified cases that differ in their turns or goals. Each is paid for when it is taken."""
        seen: list[object] = []
        for case, play in self._list_verified():
            if (shape := _describe_trajectory(case, play)) in seen:
                self.dropped.append(f"{play.name}: It has the same turns and goals as another.")
            else:
                seen.append(shape)
                yield case, play.run

    def _list_verified(self) -> Iterator[tuple[Case, Play]]:
        """Raises a `Refusal` if the story as it is gives no case."""
        pair = self._play_twice(plan_scenario(self.task))
        yield from self._verify_each(pair)
        for scenario in plan_twists(self.task, pair[0].play.transcript):
            try:
                yield next(self._verify_each(self._play_twice(scenario)))
            except Refusal as refusal:
                self.dropped.append(f"{scenario.twist}: {refusal}")

    def _play_twice(self, scenario: Scenario) -> list[_Reviewed]:
        if self.plays_overlap:
            return map_at_once(lambda style: self._play_until_approved(scenario, style), STYLES)
        return [self._play_until_approved(scenario, style) for style in STYLES]

    def _play_until_approved(self, scenario: Scenario, style: str) -> _Reviewed:
        """The review's objection goes back for one repair."""
        advice: dict[str, str] = {}
        while True:
            with self.borrow_runner() as runner:
                play = play_scenario(self.task, scenario, style, runner, self.world, advice)
            is_first = style == STYLES[0] and not advice and not scenario.twist
            review = review_play(self.task, play, test_reviewer=is_first)
            if review.at_fault == "nobody":
                return _Reviewed(play, review.outcome)
            if review.at_fault == "story":
                raise Refusal(f"The story cannot be played: {review.objection:.400}")
            if advice:
                raise Refusal(f"The review still objects after a repair: {review.objection:.400}")
            advice = {review.at_fault: f"An earlier attempt went wrong. {review.objection}"}

    def _verify_each(self, pair: list[_Reviewed]) -> Iterator[tuple[Case, Play]]:
        """The case of each play that passes the other play. Raises a `Refusal` if neither does."""
        faults = []
        for (play, outcome), (other, _) in (pair, pair[::-1]):
            try:
                case = make_case(self.task, play, outcome)
                verdict = score_play(self.task, case, other)
                if verdict.verdict != "pass":
                    raise Refusal(f"The story is ambiguous: a second play differs. {' '.join(verdict.reasons):.600}")
            except Refusal as refusal:
                faults.append(str(refusal))
                if len(faults) == len(pair):
                    raise Refusal(faults[0]) from None
                self.dropped.append(f"{play.name}: {refusal}")
            else:
                yield case, play


def _describe_trajectory(case: Case, play: Play) -> object:
    """The tools that are called in each turn, and the calls that the case demands. Wording is no part of it."""
    turns: list[set[str]] = []
    for message in play.run.messages:
        if message["role"] == "user":
            turns.append(set())
        elif message["role"] == "tool":
            turns[-1].add(message["name"])
    goals = [goal for goal in case.goal_details if isinstance(goal, ToolGoal)]
    calls = [(g.tool_name, sorted((k, v) for k, v in (g.args or {}).items() if not is_prose((k,), v))) for g in goals]
    return turns[: 1 + len(case.user_prompts or ())], sorted(map(str, calls))
