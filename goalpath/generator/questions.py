"""The small questions that even a weak model can answer. Prompts are short and start alike, for servers' caches."""

import json
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from goalpath.generator.effects import effect_of
from goalpath.generator.plan import Refusal
from goalpath.generator.slots import Slot
from goalpath.llm.model import Model
from goalpath.llm.replies import UnusableReplyError
from goalpath.schemas.run import Message
from goalpath.schemas.tool import Tool

MAX_QUESTIONS = 12
"""For one story. With the retries of one unusable reply and the trial, that is under 20 requests."""
NO_TOOL = "none"
_NAME = {"type": "string", "pattern": "^[A-Za-z0-9_.-]*$"}


class Lesson(NamedTuple):
    task: str
    examples: list[tuple[str, str]]
    """Questions with their answers. Some names are made up, to show that this is allowed."""


_FUNCTIONS = Lesson(
    "Name the function that does what the user wants. If no listed function does exactly that, make up a new name.",
    [
        (
            "Functions:\nfind_owner: Find a boat owner by email.\n"
            "list_moorings: List an owner's moorings, with berth and fee.\n"
            "book_crane: Book the crane for a day.\nend_mooring: End a mooring.\n"
            "User: I sold my boat, so I'm giving up my spot.",
            "end_mooring",
        ),
        ("User: Move my crane booking to Friday.", "reschedule_crane"),
        ("User: What do I pay for my spot?", "list_moorings"),
        ("User: I'd like to pay my mooring fee.", "pay_fee"),
        ("User: How deep is the water at my berth?", "get_depth"),
    ],
)
_TOPICS = Lesson(
    "Name the database field that holds what the user wants to know.",
    [
        ("What does my berth set me back?", "price"),
        ("How deep is the water at pier 4?", "depth"),
        ("You want to know when the permit for the Heron runs out.", "expiry_date"),
        ("Who painted it?", "painter"),
        ("Which vessels have I got with you?", "boats"),
        ("Where does my application stand?", "status"),
    ],
)


class Questions:
    """The questions about one story. After one unusable reply, or too many, each further one is a `Refusal`."""

    def __init__(self, model: Model, limit: int = MAX_QUESTIONS) -> None:
        self._model = model
        self._left = limit
        self._why_not = f"The story took more than {limit} questions to the model. Split it, or try a stronger model."
        self._answers: dict[tuple[str, str], Any] = {}

    def agrees_to(self, planned: Collection[str], request: str, tools: Sequence[Tool]) -> bool:
        """Whether the model, asked which tool serves the request, names a planned one in two tries.

        If it names a write where only reads are planned, it gets no second try.
        """
        task = f"Tools:\n{_listed(tools)}\nName the tool that serves the request."
        choices = [*(tool.name for tool in tools), NO_TOOL]
        first = self._ask(task, request, "tool", {"enum": choices}, 30)
        writes = {tool.name for tool in tools if effect_of(tool) == "write"}
        if first in writes and writes.isdisjoint(planned):
            return False
        others = [choice for choice in choices if choice != first or choice == NO_TOOL]
        return first in planned or self._ask(task, request, "tool", {"enum": others}, 30) in planned

    def function_for(self, request: str, tools: Sequence[Tool]) -> str:
        """The name of a tool, or a made-up one."""
        return self._named(_FUNCTIONS, f"Functions:\n{_listed(tools)}\nUser: {request}")

    def topic_of(self, request: str) -> str:
        """What is asked for, named as a field would be. The model sees no tool, so it is not drawn to a near miss."""
        return self._named(_TOPICS, request)

    def value_for(self, slot: Slot, story: str) -> str:
        question = f"Text: {story}\nCopy the {' '.join(slot.words)} from the text."
        return str(self._ask("Answer with words from the text.", question, slot.path[-1], _text(200), 50))

    def reworded(self, story: str, manner: str) -> str:
        question = f"Message: {story}\nRewrite the message {manner}"
        task = "You rewrite a user's message to an assistant. Write as that user."
        return " ".join(str(self._ask(task, question, "message", _text(100 + 2 * len(story)), 40 + len(story))).split())

    def _named(self, lesson: Lesson, question: str) -> str:
        return str(self._ask(lesson.task, question, "name", _NAME, 40, lesson.examples))

    def _ask(
        self,
        task: str,
        question: str,
        key: str,
        schema: dict[str, Any],
        max_tokens: int,
        examples: Sequence[tuple[str, str]] = (),
    ) -> Any:
        asked = (question, str(schema))
        if asked not in self._answers:
            if self._left <= 0:
                raise Refusal(self._why_not)
            self._left -= 1
            messages: list[Message] = [{"role": "system", "content": task}]
            for example, answer in examples:
                messages.append({"role": "user", "content": example})
                messages.append({"role": "assistant", "content": json.dumps({key: answer})})
            messages.append({"role": "user", "content": question})
            try:
                self._answers[asked] = self._model.ask(messages, object_of({key: schema}), max_tokens=max_tokens)[key]
            except UnusableReplyError as error:
                self._left, self._why_not = 0, str(error)
                raise Refusal(self._why_not) from None
        return self._answers[asked]


def object_of(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _listed(tools: Sequence[Tool]) -> str:
    return "\n".join(f"{tool.name}: {tool.description.partition('. ')[0][:100]}" for tool in tools)


def _text(longest: int) -> dict[str, Any]:
    return {"type": "string", "maxLength": longest}
