"""The calls that a runnable makes out of sight of its output, such as those of a sub-agent inside a tool."""

from dataclasses import dataclass
from itertools import count
from math import inf
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import LLMResult
from pydantic_core import to_jsonable_python

from goalpath.formats.langchain_messages import from_langchain
from goalpath.formats.openai_messages import text_of, tool_call
from goalpath.formats.wire import result, said
from goalpath.schemas.run import Message, ToolCall
from goalpath.simulator.agents.agent import Show


@dataclass
class _Execution:
    call: ToolCall
    owner: str | None
    nested: bool
    """It took place inside another tool."""
    asked_at: int
    """The calls of one message share this moment."""
    started_at: int
    result: Message | None = None
    ended_at: float = inf

    @property
    def key(self) -> tuple[str | None, str]:
        return self.call["id"], self.call["function"]["name"]


class CallLog(BaseCallbackHandler):
    """Notes each tool that runs during one turn. Moments are only counted, to keep their order."""

    run_inline = True

    def __init__(self, show: Show) -> None:
        self._show = show
        self._clock = count()
        self._parents: dict[UUID, UUID | None] = {}
        self._executions: dict[UUID, _Execution] = {}
        self._asked: dict[tuple[str | None, str], int] = {}
        self._written: dict[str, int] = {}

    @property
    def has_calls(self) -> bool:
        return bool(self._executions)

    def on_chain_start(self, *_: Any, run_id: UUID, parent_run_id: UUID | None = None, **__: Any) -> None:
        self._parents[run_id] = parent_run_id

    def on_llm_end(self, response: LLMResult, **_: Any) -> None:
        moment = next(self._clock)
        for generation in (choice for choices in response.generations for choice in choices):
            if isinstance(message := getattr(generation, "message", None), AIMessage):
                self._written[message.id or ""] = moment
                self._asked |= {(call["id"], call["name"]): moment for call in message.tool_calls}

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, **details: Any) -> None:
        self._parents[run_id] = details.get("parent_run_id")
        name, call_id, inputs = serialized["name"], details.get("tool_call_id"), details.get("inputs")
        call = tool_call(name, _plain({"input": input_str} if inputs is None else inputs), call_id or run_id)
        outer = self._tool_around(run_id)
        owner = outer.call["function"]["name"] if outer else None
        moment = next(self._clock)
        self._executions[run_id] = _Execution(
            call,
            _agent_in(details.get("metadata") or {}, owner),
            bool(outer),
            self._asked.get((call_id, name), moment),
            moment,
        )
        self._show(_owned(said(None, [call])[0], owner))

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        if isinstance(output, ToolMessage):
            self._end(run_id, from_langchain([output])[0]["content"], is_error=output.status == "error")
        else:
            self._end(run_id, text_of(_plain(output)), is_error=False)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self._end(run_id, f"{type(error).__name__}: {error}", is_error=True)

    def merged_into(self, new: list[BaseMessage], earlier: list[BaseMessage]) -> list[Message]:
        """The turn's `new` messages, with each call that they lack at the place where it was made."""
        visible = {key for message in (*earlier, *new) for key in _keys_of(message)}
        hidden = [e for e in self._executions.values() if e.nested or e.key not in visible]
        timed: list[tuple[float, Message]] = []
        for moment in dict.fromkeys(execution.asked_at for execution in hidden):
            together = [execution for execution in hidden if execution.asked_at == moment]
            timed.append((moment, _owned(said(None, [e.call for e in together])[0], together[0].owner)))
            timed += [(e.ended_at, _owned(e.result, e.owner)) for e in together if e.result]
        # Converted together, since whose text the user saw depends on the messages around it.
        kept = [message for message in new if from_langchain([message])]
        latest, own = inf, []
        for original, message in zip(reversed(kept), reversed(from_langchain(kept)), strict=True):
            latest = min(latest, self._moment_of(original))
            own.append((latest, message | {"internal": True} if message["role"] == "user" else message))
        return [message for _, message in sorted([*timed, *reversed(own)], key=lambda pair: pair[0])]

    def _end(self, run_id: UUID, text: str | None, *, is_error: bool) -> None:
        execution = self._executions[run_id]
        call_id, name = execution.key
        execution.result, execution.ended_at = result(text, call_id, name=name, is_error=is_error), next(self._clock)
        self._show(execution.result)

    def _tool_around(self, run_id: UUID) -> _Execution | None:
        parent = self._parents.get(run_id)
        return None if parent is None else self._executions.get(parent) or self._tool_around(parent)

    def _moment_of(self, message: BaseMessage) -> float:
        """Infinite for a message that neither a model nor a tool made, which then stays just before the next one."""
        outermost = [execution for execution in self._executions.values() if not execution.nested]
        if isinstance(message, ToolMessage):
            return max((e.ended_at for e in outermost if e.call["id"] == message.tool_call_id), default=inf)
        if message.id and message.id in self._written:
            return self._written[message.id]
        return min((e.started_at for e in outermost if e.key in _keys_of(message)), default=inf)


def _keys_of(message: BaseMessage) -> list[tuple[str | None, str]]:
    return [(call["id"], call["name"]) for call in message.tool_calls] if isinstance(message, AIMessage) else []


def _agent_in(metadata: dict[str, Any], tool: str | None) -> str | None:
    """The sub-agent at work: the tool that it runs in, else its node, which `billing:ID|tools:ID` names."""
    nodes = str(metadata.get("langgraph_checkpoint_ns", "")).split("|")
    return tool or (nodes[-2].partition(":")[0] if len(nodes) > 1 else None)


def _owned(message: Message, agent: str | None) -> Message:
    return message | {"agent": agent} if agent else message


def _plain(value: Any) -> Any:
    return to_jsonable_python(value, fallback=str)
