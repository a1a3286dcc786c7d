"""The judge, which checks what keywords cannot: the meaning of a reply, and `assert_llm` goals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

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


class Opinion(NamedTuple):
    """A judge's answer to one question."""

    passed: bool
    reason: str
    note: str | None = None
    """How the opinion was reached, if the verdict should record it."""


@runtime_checkable
class Judge(Protocol):
    """Checks the meaning of a run. A judge that cannot answer raises `ModelError`, which gives the verdict `error`."""

    def check_reply(self, question: str, expected: str, reply: str) -> Opinion:
        """Whether `reply`, the agent's answer to the user's `question`, says the same as `expected`."""

    def check_assertion(self, assertion: Assertion, messages: Sequence[Message]) -> Opinion:
        """Whether an `assert_llm` goal is true of a conversation."""


class SelectedExamples(NamedTuple):
    """Rows of a reference table that show a judge the standard to apply."""

    rows: Sequence[Mapping[str, Any]] = ()
    """The most similar first."""
    note: str | None = None
    """Which rows these are, or why there are none."""


class ExampleSource(Protocol):
    def select(self, row: Mapping[str, Any], /) -> SelectedExamples:
        """The examples that are most like `row`, which has an `input`, an `output` and perhaps `expected`."""


@dataclass(frozen=True)
class ModelJudge:
    """A `Judge` that asks a language model."""

    model: Model
    examples: ExampleSource | None = None

    def check_reply(self, question: str, expected: str, reply: str) -> Opinion:
        row = {"input": question, "expected": expected, "output": reply}
        return self._decide_with_examples(SAME_MEANING, row, similar_to=row)

    def check_assertion(self, assertion: Assertion, messages: Sequence[Message]) -> Opinion:
        question, reply = "\n".join(_texts_of("user", messages)), "".join(_texts_of("assistant", messages)[-1:])
        row: dict[str, Any] = {"conversation": [_simplify_message(message) for message in messages]}
        if assertion.scope == "response":
            row = {"input": question, "response": reply}
        instructions = f"{_ASSERTIONS[assertion.kind].format(subject=assertion.scope)}\n\n{assertion.check}"
        return self._decide_with_examples(instructions, row, similar_to={"input": question, "output": reply})

    def decide(self, instructions: str, row: Mapping[str, Any], examples: Sequence[Mapping[str, Any]] = ()) -> Opinion:
        """Ask for a verdict on `row`. It is read from a field of the reply, never from prose. Raises `ModelError`."""
        data = dict(row)
        if examples:
            instructions += f"\n\n{_ABOUT_EXAMPLES}"
            # The most similar example comes last, next to the row.
            shown = [{k: v for k, v in example.items() if k != "id" and v != ""} for example in reversed(examples)]
            data = {"examples": shown, "row": data}
        reply = self.model.ask(build_prompt(_FRAME.format(instructions=instructions), data), _REPLY, max_tokens=200)
        return Opinion(reply["verdict"] == "pass", reply["reason"].strip() or "The judge gave no reason.")

    def _decide_with_examples(self, instructions: str, row: dict[str, Any], similar_to: dict[str, Any]) -> Opinion:
        examples = self.examples.select(similar_to) if self.examples else SelectedExamples()
        return self.decide(instructions, row, examples.rows)._replace(note=examples.note)


def _texts_of(role: str, messages: Sequence[Message]) -> list[str]:
    return [text for m in messages if m["role"] == role and not m.get("internal") and (text := m["content"])]


def _simplify_message(message: Message) -> dict[str, Any]:
    turn = {key: value for key, value in message.items() if value and key not in ("tool_call_id", "response_time")}
    if "tool_calls" in turn:
        turn["tool_calls"] = [call["function"] for call in message["tool_calls"]]
    return turn
