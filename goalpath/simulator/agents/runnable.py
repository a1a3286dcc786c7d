"""A LangChain or LangGraph runnable. A callback handler captures the tool calls that its output leaves out."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from math import inf
from time import perf_counter
from typing import Any
from uuid import UUID, uuid4

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages
from langchain_core.outputs import LLMResult
from pydantic_core import to_jsonable_python

from goalpath.formats.langchain_messages import from_langchain
from goalpath.formats.messages import assistant_messages, extract_text, tool_call, tool_result
from goalpath.schemas.run import Message, ToolCall
from goalpath.schemas.usage import ModelUsage
from goalpath.simulator.agents.framework_turn import explain_crash, with_agent
from goalpath.simulator.agents.graph_interrupts import answer_interrupts, describe_interrupt
from goalpath.simulator.agents.interface import Agent, AgentError, AgentSession, OnMessage, SessionOptions
from goalpath.simulator.spending import check_budget, note_usage
from goalpath.simulator.user_code import UserCodeError, UserCodeRunner, shorten_error

_HISTORY_KEYS = {"chat_history", "history"}


@dataclass(frozen=True)
class RunnableAgent(Agent):
    runnable: Any
    code: UserCodeRunner
    may_escape_replay = True

    @asynccontextmanager
    async def open_session(self, options: SessionOptions) -> AsyncIterator[AgentSession]:
        yield _RunnableSession(self.runnable, self.code, options.context or {})


class _RunnableSession(AgentSession):
    def __init__(self, runnable: Any, code: UserCodeRunner, context: dict[str, Any]) -> None:
        self._runnable = runnable
        self._code = code
        thread = str(uuid4())
        self._configurable = context | {"thread_id": thread, "session_id": thread}
        self._options = {"context": context} if context and getattr(runnable, "context_schema", None) else {}
        inner = getattr(runnable, "bound", runnable)
        self._keeps_history = bool(getattr(inner, "checkpointer", None)) or hasattr(runnable, "get_session_history")
        self._history: list[BaseMessage] = []
        self._open_interrupts: Sequence[Any] = ()
        # Only a pause explains a missing result. Otherwise plain Python may have run the call and left no trace.
        if getattr(inner, "interrupt_before_nodes", None) or getattr(inner, "interrupt_after_nodes", None):
            self.missing_result = "not_executed"

    async def send(self, text: str, on_message: OnMessage) -> list[Message]:
        request = HumanMessage(text, id=str(uuid4()))
        resume = answer_interrupts(self._open_interrupts, text)
        if resume is None:
            return assistant_messages("\n".join(map(describe_interrupt, self._open_interrupts)))
        log = _ToolCallLog(on_message)
        try:
            output = await self._invoke(self._build_input(request, resume), log)
        except UserCodeError as error:
            raise explain_crash(error) from None
        interrupts = output.get("__interrupt__", ()) if isinstance(output, dict) else ()
        if interrupts:
            self.missing_result = "not_executed"
        earlier = self._history
        known = earlier if resume else [*earlier, request]
        new = _find_new_messages(_extract_messages(output), known)
        self._history, self._open_interrupts = [*known, *new], interrupts if self._keeps_history else ()
        questions = [AIMessage(describe_interrupt(interrupt)) for interrupt in interrupts]
        try:
            return log.merge_into([*new, *questions], earlier)
        except ValueError as error:
            raise AgentError(f"What the runnable returned cannot be read: {error}.") from None

    def _build_input(self, request: HumanMessage, resume: dict[str, Any]) -> Any:
        if resume:
            from langgraph.types import Command

            return Command(resume=resume)
        earlier = [] if self._keeps_history else self._history
        keys = _list_input_keys(self._runnable)
        text_keys = {"input"} & keys or keys - _HISTORY_KEYS
        if "messages" not in keys and len(text_keys) == 1:
            return {text_keys.pop(): request.content} | {key: [*earlier] for key in _HISTORY_KEYS}
        return {"messages": [*earlier, request]} if keys else [*earlier, request]

    async def _invoke(self, graph_input: Any, log: "_ToolCallLog") -> Any:
        config = {"configurable": self._configurable, "callbacks": [log, _UsageLog()]}
        try:
            return await self._code.call(partial(self._runnable.ainvoke, graph_input, config, **self._options))
        except UserCodeError as error:
            # Async nodes need `ainvoke`, which sync checkpointers and middleware refuse.
            if not isinstance(error.cause, NotImplementedError) or log.has_calls:
                raise
        return await self._code.call(partial(self._runnable.invoke, graph_input, config, **self._options))


def _list_input_keys(runnable: Any) -> set[str]:
    """List the keys of the runnable's input. There are none if it is a plain list of messages."""
    if "messages" in getattr(runnable, "channels", ()):
        return {"messages"}
    try:
        return set(runnable.get_input_jsonschema().get("properties", ())) - {"root"}
    except Exception:  # The schema is made from the user's type hints, which need not be ones that pydantic knows.
        return {"messages"}


