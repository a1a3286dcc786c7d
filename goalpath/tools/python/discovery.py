"""Which objects in the user's modules are tools."""

import ast
import inspect
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from goalpath.formats.json_refs import inline_local_refs
from goalpath.formats.tool_lists import read_effect_hints, read_effect_permission
from goalpath.schemas.tool import Tool
from goalpath.tools.python.importer import read_source
from goalpath.tools.python.orchestrate_stub import OrchestrateTool, is_orchestrate_class
from goalpath.tools.python.signatures import describe_function, make_caller, without_titles
from goalpath.tools.runner import ToolResult


class PythonTool(NamedTuple):
    definition: Tool
    run: Callable[[dict[str, Any]], Any]
    has_artifact: bool = False
    """It returns a pair, of which the model sees only the first."""

    def read_result(self, value: Any) -> Any:
        """The part of what the tool returned that the model sees."""
        if self.has_artifact and isinstance(value, tuple | list) and len(value) == 2:
            value = value[0]
        if is_orchestrate_class(type(value), "ToolResult"):
            texts = [
                block["text"] if isinstance(block, dict) else getattr(block, "text", block) for block in value.content
            ]
            return "\n".join(texts) or value.structuredContent or ""
        return value


def find_tools(modules: list[ModuleType]) -> list[PythonTool]:
    """Everything decorated as a tool, and the plain functions that are not there to help other code."""
    decorated = {id(value): value for module in modules for value in _members(module) if _is_decorated_tool(value)}
    wrapped = [_function_of(value) for value in decorated.values()]
    plain = {
        id(function): function
        for module in modules
        for function in _plain_functions(module, modules, beside_decorated=bool(decorated))
        if function not in wrapped
    }
    return [
        *(
            _from_orchestrate(value) if isinstance(value, OrchestrateTool) else _from_langchain(value)
            for value in decorated.values()
        ),
        *(PythonTool(describe_function(function), make_caller(function)) for function in plain.values()),
    ]


def _members(module: ModuleType) -> Iterator[Any]:
    """The module's public values, and those in its lists, such as `tools = [...]`."""
    names = vars(module).get("__all__") or [name for name in vars(module) if not name.startswith("_")]
    for value in (getattr(module, name) for name in names):
        yield from value if isinstance(value, list | tuple) else [value]


def _is_decorated_tool(value: object) -> bool:
    langchain = sys.modules.get("langchain_core.tools.base")
    return isinstance(value, OrchestrateTool) or bool(langchain and isinstance(value, langchain.BaseTool))


def _function_of(tool: Any) -> Any:
    return getattr(tool, "fn", None) or getattr(tool, "func", None) or getattr(tool, "coroutine", None)


def _plain_functions(module: ModuleType, modules: list[ModuleType], *, beside_decorated: bool) -> list[Any]:
    functions = [value for value in _members(module) if inspect.isroutine(value)]
    if "__all__" in vars(module):
        return functions
    stem = Path(module.__file__ or "").stem
    users = [other for other in modules if beside_decorated or other is not module]
    called = {name for other in users for name in _called_in(other.__file__)}
    return [
        function
        for function in functions
        if function.__module__ == module.__name__
        and function.__name__ not in ("main", "<lambda>")
        and not function.__name__.startswith("_")
        and not {function.__name__, f"{stem}.{function.__name__}"} & called
        and (function.__doc__ or not beside_decorated)
    ]


@cache
def _called_in(file: str) -> set[str]:
    """What the functions of a file call or are decorated with. A `main` that tries out the tools does not count."""
    called: list[ast.expr] = []
    for node in ast.walk(ast.parse(read_source(Path(file)))):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name != "main":
            called += [*node.decorator_list, *(call.func for call in ast.walk(node) if isinstance(call, ast.Call))]
    return {ast.unparse(name) for name in called}


def _from_orchestrate(tool: OrchestrateTool) -> PythonTool:
    written = {key: tool.options[key] for key in ("name", "description") if tool.options.get(key)}
    permission = tool.options.get("permission")
    effect = read_effect_permission(getattr(permission, "value", permission))
    has_artifact = tool.options.get("response_format") == "content_and_artifact"
    changes = written | {"effect": effect} | ({"returns": None} if has_artifact else {})
    return PythonTool(describe_function(tool.fn).model_copy(update=changes), make_caller(tool.fn), has_artifact)


def _from_langchain(tool: Any) -> PythonTool:
    from langchain_core.utils.function_calling import convert_to_openai_tool

    function = _function_of(tool)
    own = describe_function(function) if inspect.isroutine(function) else Tool(name=tool.name)
    parameters = convert_to_openai_tool(tool)["function"].get("parameters") or {"type": "object"}
    parameters = without_titles(inline_local_refs(parameters))
    for name, schema in parameters.get("properties", {}).items():
        if description := own.properties.get(name, {}).get("description"):
            schema.setdefault("description", description)
    definition = Tool(
        name=tool.name,
        description=tool.description,
        parameters=parameters,
        returns=own.returns if tool.response_format == "content" else None,
        effect=read_effect_hints(tool.metadata),
    )

    def as_result(message: Any) -> Any:
        content = getattr(message, "content", message)
        return ToolResult(str(content), is_error=True) if getattr(message, "status", None) == "error" else content

    async def run_async(call: dict[str, Any]) -> Any:
        return as_result(await tool.ainvoke(call))

    def run(arguments: dict[str, Any]) -> Any:
        # Given a whole call, LangChain answers with the message that an agent would see, and says if it is an error.
        call = {"type": "tool_call", "id": "call", "name": tool.name, "args": arguments}
        return run_async(call) if inspect.iscoroutinefunction(function) else as_result(tool.invoke(call))

    return PythonTool(definition, run)
