"""Tools of a running MCP server, through the official SDK."""

import json
import logging
import os
import shlex
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from typing import Any, TextIO
from urllib.parse import urlsplit

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from goalpath.formats.tool_lists import parse_tools
from goalpath.schemas.errors import InputError
from goalpath.schemas.tool import Tool
from goalpath.tools.runner import ToolResult, failure, server_headers

START_TIMEOUT = 60.0
_MAX_PAGES = 1000

# Without a handler, the SDK's tracebacks would reach the terminal beside our own message about the same fault.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class McpRunner:
    """`address` is a URL, or the words of a command that speaks MCP on its standard streams."""

    is_server = True

    def __init__(self, address: str | list[str], timeout: float) -> None:
        self._address = address
        self._timeout = timeout
        self._connection: ExitStack | None = None
        self._changed = False
        self.tools = self._connect()

    def has_code(self, name: str) -> bool:
        return True

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        try:
            if not self._connection:
                self._connect()
            self._changed |= any(tool.name == name and tool.effect != "read" for tool in self.tools)
            result: ToolResult = self._portal.call(self._call, name, arguments)
            return result
        except Exception as error:
            # An error that the server sent leaves it in order. After anything else, the connection is in doubt.
            if getattr(error, "code", None) not in (-32601, -32602, -32603):
                self.close()
            return failure(f"{name} failed: {_root_cause(error)}")

    def reset(self) -> None:
        if self._changed:
            self.close()

    def close(self) -> None:
        connection, self._connection, self._changed = self._connection, None, False
        if connection:
            with suppress(Exception):  # A connection that has already broken repeats its fault here.
                connection.close()

    def _connect(self) -> list[Tool]:
        with ExitStack() as stack:
            log = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            try:
                self._portal = stack.enter_context(start_blocking_portal())
                self._client, tools = stack.enter_context(self._portal.wrap_async_context_manager(self._session(log)))
            except Exception as error:
                log.seek(0)
                said = "".join(f" It said: {line[:300]}" for line in log.read().strip().splitlines()[-1:])
                shown = self._address.partition("?")[0] if isinstance(self._address, str) else shlex.join(self._address)
                raise InputError(
                    f"{shown}: no MCP server answered ({_root_cause(error)}). Check the address or the command.{said}"
                ) from None
            self._connection = stack.pop_all()
        return tools

    @asynccontextmanager
    async def _session(self, log: TextIO) -> AsyncIterator[tuple[Client, list[Tool]]]:
        with anyio.fail_after(max(self._timeout, START_TIMEOUT)) as starting:
            async with AsyncExitStack() as stack:
                if isinstance(self._address, list):
                    command, *words = self._address
                    parameters = StdioServerParameters(command=command, args=words, env=dict(os.environ))
                    transport: Any = stdio_client(parameters, log)
                elif urlsplit(self._address).path.rstrip("/").endswith("/sse"):
                    transport = sse_client(self._address, headers=server_headers())
                else:
                    http = await stack.enter_async_context(httpx2.AsyncClient(headers=server_headers(), timeout=None))
                    transport = streamable_http_client(self._address, http_client=http)
                client = await stack.enter_async_context(Client(transport, validate_tool_results=False))
                tools = await _list_tools(client)
                starting.deadline = float("inf")
                yield client, tools

    async def _call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        with anyio.fail_after(self._timeout):
            result = await self._client.call_tool(name, arguments)
        texts = [item.text for item in result.content if item.type == "text"]
        structured = result.structured_content
        # Servers wrap a plain text as {"result": text}, which would hide one that starts with "Error".
        if structured is not None and not result.is_error and structured != {"result": "\n".join(texts)}:
            return ToolResult(json.dumps(structured, ensure_ascii=False))
        others = [f"[{item.type}]" for item in result.content if item.type != "text"]
        return ToolResult("\n".join(texts or others), bool(result.is_error))


async def _list_tools(client: Client) -> list[Tool]:
    tools, cursor = [], None
    for _ in range(_MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        # Only what the server sent counts as written out, not the SDK's defaults.
        tools += parse_tools(page.model_dump(mode="json", by_alias=True, exclude_unset=True)["tools"])
        if not (cursor := page.next_cursor):
            return tools
    raise ValueError(f"its list of tools has more than {_MAX_PAGES} pages")


def _root_cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return "no answer in time" if isinstance(error, TimeoutError) else str(error).split("\n")[0] or type(error).__name__
