"""What the adapters of agent frameworks share: watching the tools that run during a turn, and the agent's context."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple, TypeVar

from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from goalpath.formats.messages import assistant_messages, extract_text, tool_result
from goalpath.llm.model import BudgetError
from goalpath.schemas.errors import describe_faults
from goalpath.schemas.run import Message, ToolCall
from goalpath.simulator.agents.interface import AgentError, OnMessage, StepLimitError
from goalpath.simulator.user_code import UserCodeError, UserCodeRunner

Result = TypeVar("Result")

current_turn: ContextVar["FrameworkTurn | None"] = ContextVar("current_turn", default=None)
"""Set for all code that a turn runs. Outside a turn, the adapters leave their frameworks as they are."""
_outermost_call: ContextVar[str | None] = ContextVar("outermost_call", default=None)


class _Step(NamedTuple):
    message: Message
    call_id: str
    inside: str | None
    """The id of the main agent's call, if this step happened while that was running."""


class FrameworkTurn:
    """One turn of an agent. A framework's result leaves out the calls of agents that ran inside a tool."""

    def __init__(self, on_message: OnMessage, main_agent: str | None) -> None:
        self._main_agent = main_agent
        self._on_message = on_message
        self._steps: list[_Step] = []

    async def run(self, code: UserCodeRunner, start: Callable[[], Awaitable[Result]]) -> Result:
        """Run the agent. Raises `AgentError`."""
        try:
            result: Result = await code.call(partial(self._run_as_current, start))
        except UserCodeError as error:
            raise explain_crash(error) from None
        return result

    async def run_tool(self, call: ToolCall, agent: str | None, execute: Callable[[], Awaitable[Any]]) -> Any:
        """Every tool of every agent in the turn is run here, and the framework gets what this returns."""
        name, inside = call["function"]["name"], _outermost_call.get()

        def note(message: Message) -> None:
            message = with_agent(message, None if agent == self._main_agent else agent)
            self._steps.append(_Step(message, call["id"], inside))
            self._on_message(message)

        note(assistant_messages(None, [call])[0])
        token = _outermost_call.set(call["id"] if inside is None else inside)
        try:
            value = await execute()
        except Exception as error:
            note(tool_result(f"{type(error).__name__}: {error}", call["id"], name=name, is_error=True))
            raise
        finally:
            _outermost_call.reset(token)
        note(tool_result(to_text(value), call["id"], name=name))
        return value

    def add_nested_calls(self, messages: list[Message]) -> list[Message]:
        """Insert into the framework's `messages` the steps that they lack, before the result that those led to."""
        results = {
            message["tool_call_id"]: index for index, message in enumerate(messages) if message["role"] == "tool"
        }
        reported = results.keys() | {call["id"] for message in messages for call in message.get("tool_calls", ())}
        # An agent may also run outside any tool, as in an output function. Its steps go before the last result or text.
        last = max(results.values(), default=max(len(messages) - 1, 0))
        placed: list[tuple[int, Message]] = [
            (last if step.inside is None else results.get(step.inside, len(messages)), step.message)
            for step in self._steps
            if step.inside is not None or step.call_id not in reported
        ]
        return [message for _, message in sorted([*placed, *enumerate(messages)], key=lambda pair: pair[0])]

    async def _run_as_current(self, start: Callable[[], Awaitable[Result]]) -> Result:
        current_turn.set(self)
        return await start()


async def run_in_turn(call: ToolCall, agent: str | None, execute: Callable[[], Awaitable[Any]]) -> Any:
    """There is no turn if a function wraps the framework's agent. That function reports the calls itself."""
    turn = current_turn.get()
    return await (turn.run_tool(call, agent, execute) if turn else execute())


def explain_crash(error: UserCodeError) -> AgentError | BudgetError:
    """A framework's step limit is told by its name, so that no framework is imported."""
    if type(error.cause).__name__ in ("MaxTurnsExceeded", "UsageLimitExceeded", "GraphRecursionError"):
        return StepLimitError(f"The agent reached its step limit: {error}.")
    if isinstance(error.cause, AgentError | BudgetError):
        return error.cause
    return AgentError(f"The agent crashed: {error}.")


class _Context(dict[str, Any]):
    """For an agent that declares no type, whose tools may read `context.user` as well as `context["user"]`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    __setattr__ = dict.__setitem__


def build_context(kind: Any, values: dict[str, Any] | None) -> Any:
    """A case's `runtime_context` as the type that the agent declares for its context. Raises `AgentError`."""
    values = deepcopy(values or {})
    if kind in (None, type(None), object, Any):
        return _Context(values)
    try:
        adapter = TypeAdapter(kind)
        # A context such as a customer's number is the one value that the case gives.
        is_single = kind in (str, int, float, bool) and len(values) == 1
        return adapter.validate_python(next(iter(values.values())) if is_single else values)
    except ValidationError as error:
        reason = describe_faults(error)[0].rstrip(".")
    except PydanticUserError:
        try:
            return kind(**values)
        except Exception as error:
            reason = str(UserCodeError(error))
    raise AgentError(
        f"The agent's context, a {getattr(kind, '__name__', kind)}, cannot be made from the case's runtime_context "
        f"({reason}). Give its fields there or default values, or wrap the agent in a function."
    )


def with_agent(message: Message, agent: str | None) -> Message:
    return message | {"agent": agent} if agent else message


def to_text(value: Any) -> str | None:
    return extract_text(to_jsonable_python(value, fallback=str, bytes_mode="base64"))
