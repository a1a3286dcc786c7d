"""Running tools, whatever their source."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import Lock
from typing import Any

from goalpath.files.disk import StrPath
from goalpath.schemas.errors import did_you_mean
from goalpath.schemas.tool import Tool
from goalpath.tools.runner import Runner, ToolResult, failure
from goalpath.tools.sources import DEFAULT_TIMEOUT, open_runner


class Toolbox:
    """Tools that share one state. Calls from several threads run one at a time, so open one toolbox per story."""

    def __init__(self, runner: Runner, *, allow_writes: bool) -> None:
        self.tools: list[Tool] = runner.tools
        self._runner = runner
        self._effects = {tool.name: tool.effect for tool in runner.tools}
        self._reads_only = runner.is_server and not allow_writes
        self._lock = Lock()

    def can_run(self, name: str) -> bool:
        """Whether `call` would really run this tool."""
        return name in self._effects and self._runner.has_code(name) and not self._is_blocked_write(name)

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        """The tool's result as text. A refusal, exception, crash or hang is an error result."""
        if name not in self._effects:
            return failure(f"there is no tool named {name!r}.{did_you_mean(name, self._effects)}")
        if self._is_blocked_write(name):
            return failure(f"{name} is not declared as a read, so it was not run. Pass --allow-writes to run it.")
        with self._lock:
            return self._runner.call(name, arguments)

    def reset(self, context: dict[str, Any] | None = None) -> None:
        """Give the next call fresh state. A server that goalpath did not start keeps its own.

        `context` is a case's `runtime_context`, which an Orchestrate tool finds in its `AgentRun`.
        """
        with self._lock:
            self._runner.reset(context or {})

    def _is_blocked_write(self, name: str) -> bool:
        return self._reads_only and self._effects[name] != "read"


@contextmanager
def open_toolbox(
    source: StrPath | list[Tool], *, allow_writes: bool = False, timeout: float = DEFAULT_TIMEOUT
) -> Iterator[Toolbox]:
    """The tools of any source that `load_tools` takes, ready to run. `timeout` is in seconds for each call."""
    with closing(open_runner(source, timeout)) as runner:
        yield Toolbox(runner, allow_writes=allow_writes)
