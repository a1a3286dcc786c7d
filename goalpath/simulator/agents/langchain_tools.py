"""Replay the tools of LangChain and LangGraph, wherever they are called."""

from copy import copy
from functools import cache, wraps
from typing import Any

from langchain_core.tools import BaseTool, ToolException
from pydantic_core import to_jsonable_python

from goalpath.simulator.replay.interception import find_replayer
from goalpath.text.values import parse


@cache
def intercept_tools() -> None:
    """Callbacks can only watch a tool, so this wraps the two methods through which every tool is run."""
    run, arun = BaseTool.run, BaseTool.arun

    @wraps(run)
    def run_or_replay(tool: BaseTool, tool_input: Any, *args: Any, **options: Any) -> Any:
        return run(_substitute(tool, tool_input, options), tool_input, *args, **options)

    @wraps(arun)
    async def arun_or_replay(tool: BaseTool, tool_input: Any, *args: Any, **options: Any) -> Any:
        return await arun(_substitute(tool, tool_input, options), tool_input, *args, **options)

    BaseTool.run, BaseTool.arun = run_or_replay, arun_or_replay  # type: ignore[assignment, method-assign]


def _substitute(tool: BaseTool, tool_input: Any, options: dict[str, Any]) -> BaseTool:
    """Under replay, a copy whose body is the recorded result. Validation and callbacks work as usual."""
    # LangGraph's supervisor and swarm libraries mark their hand-overs, which do nothing but route.
    replayer = None if "__handoff_destination" in (tool.metadata or {}) else find_replayer(tool.name)
    if replayer is None:
        return tool
    arguments = tool._filter_injected_args(tool_input) if isinstance(tool_input, dict) else {"input": tool_input}
    defaults = {key: schema["default"] for key, schema in tool.args.items() if "default" in schema}
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None)

    def replay(*_args: Any, **_kwargs: Any) -> Any:
        if "Command" in str(getattr(function, "__annotations__", {}).get("return")):
            raise replayer.stop(
                f"{tool.name} returns a Command for the graph, which no recording has. If it only routes or updates "
                f"the state, pass --live-tool {tool.name}."
            )
        result = replayer.answer(tool.name, to_jsonable_python(arguments, fallback=str), defaults)
        if result.is_error:
            raise ToolException(result.text)
        return result.text if options.get("tool_call_id") else parse(result.text)

    async def replay_async(*_args: Any, **_kwargs: Any) -> Any:
        return replay()

    substitute = copy(tool)
    vars(substitute).update(_run=replay, _arun=replay_async, response_format="content", handle_tool_error=True)
    return substitute
