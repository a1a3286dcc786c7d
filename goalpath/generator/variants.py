"""The cases of one story."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from goalpath.files.stories import Story
from goalpath.generator.bench import Bench
from goalpath.generator.cases import CaseMaker
from goalpath.generator.grounding import Grounds
from goalpath.generator.openings import Opening, Openings
from goalpath.generator.plan import Plan, Refusal, Step
from goalpath.generator.planner import make_plan
from goalpath.generator.verification import verify
from goalpath.llm.model import Model
from goalpath.schemas.case import Case
from goalpath.schemas.run import Run
from goalpath.text.keywords import contains_value
from goalpath.tools.effects import known_effect
from goalpath.tools.toolbox import Toolbox

ROUTE_VARIANT = 5
"""Another route is looked for from this variant on, or sooner if the styles run out."""


@dataclass
class Variants:
    story: Story
    toolbox: Toolbox
    model: Model
    writes_last: bool
    """Writes may reach a server, where they cannot be taken back."""
    today: date = field(default_factory=date.today)

    def __post_init__(self) -> None:
        self._grounds = Grounds(self.story.text, self.today)

    def made(self, names: Sequence[str]) -> Iterator[tuple[Case, Run]]:
        """A case for each name, or as many as differ. Raises a `Refusal` if there is not even one."""
        maker = CaseMaker(self.story, self.toolbox.tools, self.model.name, self.today)
        left = list(names)
        for plan, opening in self._ways(self._plan()):
            try:
                yield maker.verified(left[0], plan, opening)
            except Refusal:
                if len(left) == len(names):
                    raise
                continue
            if not (left := left[1:]):
                return

    def _ways(self, plan: Plan) -> Iterator[tuple[Plan, Opening]]:
        routes = self._other_routes(plan)
        openings = Openings(self._grounds, plan, self.model, self._acts_unasked(plan))
        for number, opening in enumerate(openings, 1):
            is_routes_turn = number >= ROUTE_VARIANT or opening.style == "vague"
            if is_routes_turn and (route := next(routes, None)):
                yield route, opening._replace(style="route")
            else:
                yield plan, opening

    def _acts_unasked(self, plan: Plan) -> bool:
        """Whether a write comes before any required argument that only the user knows."""
        tools = {tool.name: tool for tool in self.toolbox.tools}
        for step in plan.steps:
            tool = tools[step.tool]
            required = [step.arguments.get(key) for key in tool.parameters.get("required", ())]
            if any(contains_value(required, fact.text) for fact in self._grounds.facts if fact.is_firm):
                return False
            if known_effect(tool) != "read":
                return True
        return False

    def _plan(self, without: Collection[str] = ()) -> Plan:
        bench = Bench(self.toolbox, without=without)
        plan = make_plan(self._grounds, bench, self.model)
        verify(plan, self._grounds, bench)
        return plan

    def _other_routes(self, plan: Plan) -> Iterator[Plan]:
        """Plans that do without one of the reads, and yet make the same writes and find the same answer."""
        if (self.writes_last and self._writes(plan.steps)) or not (plan.keywords or self._writes(plan.steps)):
            return
        reads = [tool.name for tool in self.toolbox.tools if known_effect(tool) == "read"]
        for name in [name for name in dict.fromkeys(step.tool for step in plan.steps) if name in reads][:3]:
            try:
                other = self._plan(without=[name])
            except Refusal:
                continue
            if self._writes(other.steps) == self._writes(plan.steps) and {*other.keywords} == {*plan.keywords}:
                yield other
                return

    def _writes(self, steps: Sequence[Step]) -> set[str]:
        names = {tool.name for tool in self.toolbox.tools if known_effect(tool) != "read"}
        return {str(step) for step in steps if step.tool in names}
