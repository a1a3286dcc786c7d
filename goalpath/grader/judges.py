"""A model as a judge, of a table's rows and of trajectories."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from goalpath.evaluator.judge import Judge, Opinion
from goalpath.files.disk import StrPath
from goalpath.files.reference import ReferenceRow, RowValues
from goalpath.grader.examples import DEFAULT_EXAMPLES, ExampleIndex, SimilarRows, load_examples
from goalpath.llm.client import cached_model
from goalpath.llm.embeddings import Progress, ignore_progress
from goalpath.llm.model import Model
from goalpath.llm.prompts import DATA_ONLY, TEXT_SCHEMA, build_prompt, enum_schema, object_schema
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
    f"You are a judge. {{instructions}}\n\n{DATA_ONLY} "
    'Reply in JSON with a "reason" of one short sentence and a "verdict", "pass" or "fail".'
)
_ABOUT_EXAMPLES = (
    "`examples` are other, similar rows. Their `expected` is the correct output, or the correct verdict on their "
    "`output`. Learn the standard from them, and judge only `row`."
)
_REPLY = object_schema(reason=TEXT_SCHEMA, verdict=enum_schema("pass", "fail"))


@dataclass(frozen=True)
class ModelJudge:
    model: Model
    examples: ExampleIndex | None = None

    def examples_for(self, values: RowValues, own: Collection[ReferenceRow] = ()) -> SimilarRows:
        return self.examples.find_similar(values, own) if self.examples else SimilarRows()

    def decide(self, instructions: str, row: RowValues, examples: Sequence[RowValues] = ()) -> Opinion:
        """The verdict is the reply's field of that name, never a word in its prose. Raises `ModelError`."""
        data: dict[str, Any] = dict(row)
        if examples:
            instructions += f"\n\n{_ABOUT_EXAMPLES}"
            # The most similar example stands last, next to the row.
            shown = [{k: v for k, v in example.items() if k != "id" and v != ""} for example in examples[::-1]]
            data = {"examples": shown, "row": data}
        reply = self.model.ask(build_prompt(_FRAME.format(instructions=instructions), data), _REPLY, max_tokens=200)
        return Opinion(reply["verdict"] == "pass", reply["reason"].strip() or "The judge gave no reason.")

    def agrees(self, question: str, response: str, reply: str) -> Opinion:
        row = {"input": question, "expected": response, "output": reply}
        shown = self.examples_for(row)
        return Opinion(*self.decide(SAME_MEANING, row, [r.values for r in shown.rows])[:2], self._note(shown))

    def upholds(self, assertion: Assertion, messages: Sequence[Message]) -> Opinion:
        question, reply = "\n".join(_said_by("user", messages)), "".join(_said_by("assistant", messages)[-1:])
        row: RowValues = {"conversation": [_turn(message) for message in messages]}
        if assertion.scope == "response":
            row = {"input": question, "response": reply}
        shown = self.examples_for({"input": question, "output": reply})
        instructions = f"{_ASSERTIONS[assertion.kind].format(subject=assertion.scope)}\n\n{assertion.check}"
        return Opinion(*self.decide(instructions, row, [r.values for r in shown.rows])[:2], self._note(shown))

    def _note(self, shown: SimilarRows) -> str | None:
        if not (self.examples and shown.rows):
            return shown.error
        numbers = ", ".join(str(row.number) for row in shown.rows)
        return f"The judge was shown these rows of {self.examples.reference.path.name}: {numbers}."


def judge_for(
    model: str,
    *,
    api_base: str | None = None,
    reference: StrPath | None = None,
    mapping: Mapping[str, str] | None = None,
    examples: int = DEFAULT_EXAMPLES,
    embedder: str | None = None,
    embedder_api_base: str | None = None,
    progress: Progress = ignore_progress,
) -> Judge:
    """The judge with this litellm name. With a `reference`, it is shown that many of its rows as `examples`."""
    index = None
    if reference:
        index = load_examples(
            reference,
            mapping=mapping,
            count=examples,
            embedder=embedder,
            embedder_api_base=embedder_api_base,
            judge=model,
            api_base=api_base,
            progress=progress,
        )
    return ModelJudge(cached_model(model, api_base), index)


def _said_by(role: str, messages: Sequence[Message]) -> list[str]:
    return [text for m in messages if m["role"] == role and not m.get("internal") and (text := m["content"])]


def _turn(message: Message) -> dict[str, Any]:
    turn = {key: value for key, value in message.items() if value and key not in ("tool_call_id", "response_time")}
    if "tool_calls" in turn:
        turn["tool_calls"] = [call["function"] for call in message["tool_calls"]]
    return turn
