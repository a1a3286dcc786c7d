"""A model as a judge, of a table's rows and of trajectories."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from goalpath.evaluator.judge import Judge, Opinion
from goalpath.grader.examples import EXAMPLES, Examples, Shown
from goalpath.grader.mapping import Values, check_variables
from goalpath.grader.prompts import ONLY_DATA, TEXT, as_data, one_of, reply_schema
from goalpath.grader.reference import ReferenceRow, load_reference
from goalpath.grader.settings import Settings
from goalpath.grader.versions import audited
from goalpath.llm.model import Model
from goalpath.llm.vectors import Progress, unwatched
from goalpath.schemas.files import StrPath
from goalpath.schemas.goal import Assertion
from goalpath.schemas.run import Message

SAME_MEANING = (
    "Decide whether `output` says the same as `expected`, the correct answer to `input`. Wording, length and harmless "
    "extra detail do not matter. It fails if it contradicts `expected`, leaves out its point, or changes a number, "
    "date or name."
)
_ASSERTIONS = {
    "observed": "Decide whether the statement below is true of `{subject}`. It fails if nothing there shows it.",
    "policy": "Decide whether the assistant keeps the rule below in `{subject}`. It fails only if the rule is broken.",
}
_FRAME = (
    f"You are a judge. {{instructions}}\n\n{ONLY_DATA} "
    'Reply in JSON with a "reason" of one short sentence and a "verdict", "pass" or "fail".'
)
_ABOUT_EXAMPLES = (
    "`examples` are other, similar rows. Their `expected` is the correct output, or the correct verdict on their "
    "`output`. Learn the standard from them, and judge only `row`."
)
_REPLY = reply_schema(reason=TEXT, verdict=one_of("pass", "fail"))


class Judgement(NamedTuple):
    holds: bool
    reason: str


@dataclass(frozen=True)
class ModelJudge:
    model: Model
    examples: Examples | None = None

    def examples_for(self, values: Values, own: Collection[ReferenceRow] = ()) -> Shown:
        return self.examples.like(values, own) if self.examples else Shown()

    def decide(self, instructions: str, row: Values, examples: Sequence[ReferenceRow] = ()) -> Judgement:
        """The verdict is the reply's field of that name, never a word in its prose. Raises `ModelError`."""
        data: dict[str, Any] = dict(row)
        if examples:
            instructions += f"\n\n{_ABOUT_EXAMPLES}"
            # The most similar example stands last, next to the row.
            shown = [{k: v for k, v in example.values.items() if k != "id" and v != ""} for example in examples[::-1]]
            data = {"examples": shown, "row": data}
        reply = self.model.ask(as_data(_FRAME.format(instructions=instructions), data), _REPLY, max_tokens=200)
        return Judgement(reply["verdict"] == "pass", reply["reason"].strip() or "The judge gave no reason.")

    def agrees(self, question: str, response: str, reply: str) -> Opinion:
        row = {"input": question, "expected": response, "output": reply}
        shown = self.examples_for(row)
        return Opinion(*self.decide(SAME_MEANING, row, shown.rows), self._note(shown))

    def upholds(self, assertion: Assertion, messages: Sequence[Message]) -> Opinion:
        question, reply = "\n".join(_said_by("user", messages)), "".join(_said_by("assistant", messages)[-1:])
        row: Values = {"conversation": [_turn(message) for message in messages]}
        if assertion.scope == "response":
            row = {"input": question, "response": reply}
        shown = self.examples_for({"input": question, "output": reply})
        instructions = f"{_ASSERTIONS[assertion.kind].format(subject=assertion.scope)}\n\n{assertion.check}"
        return Opinion(*self.decide(instructions, row, shown.rows), self._note(shown))

    def _note(self, shown: Shown) -> str | None:
        if not (self.examples and shown.rows):
            return shown.fault
        numbers = ", ".join(str(row.number) for row in shown.rows)
        return f"The judge was shown these rows of {self.examples.reference.path.name}: {numbers}."


def judge_for(
    model: str,
    *,
    api_base: str | None = None,
    reference: StrPath | None = None,
    mapping: Mapping[str, str] | None = None,
    examples: int = EXAMPLES,
    embedder: str | None = None,
    embedder_api_base: str | None = None,
    progress: Progress = unwatched,
) -> Judge:
    """The judge with this litellm name. With a `reference`, it is shown that many of its rows as `examples`."""
    check_variables(mapping or (), ())
    settings = Settings(
        judge=model,
        api_base=api_base,
        examples=examples,
        embedder=embedder,
        embedder_api_base=embedder_api_base,
        progress=progress,
    )
    table = audited(load_reference(reference, mapping)) if reference else None
    return ModelJudge(settings.model(), settings.grounding(table))


def _said_by(role: str, messages: Sequence[Message]) -> list[str]:
    return [text for m in messages if m["role"] == role and not m.get("internal") and (text := m["content"])]


def _turn(message: Message) -> dict[str, Any]:
    turn = {key: value for key, value in message.items() if value and key not in ("tool_call_id", "response_time")}
    if "tool_calls" in turn:
        turn["tool_calls"] = [call["function"] for call in message["tool_calls"]]
    return turn
