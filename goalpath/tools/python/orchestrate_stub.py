"""Enough of IBM's `ibm_watsonx_orchestrate` package for a file of Orchestrate tools to be imported without it."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType, SimpleNamespace
from typing import Any

PACKAGE = "ibm_watsonx_orchestrate"
_DISPLAY_MODULES = (f"{PACKAGE}.run.widgets", f"{PACKAGE}.run.tool_result")
"""What these define is shown to the user, so a tool's result does not depend on it."""
_agent_run: Any = None


class ToolPermission(StrEnum):
    READ_ONLY = auto()
    WRITE_ONLY = auto()
    READ_WRITE = auto()
    ADMIN = auto()


class ToolResponseFormat(StrEnum):
    CONTENT = auto()
    CONTENT_AND_ARTIFACT = auto()


class AgentRun(SimpleNamespace):
    def __init__(self, request_context: dict[str, Any] | None = None) -> None:
        super().__init__(request_context=request_context or {}, dynamic_input_schema=None, dynamic_output_schema=None)


class ToolResult(SimpleNamespace):
    structuredContent = None


class TextContent(SimpleNamespace):
    pass


@dataclass(frozen=True, eq=False)
class OrchestrateTool:
    """A function with what its `@tool(...)` wrote out."""

    fn: Callable[..., Any]
    options: dict[str, Any] = field(default_factory=dict)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.fn(*args, **kwargs)


def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    if callable(function):
        return OrchestrateTool(function, options)
    return lambda function: OrchestrateTool(function, options)


class _Placeholder(type):
    """Any other name of the package, such as `ConnectionType.OAUTH`. It may be named, but has no value."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _placeholder(cls.__module__, name)

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls.__module__.startswith(f"{PACKAGE}.run") and not cls.__module__.startswith(_DISPLAY_MODULES):
            raise RuntimeError(f"{cls.__name__}() needs IBM's package {PACKAGE}, which is not installed")
        return cls


def _placeholder(module: str, name: str) -> type:
    return _Placeholder(name, (), {"__module__": module})


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return _placeholder(self.__name__, name)


class _Finder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name.partition(".")[0] == PACKAGE else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        stubs = (tool, ToolPermission, ToolResponseFormat, AgentRun, ToolResult, TextContent)
        vars(module).update({stub.__name__: stub for stub in stubs})


def is_orchestrate_class(kind: Any, name: str) -> bool:
    """Whether `kind` is IBM's class of that name, or its stub."""
    return getattr(kind, "__name__", "") == name and kind.__module__.startswith((PACKAGE, __name__))


def start_conversation(context: dict[str, Any]) -> None:
    """Make the `AgentRun` that all calls share, so that one tool sees what another put in the context."""
    global _agent_run
    _agent_run = import_module(f"{PACKAGE}.run.context").AgentRun(request_context=context)


def get_agent_run() -> Any:
    return _agent_run


def install() -> None:
    """Put our `@tool` in place. IBM's own would hide whether a permission was written out or is its default."""
    if find_spec(PACKAGE):
        for name in ("agent_builder.tools", "agent_builder.tools.python_tool"):
            vars(import_module(f"{PACKAGE}.{name}")).update(tool=tool)
    else:
        sys.meta_path.append(_Finder())
