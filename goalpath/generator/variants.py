"""The cases of one story.

Each scenario is played twice, independently: once with everything said at once, and once with facts given only when
asked. A case made from either play must pass the other. So the two default variants verify each other.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple

from goalpath.generator.cases import make_case, score_play
from goalpath.generator.critic import Ending, critique_play
from goalpath.generator.play import Play, play_scenario
from goalpath.generator.scenarios import Scenario, plan_scenario, plan_twists
from goalpath.generator.story_context import StoryContext, StoryRejected, map_concurrently
from goalpath.generator.tool_environment import ToolEnvironment
from goalpath.schemas.case import Case
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.run import Run
from goalpath.tools.argument_kinds import is_prose
from goalpath.tools.runner import Runner

STYLES = ("complete", "when-asked")


class _Reviewed(NamedTuple):
    play: Play
    outcome: Ending


@dataclass
class StoryCases:
    context: StoryContext
    environment: ToolEnvironment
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
        """Raises a `StoryRejected` if the story as it is gives no case."""
        pair = self._play_twice(plan_scenario(self.context))
        yield from self._verify_each(pair)
        for scenario in plan_twists(self.context, pair[0].play.transcript):
            try:
                yield next(self._verify_each(self._play_twice(scenario)))
            except StoryRejected as refusal:
                self.dropped.append(f"{scenario.twist}: {refusal}")

    def _play_twice(self, scenario: Scenario) -> list[_Reviewed]:
        if self.plays_overlap:
            return map_concurrently(lambda style: self._play_until_approved(scenario, style), STYLES)
        return [self._play_until_approved(scenario, style) for style in STYLES]

    def _play_until_approved(self, scenario: Scenario, style: str) -> _Reviewed:
        """The review's objection goes back for one repair."""
        advice: dict[str, str] = {}
        while True:
            with self.borrow_runner() as runner:
                play = play_scenario(self.context, scenario, style, runner, self.environment, advice)
            is_first = style == STYLES[0] and not advice and not scenario.twist
            critique = critique_play(self.context, play, test_critic=is_first)
            if critique.at_fault == "nobody":
                return _Reviewed(play, critique.outcome)
            if critique.at_fault == "story":
                raise StoryRejected(f"The story cannot be played: {critique.objection:.400}")
            if advice:
                raise StoryRejected(f"The review still objects after a repair: {critique.objection:.400}")
            advice = {critique.at_fault: f"An earlier attempt went wrong. {critique.objection}"}

    def _verify_each(self, pair: list[_Reviewed]) -> Iterator[tuple[Case, Play]]:
        """The case of each play that passes the other play. Raises a `StoryRejected` if neither does."""
        faults = []
        for (play, outcome), (other, _) in (pair, pair[::-1]):
            try:
                case = make_case(self.context, play, outcome)
                verdict = score_play(self.context, case, other)
                if verdict.verdict != "pass":
                    raise StoryRejected(
                        f"The story is ambiguous: a second play differs. {' '.join(verdict.reasons):.600}"
                    )
            except StoryRejected as refusal:
                faults.append(str(refusal))
                if len(faults) == len(pair):
                    raise StoryRejected(faults[0]) from None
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
