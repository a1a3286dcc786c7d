"""What each source of tools provides."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from goalpath.schemas.tool import Tool

MAX_RESULT_BYTES = 16 * 2**20


class ToolResult(NamedTuple):
    text: str
    is_error: bool = False


def failure(reason: str) -> ToolResult:
    return ToolResult(f"Error: {reason}", is_error=True)


def server_headers() -> dict[str, str]:
    """The credentials for an HTTP or MCP server, from the environment."""
    token = os.environ.get("GOALPATH_TOOLS_TOKEN", "").strip()
    return {"Authorization": f"Bearer {token}"} if token else {}


class Runner(Protocol):
    @property
    def tools(self) -> list[Tool]: ...

    @property
    def is_server(self) -> bool:
        """Whether a write would reach something that outlives this job."""

    def has_code(self, name: str) -> bool: ...

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult: ...

    def reset(self) -> None: ...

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

    def reset(self) -> None:
        pass

    def close(self) -> None:
        pass
