"""An `Agent` of the OpenAI Agents SDK. This module is imported only once the user has named one."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import dataclass
from functools import cache, partial, wraps
from itertools import groupby
from time import perf_counter
from typing import Any, get_args

import agents

from goalpath.formats.messages import assistant_messages, tool_call
from goalpath.formats.openai_responses import from_items
from goalpath.schemas.run import Message
from goalpath.schemas.tool import Tool
from goalpath.schemas.usage import ModelUsage
from goalpath.simulator.agents.approvals import ask_for_approval, is_approval
from goalpath.simulator.agents.framework_turn import (
    FrameworkTurn,
    build_context,
    current_turn,
    run_in_turn,
    to_text,
    with_agent,
)
from goalpath.simulator.agents.interface import Agent, AgentError, AgentSession, OnMessage, SessionOptions
from goalpath.simulator.agents.model_with_tools import MAX_STEPS_PER_TURN
from goalpath.simulator.replay.interception import find_replayer, is_replaying
from goalpath.simulator.spending import check_budget, is_counting, note_usage
from goalpath.simulator.user_code import UserCodeRunner
from goalpath.tools.effects import agent_named_by

_ACTING_TOOLS = {"ApplyPatchTool", "ComputerTool", "CustomTool", "HostedMCPTool", "LocalShellTool", "ShellTool"}
"""The kinds, other than functions, that can change something. Older versions of the SDK lack some."""


@dataclass(frozen=True)
class OpenAISdkAgent(Agent):
    agent: agents.Agent[Any]
    code: UserCodeRunner

    @asynccontextmanager
    async def open_session(self, options: SessionOptions) -> AsyncIterator[AgentSession]:
        intercept_tools()
        _count_usage()
        context_type = next(iter(get_args(getattr(self.agent, "__orig_class__", None))), None)
        yield _Session(self.agent, self.code, build_context(context_type, options.context))


class _Session(AgentSession):
    """After a hand-over, the agent that took the conversation also gets the next turn."""

    def __init__(self, agent: agents.Agent[Any], code: UserCodeRunner, context: Any) -> None:
        self.missing_result = "not_executed"
        self._first_agent = agent
        self._code = code
        self._context = context
        self._previous: agents.RunResult | None = None

    async def send(self, text: str, on_message: OnMessage) -> list[Message]:
        previous, turn = self._previous, FrameworkTurn(on_message, self._first_agent.name)
        result = self._previous = await turn.run(self._code, partial(self._run, text))
        paused = previous if previous and previous.interruptions else None
        # A resumed run repeats the items from before its pause.
        messages = self._convert(_list_items(result)[len(_list_items(paused)) if paused else 0 :])
        if paused and not is_approval(text):
            rejected = {item.call_id for item in paused.interruptions}
            messages = [m | {"is_error": True} if m.get("tool_call_id") in rejected else m for m in messages]
        messages = turn.add_nested_calls(messages)
        if result.interruptions:
            calls = [tool_call(item.name or "", item.arguments) for item in result.interruptions]
            messages += assistant_messages(ask_for_approval(calls))
        elif not messages or messages[-1]["role"] == "tool":  # `tool_use_behavior` made a result the answer.
            messages += assistant_messages(to_text(result.final_output))
        return messages

    async def _run(self, text: str) -> agents.RunResult:
        # By default the SDK would send each test conversation to OpenAI as a trace.
        run = partial(
            agents.Runner.run, max_turns=MAX_STEPS_PER_TURN, run_config=agents.RunConfig(tracing_disabled=True)
        )
        previous = self._previous
        if previous and previous.interruptions:
            state = previous.to_state()
            for item in previous.interruptions:
                if is_approval(text):
                    state.approve(item)
                else:
                    state.reject(item, rejection_message=f"The user did not approve this call, and said: {text}")
            return await run(self._first_agent, state)
        agent, history = (previous.last_agent, previous.to_input_list()) if previous else (self._first_agent, [])
        return await run(agent, [*history, {"role": "user", "content": text}], context=self._context)

    def _convert(self, items: list[Any]) -> list[Message]:
        return [
            with_agent(message, None if name == self._first_agent.name else name)
            for name, group in groupby(items, key=lambda item: item.agent.name)
            for message in from_items([item.to_input_item() for item in group])
        ]


def _list_items(result: agents.RunResult) -> list[Any]:
    return [item for item in result.new_items if item.type != "tool_approval_item"]


@cache
def intercept_tools() -> None:
    """Send the function and MCP tools of every agent through the current turn, and through a replay.

    A run's hooks would miss agents that run inside a tool, so this wraps the method that lists an agent's tools.
    """
    get_all_tools, get_mcp_tools = agents.AgentBase.get_all_tools, agents.AgentBase.get_mcp_tools

    async def get_mcp_or_defined_tools(self: Any, run_context: Any) -> list[Any]:
        try:
            return await get_mcp_tools(self, run_context)
        except agents.UserError:  # A server is not connected.
            if not ((replayer := find_replayer("")) and replayer.tools):
                raise
        own = {tool.name for tool in self.tools}
        defined = (tool for tool in replayer.tools.values() if not (tool.name in own or agent_named_by(tool.name)))
        return [
            agents.FunctionTool(tool.name, tool.description, tool.parameters, _refuse_call, strict_json_schema=False)
            for tool in defined
        ]

    async def get_watched_tools(self: Any, run_context: Any) -> list[Any]:
        tools = await get_all_tools(self, run_context)
        if current_turn.get() is None and not is_replaying():
            return tools
        for tool in tools:
            if type(tool).__name__ in _ACTING_TOOLS and (replayer := find_replayer(tool.name)):
                raise replayer.refuse(tool.name, f"a {type(tool).__name__}")
        return [_watch(tool, self.name) if isinstance(tool, agents.FunctionTool) else tool for tool in tools]

    agents.AgentBase.get_all_tools = get_watched_tools  # type: ignore[method-assign]
    agents.AgentBase.get_mcp_tools = get_mcp_or_defined_tools  # type: ignore[method-assign]


async def _refuse_call(context: agents.tool_context.ToolContext[Any], _arguments: str) -> None:
    raise AgentError(f"--live-tool {context.tool_name}: its MCP server is not connected. Wrap the agent in a function.")


class _UsageHooks(agents.RunHooks[Any]):
    """For one run, whose requests follow one another."""

    async def on_llm_start(self, *_: Any, **__: Any) -> None:
        check_budget()
        self._started = perf_counter()

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        usage, model = response.usage, agent.model or agents.models.get_default_model()
        note_usage(
            ModelUsage(
                model=str(getattr(model, "model", model if isinstance(model, str) else "")).removeprefix("litellm/"),
                input_tokens=usage.input_tokens,
                cached_tokens=usage.input_tokens_details.cached_tokens or 0,
                output_tokens=usage.output_tokens,
                seconds=perf_counter() - self._started,
            )
        )


@cache
def _count_usage() -> None:
    """Give `_UsageHooks` to every run during a trial, including that of an agent that is used as a tool."""
    run: Any = agents.run.AgentRunner.run

    @wraps(run)
    async def run_with_hooks(*args: Any, **options: Any) -> Any:
        if is_counting() and options.get("hooks") is None:
            options["hooks"] = _UsageHooks()
        return await run(*args, **options)

    agents.run.AgentRunner.run = run_with_hooks  # type: ignore[method-assign]


def _watch(tool: agents.FunctionTool, agent: str) -> agents.FunctionTool:
    async def invoke(context: agents.tool_context.ToolContext[Any], arguments: str) -> Any:
        async def execute() -> Any:
            # An agent that is used as a tool runs, and its own tools are replayed.
            if not getattr(tool, "_is_agent_tool", False) and (replayer := find_replayer(tool.name)):
                defaults = Tool(name=tool.name, parameters=tool.params_json_schema).defaults
                return replayer.answer(tool.name, arguments, defaults).text
            return await tool.on_invoke_tool(context, arguments)

        return await run_in_turn(tool_call(tool.name, arguments, context.tool_call_id), agent, execute)

    watched = copy(tool)
    watched.on_invoke_tool = invoke
    return watched
