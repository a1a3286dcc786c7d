"""What each source of tools provides."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from goalpath.schemas.tool import Tool

MAX_RESULT_BYTES = 16 * 2**20


class ToolResult(NamedTuple):
    text: str
    is_error: bool = False


def failure(reason: str) -> ToolResult:
    return ToolResult(f"Error: {reason}", is_error=True)


class Runner(Protocol):
    @property
    def tools(self) -> list[Tool]: ...

    @property
    def is_server(self) -> bool:
        """Whether a write would reach something that outlives this job."""

    def has_code(self, name: str) -> bool: ...

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult: ...

    def reset(self, context: dict[str, Any]) -> None:
        """Start a new conversation. `context` is for the tools that the platform gives one."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class DefinitionsOnly:
    """Tools with nothing behind them."""

    tools: list[Tool]
    is_server = False

    def has_code(self, name: str) -> bool:
        return False

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        return failure(f"{name} is only a definition, with no code or server to run it.")

    def reset(self, context: dict[str, Any]) -> None:
        pass

    def close(self) -> None:
        pass


class CombinedRunner:
    """The tools of several servers."""

    is_server = True

    def __init__(self, runners: list[Runner]) -> None:
        self.tools = [tool for runner in runners for tool in runner.tools]
        self._runners = runners
        self._by_tool = {tool.name: runner for runner in runners for tool in runner.tools}

    def has_code(self, name: str) -> bool:
        return self._by_tool[name].has_code(name)

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        return self._by_tool[name].call(name, arguments)

    def reset(self, context: dict[str, Any]) -> None:
        for runner in self._runners:
            runner.reset(context)

    def close(self) -> None:
        for runner in self._runners:
            runner.close()
