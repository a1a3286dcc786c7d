"""From a plan and an opening to a case that passes its own run and fails that run's mutants."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from goalpath.distill.case import distill
from goalpath.distill.relative_dates import has_relative_date, split_date
from goalpath.evaluator.run_scorer import score_run
from goalpath.files.cases import dump_case, parse_case
from goalpath.files.stories import Story
from goalpath.generator.facts import facts_of
from goalpath.generator.mutants import messages_of, mutants_of
from goalpath.generator.openings import Opening
from goalpath.generator.plan import Plan, Refusal, Step
from goalpath.generator.requests import clauses_of
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Message, Run
from goalpath.schemas.tool import Tool
from goalpath.text.keywords import contains_value
from goalpath.text.values import leaves
from goalpath.tools.effects import known_effect

ASKING_BACK = "Certainly. Could you give me the details?"


def _is_dated(value: Any) -> bool:
    return bool(split_date(value) or re.fullmatch(r"(?:19|20)\d\d(?:-\d\d)?", str(value)))


@dataclass(frozen=True)
class CaseMaker:
    story: Story
    tools: Sequence[Tool]
    model: str
    today: date

    def verified(self, name: str, plan: Plan, opening: Opening) -> tuple[Case, Run]:
        if self._depends_on_the_day(plan):
            plan = replace(plan, keywords=())
        run = self._run(name, opening, [*plan.steps, plan.answer])
        tools = [tool.model_copy(update={"effect": self._effect(tool, plan)}) for tool in self.tools]
        try:
            distilled = distill(run, tools, kind="generated", agent=self.story.agent, keywords=plan.keywords)
        except InputError as error:
            raise Refusal(str(error).removeprefix(f"{name}: ")) from None
        case = parse_case(self._completed(dump_case(distilled), plan, opening), name, name)
        if (verdict := score_run(case, run)).verdict != "pass":
            raise Refusal(f"The case would not pass its own run. {' '.join(verdict.reasons)}")
        for change, steps in mutants_of(plan, case, {tool.name for tool in tools if tool.effect == "write"}):
            if score_run(case, self._run(name, opening, steps)).verdict != "fail":
                raise Refusal(f"The case would pass a run {change}.")
        return case, run

    def _depends_on_the_day(self, plan: Plan) -> bool:
        """What the tools say about "tomorrow" will be different tomorrow. "I moved last month" changes no answer.

        The usage "this month", from a tool that takes no date, is as steady as any other result.
        """
        clauses = clauses_of(self.story.text)
        facts = facts_of(self.story.text, clauses, self.today)
        days = [str(fact.value) for fact in facts if fact.kind == "date" and has_relative_date([fact.text])]
        is_used = any(contains_value([step.arguments, step.value], day) for step in plan.steps for day in days)
        requests = [clause.text for clause in clauses if clause.is_request]
        values = [*(leaf for step in plan.steps for _, leaf in leaves(step.arguments)), *plan.keywords]
        return is_used or (has_relative_date(requests) and any(_is_dated(value) for value in values))

    def _effect(self, tool: Tool, plan: Plan) -> str | None:
        """A tool of unknown effect that was called for no answer of its own was called for its effect."""
        own = [step for step in plan.steps if step.tool == tool.name]
        for_effect = (
            own and own[-1] is plan.steps[-1] and not any(contains_value(own[-1].value, k) for k in plan.keywords)
        )
        return known_effect(tool) or ("write" if for_effect else None)

    def _run(self, name: str, opening: Opening, steps: Sequence[Step | str]) -> Run:
        messages: list[Message] = [{"role": "user", "content": opening.line}]
        if opening.details:
            messages += [*messages_of([ASKING_BACK]), {"role": "user", "content": opening.details}]
        return Run(id=name, case=name, started_at=self.today.isoformat(), messages=[*messages, *messages_of(steps)])

    def _completed(self, data: dict[str, Any], plan: Plan, opening: Opening) -> dict[str, Any]:
        origin = data["goalpath"]["origin"]
        origin["model"] = self.model
        if simulated := [step for step in plan.steps if step.simulated]:
            names = ", ".join(dict.fromkeys(step.tool for step in simulated))
            origin["unverified"] = True
            origin["notes"] = [*origin.get("notes", ()), f"Not run, so the result is simulated: {names}."]
            made_up = [step.value for step in simulated]
            for goal in data["goal_details"][: len(plan.steps)]:
                for key, value in goal["args"].items():
                    if any(
                        contains_value(made_up, leaf)
                        for _, leaf in leaves(value)
                        if not contains_value(self.story.text, leaf)
                    ):
                        goal.setdefault("arg_matching", {})[key] = "ignore"
                        goal.get("goalpath", {}).get("matchers", {}).pop(key, None)
                goal.get("goalpath", {}).pop("result_contains", None)
        return data | {"story": self.story.text, "tags": [*self.story.tags, f"variant:{opening.style}"]}
