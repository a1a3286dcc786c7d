"""Tools of a running MCP server, through version 1 or 2 of the official SDK. Agent frameworks pin one or the other."""

import base64
import json
import logging
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from importlib import import_module
from typing import Any, TextIO

import anyio
import mcp
from anyio.from_thread import start_blocking_portal
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from goalpath.formats.tool_lists import parse_tools
from goalpath.network import explain_connection_error, find_proxy, tls_context
from goalpath.schemas.errors import InputError
from goalpath.schemas.tool import Tool
from goalpath.tools.credentials import credential_masker
from goalpath.tools.mcp_config import McpServer
from goalpath.tools.runner import ToolResult, failure

_IS_SDK_2 = hasattr(mcp, "Client")
_httpx = import_module("httpx2" if _IS_SDK_2 else "httpx")

START_TIMEOUT = 60.0
_MAX_PAGES = 1000

# Without a handler, the SDK's tracebacks would reach the terminal beside our own message about the same fault.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class McpRunner:
    is_server = True

    def __init__(self, server: McpServer, timeout: float) -> None:
        self._server = server
        self._timeout = timeout
        self._masker = credential_masker(server.headers | server.env, server.secrets)
        self._connection: ExitStack | None = None
        self._changed = False
        self._http_status = 200
        self.tools = self._connect()

    def has_code(self, name: str) -> bool:
        return True

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        try:
            if not self._connection:
                self._connect()
            self._changed |= any(tool.name == name and tool.effect != "read" for tool in self.tools)
            result: ToolResult = self._portal.call(self._call, name, arguments)
        except Exception as error:
            # An error that the server sent leaves it in order. After anything else, the connection is in doubt.
            if getattr(getattr(error, "error", error), "code", None) not in (-32601, -32602, -32603):
                self.close()
            result = failure(f"{name} failed: {self._explain_refusal() or _root_cause(error)}")
        return result._replace(text=self._masker.mask(result.text))

    def reset(self, context: dict[str, Any]) -> None:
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
                last_lines = self._masker.mask(log.read()).strip().splitlines()[-1:]
                said = "".join(f" It said: {line[:300]}" for line in last_lines)
                status = f"HTTP {self._http_status}: " if self._http_status >= 300 else ""
                reason = self._explain_refusal() or (
                    f"no MCP server answered ({status}{_root_cause(error)}). Check the address or the command.{said}"
                )
                raise InputError(self._masker.mask(f"{self._server.label}: {reason}")) from None
            self._connection = stack.pop_all()
        return tools

    def _explain_refusal(self) -> str | None:
        if self._http_status not in (401, 403):
            return None
        return f"the MCP server answered HTTP {self._http_status}. {self._server.credentials_remedy}"

    @asynccontextmanager
    async def _session(self, log: TextIO) -> AsyncIterator[tuple[Any, list[Tool]]]:
        with anyio.fail_after(max(self._timeout, START_TIMEOUT)) as starting:
            async with AsyncExitStack() as stack:
                server = self._server
                if server.command:
                    command, *words = server.command
                    parameters = mcp.StdioServerParameters(command=command, args=words, env=server.env, cwd=server.cwd)
                    transport: Any = stdio_client(parameters, log)
                elif server.uses_sse:
                    transport = sse_client(server.url, httpx_client_factory=self._open_http_client)
                else:
                    http = await stack.enter_async_context(self._open_http_client())
                    transport = streamable_http_client(server.url, http_client=http)
                client: Any
                if _IS_SDK_2:
                    client = await stack.enter_async_context(mcp.Client(transport, validate_tool_results=False))
                else:
                    read, write, *_ = await stack.enter_async_context(transport)
                    client = await stack.enter_async_context(mcp.ClientSession(read, write))
                    await client.initialize()
                tools = await _list_tools(client)
                starting.deadline = float("inf")
                yield client, tools

    def _open_http_client(self, *_: Any, **__: Any) -> Any:
        url = _httpx.URL(self._server.url)

        async def refuse_other_hosts(request: Any) -> None:
            if request.url.netloc != url.netloc or request.url.scheme not in (url.scheme, "https"):
                raise ValueError("it redirects to another server, which must not get this one's credentials")

        async def note_status(response: Any) -> None:
            # The SDK's errors leave the status out. A server may refuse the optional GET and DELETE of a session.
            if response.request.method == "POST" or self._server.uses_sse:
                self._http_status = response.status_code

        proxy = find_proxy(self._server.url)
        return _httpx.AsyncClient(
            headers=self._server.headers,
            timeout=None,
            follow_redirects=True,
            event_hooks={"request": [refuse_other_hosts], "response": [note_status]},
            trust_env=False,
            proxy=proxy and str(proxy),
            verify=tls_context(),
        )

    async def _call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        with anyio.fail_after(self._timeout):
            result = await self._client.call_tool(name, arguments)
        return _read_result(result.model_dump(mode="json", by_alias=True))


def _read_result(result: dict[str, Any]) -> ToolResult:
    """Structured content takes the place of the text items, which repeat it. No other item is left out."""
    items, structured, is_error = result["content"], result.get("structuredContent"), bool(result.get("isError"))
    texts = [_read_item(item) for item in items]
    others = [text for item, text in zip(items, texts, strict=True) if item["type"] != "text"]
    # Servers wrap what is no object as {"result": ...}, which would hide a text that starts with "Error".
    is_wrapper = isinstance(structured, dict) and list(structured) == ["result"]
    repeats_items = is_wrapper and (others or structured == {"result": "\n".join(texts)})
    if structured is not None and not (items and (is_error or repeats_items)):
        texts = [json.dumps(structured, ensure_ascii=False), *others]
    return ToolResult("\n".join(texts), is_error)


def _read_item(item: dict[str, Any]) -> str:
    """The text of a text item or an embedded resource. A link, image or other binary item is named in brackets."""
    content = item.get("resource") or item
    if isinstance(text := content.get("text"), str):
        return text
    media_type = content.get("mimeType") or ""
    if content.get("blob") and (media_type.startswith("text/") or media_type.endswith(("json", "xml"))):
        return base64.b64decode(content["blob"]).decode(errors="replace")
    details = filter(None, (content.get("uri"), content.get("name"), media_type, content.get("description")))
    return f"[{' '.join([item['type'], *details])}]"


async def _list_tools(client: Any) -> list[Tool]:
    tools, cursor = [], None
    for _ in range(_MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        # Only what the server sent counts as written out, not the SDK's defaults.
        sent = page.model_dump(mode="json", by_alias=True, exclude_unset=True)
        tools += parse_tools(sent["tools"])
        if not (cursor := sent.get("nextCursor")):
            return tools
    raise ValueError(f"its list of tools has more than {_MAX_PAGES} pages")


def _root_cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    cause: BaseException | None = error
    while cause:
        if explanation := explain_connection_error(cause):
            return explanation
        cause = cause.__cause__ or cause.__context__
    return "no answer in time" if isinstance(error, TimeoutError) else str(error).split("\n")[0] or type(error).__name__