def _extract_messages(output: Any) -> list[BaseMessage]:
    if isinstance(output, dict):
        output = output.get("messages", output.get("output", output))
    output = getattr(output, "messages", output)
    try:
        if isinstance(output, str):
            return [AIMessage(output)]
        return convert_to_messages(output if isinstance(output, list) else [output])
    except (ValueError, NotImplementedError):
        raise AgentError(
            f"The runnable returned {shorten_error(repr(output))}, which contains no messages. Give its state a "
            '"messages" key, or wrap it in a function.'
        ) from None


def _find_new_messages(output: list[BaseMessage], known: list[BaseMessage]) -> list[BaseMessage]:
    """Drop the `known` messages from an output that may be the whole state, a trimmed one, or only what is new."""
    last = known[-1]
    for index in reversed(range(len(output))):
        if output[index].id == last.id if last.id else output[index] == last:
            return output[index + 1 :]
    ids = {message.id for message in known} - {None}
    return [message for message in output if message.id not in ids]


class _UsageLog(BaseCallbackHandler):
    run_inline = raise_error = True

    def __init__(self) -> None:
        self._started: dict[UUID, float] = {}

    def on_chat_model_start(self, *_: Any, run_id: UUID, **__: Any) -> None:
        check_budget()
        self._started[run_id] = perf_counter()

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: Any) -> None:
        message = next((getattr(choice, "message", None) for group in response.generations for choice in group), None)
        if isinstance(message, AIMessage) and (usage := message.usage_metadata):
            details, started = usage.get("input_token_details", {}), self._started.pop(run_id, None)
            note_usage(
                ModelUsage(
                    model=message.response_metadata.get("model_name") or "",
                    input_tokens=usage["input_tokens"],
                    cached_tokens=details.get("cache_read") or 0,
                    cache_write_tokens=details.get("cache_creation") or 0,
                    output_tokens=usage["output_tokens"],
                    seconds=started and perf_counter() - started,
                )
            )


@dataclass
class _ToolExecution:
    call: ToolCall
    agent: str | None
    nested: bool
    """It ran inside another tool."""
    requested_at: int
    """The tick at which the model asked for it. The calls of one message share it."""
    started_at: int
    result: Message | None = None
    ended_at: float = inf

    @property
    def key(self) -> tuple[str | None, str]:
        return self.call["id"], self.call["function"]["name"]


