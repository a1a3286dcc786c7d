"""Running OpenAPI operations against their server."""

import json
from typing import Any
from urllib.parse import quote, urlencode, urljoin

from goalpath.formats.openapi import FORM, Operation
from goalpath.schemas.errors import InputError
from goalpath.tools.runner import MAX_RESULT_BYTES, ToolResult, failure, server_headers


class OpenApiRunner:
    is_server = True

    def __init__(self, operations: list[Operation], document_url: str, timeout: float) -> None:
        self.tools = [operation.tool for operation in operations]
        self._operations = {operation.tool.name: operation for operation in operations}
        self._document_url = document_url
        self._timeout = timeout

    def has_code(self, name: str) -> bool:
        operation = self._operations[name]
        media_type = operation.media_type or FORM
        can_encode = media_type == FORM or "json" in media_type or media_type.startswith("text/")
        return can_encode and (self._document_url or operation.server).lower().startswith(("http://", "https://"))

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        operation = self._operations[name]
        if not self.has_code(name):
            return failure(f"{name} cannot be run: its document names no server, or its body is a file.")
        try:
            target, headers, body = _request(operation, arguments)
            server = urljoin(self._document_url, operation.server or "/").rstrip("/")
        except ValueError as error:
            return failure(str(error))
        return _send(operation.method, server, target, headers, body, self._timeout)

    def reset(self) -> None:
        pass

    def close(self) -> None:
        pass


def download(url: str, timeout: float) -> str:
    result = _send("GET", url, "", {}, None, timeout)
    if result.is_error:
        raise InputError(f"{url}: cannot be fetched ({result.text[:200].removeprefix('Error: ')}). Check the address.")
    return result.text


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_text, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _pairs(name: str, value: Any) -> list[tuple[str, str]]:
    return [(name, _text(item)) for item in (value if isinstance(value, list) else [value])]


def _request(operation: Operation, arguments: dict[str, Any]) -> tuple[str, dict[str, str], bytes | None]:
    """The path with its query, the headers and the body."""
    slots = operation.slots
    if unknown := [name for name in arguments if name not in slots]:
        raise ValueError(f"{operation.tool.name} has no argument {unknown[0]!r}.")
    given: dict[str, dict[str, Any]] = {place: {} for place in ("path", "query", "header", "cookie", "field", "body")}
    path = operation.path
    for name, slot in slots.items():
        value = arguments.get(name)
        if slot.place == "path":
            # These would lead to another operation's path, which may not be a read.
            if value in (None, "", ".", ".."):
                raise ValueError(f"the argument {name!r} is part of the path, and cannot be {_text(value)!r}.")
            path = path.replace(f"{{{slot.name}}}", quote(_text(value), safe=","))
        elif value is not None or (name in arguments and slot.place == "field"):
            given.setdefault(slot.place, {})[slot.name] = _text(value) if slot.joined else value
    query = urlencode([pair for name, value in given["query"].items() for pair in _pairs(name, value)])
    headers = {name: _text(value) for name, value in given["header"].items()}
    if given["cookie"]:
        headers["Cookie"] = "; ".join(f"{name}={quote(_text(value))}" for name, value in given["cookie"].items())
    body = None
    if operation.media_type:
        headers["Content-Type"] = operation.media_type
        body = _encode_body(given["body"].get("body", given["field"]), operation.media_type).encode()
    return quote(path, safe="/%:@,;=+") + (f"?{query}" if query else ""), headers, body


def _encode_body(body: Any, media_type: str) -> str:
    if media_type == FORM and isinstance(body, dict):
        return urlencode([pair for name, value in body.items() for pair in _pairs(name, value)])
    return json.dumps(body) if "json" in media_type else _text(body)


def _send(
    method: str, server: str, target: str, headers: dict[str, str], body: bytes | None, timeout: float
) -> ToolResult:
    """One exchange. Redirects are not followed, since they lead to addresses that the user did not name."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    import aiohttp
    from yarl import URL

    async def exchange() -> ToolResult:
        url = URL(str(URL(server)) + target, encoded=True)
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=timeout)) as session,
            session.request(method, url, headers=headers | server_headers(), data=body, allow_redirects=False) as reply,
        ):
            data = bytearray()
            async for chunk in reply.content.iter_any():
                data += chunk
                if len(data) > MAX_RESULT_BYTES:
                    return failure(f"the answer is larger than {MAX_RESULT_BYTES // 2**20} MiB.")
            text = data.decode(reply.charset or "utf-8-sig", "replace")
            return ToolResult(text) if reply.status < 300 else failure(f"HTTP {reply.status} {text}".strip())

    try:
        # A thread of its own, because the caller's may already be running an event loop.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, exchange()).result()
    except TimeoutError:
        return failure(f"the server did not answer within {timeout:g} s.")
    except (aiohttp.ClientError, ValueError, LookupError) as error:
        return failure(f"the request failed: {error}")
