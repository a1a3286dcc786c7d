"""Planning: the model calls the tools as an agent would, then reviews its work."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from goalpath.distill.relative_dates import has_relative_date
from goalpath.evaluator.bindings import WEEKDAYS
from goalpath.generator.bench import Bench, CallFailed, without_repeats
from goalpath.generator.grounding import Grounds
from goalpath.generator.plan import STRONGER, Plan, Refusal, Step, call_text
from goalpath.llm.model import Model, UnusableReplyError
from goalpath.llm.prompts import object_schema
from goalpath.schemas.errors import did_you_mean
from goalpath.schemas.run import Message, ToolCall
from goalpath.text.keywords import contains_value, mentions
from goalpath.text.values import as_number, parse
from goalpath.tools.effects import known_effect

MAX_TURNS = 40
MAX_REPAIRS = 4
"""Turns in which something had to be sent back."""
LONGEST_RESULT = 8000
CANNOT = "CANNOT:"

_TASK = (
    "Serve the user's story with the tools. The user cannot be asked anything. Take each value from the story or from "
    "a result: look ids up, and never invent or assume one. Change nothing that the story does not ask for. End with "
    f"the answer to the user. If the tools cannot do all of it, or a needed fact is missing, reply {CANNOT} and why."
)
_REVIEW = """Review these calls, which are to become the ground truth for the story.
fault: what is wrong, if the calls leave part of the story undone, misread or ignore a fact that it gives, or change \
something that it does not ask for. Empty if nothing is.
needed: the numbers of the calls that the task needs, without abandoned look-ups.
keywords: the few values, copied from the results, that any right answer must state. None without a question."""


def make_plan(grounds: Grounds, bench: Bench, model: Model) -> Plan:
    try:
        return _Attempt(grounds, bench, model).plan()
    except UnusableReplyError as error:
        raise Refusal(str(error)) from None


@dataclass
class _Attempt:
    grounds: Grounds
    bench: Bench
    model: Model
    steps: list[Step] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def plan(self) -> Plan:
        story, today = self.grounds.story, self.grounds.today
        messages: list[Message] = [
            {"role": "system", "content": f"{_TASK} Today is {today:%A}, {today}." if self._is_dated else _TASK},
            {"role": "user", "content": story},
        ]
        repairs = 0
        for _ in range(MAX_TURNS):
            reply = self.model.chat(messages, list(self.bench.tools.values()))
            if not reply.get("tool_calls"):
                return self._reviewed((reply["content"] or "").strip())
            known, faults = [*self.steps], len(self.faults)
            messages.append(reply)
            for sent in reply["tool_calls"]:
                messages.append({"role": "tool", "tool_call_id": sent["id"], "content": self._result(sent, known)})
            repairs += len(self.faults) > faults
            if repairs > MAX_REPAIRS:
                raise Refusal(
                    f"The model's calls were still wrong after {MAX_REPAIRS} repairs: {self.faults[-1]}. {STRONGER}"
                )
        raise Refusal(f"The model had not finished after {MAX_TURNS} turns. Split the story.")

    @property
    def _is_dated(self) -> bool:
        """Other prompts leave the date out, so that their cached replies last beyond midnight."""
        return has_relative_date([self.grounds.story]) or any(day in self.grounds.story.lower() for day in WEEKDAYS)

    def _result(self, sent: ToolCall, known: Sequence[Step]) -> str:
        try:
            self.steps.append(self._step(sent, known))
        except CallFailed as error:
            self.faults.append(str(error))
            return f"Error: {error}. Correct the call, or reply {CANNOT} and why."
        return self.steps[-1].result[:LONGEST_RESULT]

    def _step(self, sent: ToolCall, known: Sequence[Step]) -> Step:
        name, arguments = sent["function"]["name"], parse(sent["function"]["arguments"])
        if not (tool := self.bench.tools.get(name)):
            raise CallFailed(f"there is no tool named {name!r}{did_you_mean(name, self.bench.tools).rstrip('?')}")
        if not isinstance(arguments, dict):
            raise CallFailed(f"the arguments of {name} are not a JSON object")
        if faults := self.grounds.faults(tool, arguments, known):
            raise CallFailed(f"{name} was not run, since {' and '.join(faults)}")
        for step in reversed(self.steps):
            if str(step) == call_text(name, arguments):
                raise CallFailed(f"{step} was made already")
            if known_effect(tool) == "read" and known_effect(self.bench.tools[step.tool]) != "read":
                break
        return self.bench.call(tool, arguments)

    def _reviewed(self, answer: str) -> Plan:
        if CANNOT in answer:
            raise Refusal(
                f"The model finds that the story cannot be served: {answer.partition(CANNOT)[2].strip()[:300]}"
            )
        if not (self.steps and answer):
            raise Refusal(f"The model ended without {'an answer' if self.steps else 'a successful call'}. {STRONGER}")
        steps = without_repeats(self.steps, self.bench)
        listed = "\n".join(f"{n}. {step} -> {step.result[:LONGEST_RESULT]}" for n, step in enumerate(steps, 1))
        tools = json.dumps({name: tool.description for name, tool in self.bench.tools.items()}, ensure_ascii=False)
        shown = f"Tools: {tools}\nStory: {self.grounds.story}\nCalls:\n{listed}\nAnswer: {answer}"
        schema = {
            "fault": {"type": "string"},
            "needed": {"type": "array", "items": {"type": "integer"}},
            "keywords": {"type": "array", "items": {"type": "string"}},
        }
        messages: list[Message] = [{"role": "system", "content": _REVIEW}, {"role": "user", "content": shown}]
        review = self.model.ask(messages, object_schema(**schema))
        if review["fault"].strip(" .").lower() not in ("", "none"):
            raise Refusal(f"The model's review finds a fault: {review['fault'][:300]}")
        needed = [step for number, step in enumerate(steps, 1) if number in review["needed"]]
        for step in steps:
            if step not in needed and known_effect(self.bench.tools[step.tool]) == "write":
                raise Refusal(f"{step} changes something that the story does not ask for.")
        real = [step.value for step in needed if not step.simulated]
        keywords = [word for word in review["keywords"] if contains_value(real, word) and mentions(answer, word)]
        # A number may be a count or a sum, which is right but cannot be demanded.
        invented = [
            w for w in review["keywords"] if not contains_value([self.grounds.story, real], w) and as_number(w) is None
        ]
        if invented and real and not keywords:
            raise Refusal(f"The answer states {invented[0]!r}, which appears in no result.")
        return Plan(tuple(needed), answer, tuple(dict.fromkeys(keywords)))