class _ToolCallLog(BaseCallbackHandler):
    """Logs each tool that runs during one turn, also in a sub-agent. A counter of ticks keeps events in order."""

    run_inline = True

    def __init__(self, on_message: OnMessage) -> None:
        self._on_message = on_message
        self._clock = count()
        self._parents: dict[UUID, UUID | None] = {}
        self._executions: dict[UUID, _ToolExecution] = {}
        self._request_ticks: dict[tuple[str | None, str], int] = {}
        self._message_ticks: dict[str, int] = {}

    @property
    def has_calls(self) -> bool:
        return bool(self._executions)

    def on_chain_start(self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **__: Any) -> None:
        self._parents[run_id] = parent_run_id

    def on_llm_end(self, response: LLMResult, **_: Any) -> None:
        tick = next(self._clock)
        for generation in (choice for choices in response.generations for choice in choices):
            if isinstance(message := getattr(generation, "message", None), AIMessage):
                self._message_ticks[message.id or ""] = tick
                self._request_ticks |= {(call["id"], call["name"]): tick for call in message.tool_calls}

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, **details: Any) -> None:
        self._parents[run_id] = details.get("parent_run_id")
        name, call_id, inputs = serialized["name"], details.get("tool_call_id"), details.get("inputs")
        call = tool_call(name, _to_json({"input": input_str} if inputs is None else inputs), call_id or run_id)
        outer = self._find_enclosing_tool(run_id)
        agent = outer.call["function"]["name"] if outer else None
        tick = next(self._clock)
        self._executions[run_id] = _ToolExecution(
            call,
            _find_sub_agent(details.get("metadata") or {}, agent),
            bool(outer),
            self._request_ticks.get((call_id, name), tick),
            tick,
        )
        self._on_message(with_agent(assistant_messages(None, [call])[0], agent))

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        if isinstance(output, ToolMessage):
            self._record_result(run_id, from_langchain([output])[0]["content"], is_error=output.status == "error")
        else:
            self._record_result(run_id, extract_text(_to_json(output)), is_error=False)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self._record_result(run_id, f"{type(error).__name__}: {error}", is_error=True)

    def merge_into(self, new: list[BaseMessage], earlier: list[BaseMessage]) -> list[Message]:
        """Return the turn's `new` messages, with each call and result that they lack inserted where it happened."""
        timed = self._list_missing_steps(new, earlier)
        # Converted together, since whose text the user saw depends on the messages around it.
        kept = [message for message in new if from_langchain([message])]
        latest, own = inf, []
        for original, message in zip(reversed(kept), reversed(from_langchain(kept)), strict=True):
            latest = min(latest, self._find_tick(original))
            own.append((latest, message | {"internal": True} if message["role"] == "user" else message))
        return [message for _, message in sorted([*timed, *reversed(own)], key=lambda pair: pair[0])]

    def _list_missing_steps(self, new: list[BaseMessage], earlier: list[BaseMessage]) -> list[tuple[float, Message]]:
        """List the calls and results that are not in the runnable's output, each with its tick."""
        visible = {key for message in (*earlier, *new) for key in _list_call_keys(message)}
        hidden = [e for e in self._executions.values() if e.nested or e.key not in visible]
        timed: list[tuple[float, Message]] = []
        for tick in dict.fromkeys(execution.requested_at for execution in hidden):
            together = [execution for execution in hidden if execution.requested_at == tick]
            timed.append((tick, with_agent(assistant_messages(None, [e.call for e in together])[0], together[0].agent)))
            timed += [(e.ended_at, with_agent(e.result, e.agent)) for e in together if e.result]
        answered = {message.tool_call_id for message in new if isinstance(message, ToolMessage)}
        for execution in self._executions.values():
            is_unreported = not execution.nested and execution.key in visible and execution.call["id"] not in answered
            # An `interrupt()` ends a tool with an error too, and that call may still be resumed.
            if is_unreported and execution.result and not execution.result.get("is_error"):
                timed.append((execution.ended_at, execution.result))
        return timed

    def _record_result(self, run_id: UUID, text: str | None, *, is_error: bool) -> None:
        execution = self._executions[run_id]
        call_id, name = execution.key
        execution.result = tool_result(text, call_id, name=name, is_error=is_error)
        execution.ended_at = next(self._clock)
        self._on_message(execution.result)

    def _find_enclosing_tool(self, run_id: UUID) -> _ToolExecution | None:
        parent = self._parents.get(run_id)
        return None if parent is None else self._executions.get(parent) or self._find_enclosing_tool(parent)

    def _find_tick(self, message: BaseMessage) -> float:
        """Return when a model or tool made the message. Infinity keeps any other message just before the next."""
        outermost = [execution for execution in self._executions.values() if not execution.nested]
        if isinstance(message, ToolMessage):
            return max((e.ended_at for e in outermost if e.call["id"] == message.tool_call_id), default=inf)
        if message.id and message.id in self._message_ticks:
            return self._message_ticks[message.id]
        return min((e.started_at for e in outermost if e.key in _list_call_keys(message)), default=inf)


def _list_call_keys(message: BaseMessage) -> list[tuple[str | None, str]]:
    return [(call["id"], call["name"]) for call in message.tool_calls] if isinstance(message, AIMessage) else []


def _find_sub_agent(metadata: dict[str, Any], tool: str | None) -> str | None:
    """Name the sub-agent after the tool that it runs in, else after its node: `billing` in `billing:ID|tools:ID`."""
    nodes = str(metadata.get("langgraph_checkpoint_ns", "")).split("|")
    return tool or (nodes[-2].partition(":")[0] if len(nodes) > 1 else None)


def _to_json(value: Any) -> Any:
    return to_jsonable_python(value, fallback=str)
