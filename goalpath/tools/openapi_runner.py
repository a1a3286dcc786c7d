"""Running OpenAPI operations against their server."""

import json
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from goalpath.formats.openapi import FORM, MULTIPART, ArgumentLocation, Operation
from goalpath.formats.openapi_styles import PLAIN_FIELD, Escape, Style, to_pairs, to_segment, to_text
from goalpath.schemas.errors import InputError
from goalpath.tools.credentials import REMEDY, Credential, credential_masker, read_credentials
from goalpath.tools.runner import MAX_RESULT_BYTES, ToolResult, failure

_escape = partial(quote, safe="")
_REFUSALS = ("Error: HTTP 401", "Error: HTTP 403")

_Pairs = list[tuple[str, str]]


@dataclass
class _Request:
    method: str
    server: str
    path: str = ""
    query: _Pairs = field(default_factory=list)
    cookies: _Pairs = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    """By lower-case name. The path, query and cookies are already escaped."""
    body: bytes | None = None
    parts: _Pairs | None = None
    """The fields of a multipart form."""


class DocumentHost:
    """Where a document came from. `url` is empty for a file.

    A document is often kept elsewhere than its API, so the host gets the credentials only if it asks for them. Then
    they are taken to be its own, and no other server gets them.
    """

    def __init__(self, url: str, timeout: float) -> None:
        self.url = url
        self._timeout = timeout
        self._owns_credentials = False

    def download(self, url: str) -> str:
        result = _send(_Request("GET", url), [], self._timeout)
        if result.text.startswith(_REFUSALS) and (credentials := read_credentials()):
            self._owns_credentials = True
            result = _send(_Request("GET", url), credentials, self._timeout)
        if result.is_error:
            remedy = REMEDY if result.text.startswith(_REFUSALS) else "Check the address."
            reason = result.text[:200].removeprefix("Error: ")
            raise InputError(f"{url.partition('?')[0]}: cannot be fetched ({reason}). {remedy}")
        return result.text

    def shares_credentials_with(self, server: str) -> bool:
        return not self._owns_credentials or urlsplit(server.lower())[:2] == urlsplit(self.url.lower())[:2]


class OpenApiRunner:
    is_server = True

    def __init__(self, operations: list[Operation], host: DocumentHost, timeout: float) -> None:
        self.tools = [operation.tool for operation in operations]
        self._operations = {operation.tool.name: operation for operation in operations}
        self._host = host
        self._timeout = timeout

    def has_code(self, name: str) -> bool:
        operation = self._operations[name]
        has_server = (self._host.url or operation.server).lower().startswith(("http://", "https://"))
        return has_server and operation.is_encodable

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        operation = self._operations[name]
        if not self.has_code(name):
            return failure(f"{name} cannot be run: its document names no server, or its body is a file.")
        try:
            server = urljoin(self._host.url, operation.server or "/").rstrip("/")
            request = _build_request(operation, server, arguments)
        except ValueError as error:
            return failure(str(error))
        is_trusted = self._host.shares_credentials_with(server)
        result = _send(request, read_credentials(operation.security) if is_trusted else [], self._timeout)
        if result.is_error and result.text.startswith("Error: HTTP 401"):
            withheld = "The credentials went to the document's host. Save the document as a file to send them here."
            return result._replace(text=f"{result.text}\n{REMEDY if is_trusted else withheld}")
        return result

    def reset(self, context: dict[str, Any]) -> None:
        pass

    def close(self) -> None:
        pass


def _build_request(operation: Operation, server: str, arguments: dict[str, Any]) -> _Request:
    unknown = [name for name in arguments if name not in operation.slots]
    if unknown and not operation.takes_other_fields:
        raise ValueError(f"{operation.tool.name} has no argument {unknown[0]!r}.")
    slots = operation.slots | {name: ArgumentLocation("field", name, {}, required=False) for name in unknown}
    request = _Request(operation.method, server, operation.path)
    fields: dict[str, Any] = {}
    body: Any = fields
    for name, slot in slots.items():
        value = arguments.get(name)
        if slot.place == "path":
            segment = to_segment(slot.name, value, slot.style, _escape)
            # These would lead to another operation's path, which may not be a read.
            if value is None or segment in ("", ".", ".."):
                raise ValueError(f"the argument {name!r} is part of the path, and cannot be {to_text(value)!r}.")
            request.path = request.path.replace(f"{{{slot.name}}}", segment)
        elif slot.place == "field" and name in arguments:
            fields[slot.name] = value
        elif value is None:
            continue
        elif slot.place == "body":
            body = value
        elif slot.place == "header":
            request.headers[slot.name.lower()] = to_segment(slot.name, value, slot.style)
        else:
            pairs = request.cookies if slot.place == "cookie" else request.query
            pairs += to_pairs(slot.name, value, slot.style, _escape)
    request.path = quote(request.path, safe="/%:@,;=+")
    if operation.media_type:
        styles = {slot.name: slot.style for slot in slots.values() if slot.place == "field"}
        _add_body(request, body, operation.media_type, styles)
    return request


def _add_body(request: _Request, body: Any, media_type: str, styles: dict[str, Style]) -> None:
    def list_fields(escape: Escape) -> _Pairs:
        if not isinstance(body, dict):
            raise ValueError("the argument 'body' is sent as a form, and must be an object.")
        given = [(name, value) for name, value in body.items() if value is not None]
        return [pair for name, value in given for pair in to_pairs(name, value, styles.get(name, PLAIN_FIELD), escape)]

    if media_type.startswith(MULTIPART):
        request.parts = list_fields(str)
        return
    request.headers["content-type"] = media_type
    if media_type.startswith(FORM) and not isinstance(body, str):
        request.body = _join_pairs(list_fields(_escape), "&").encode()
    else:
        request.body = (json.dumps(body) if "json" in media_type else to_text(body)).encode()


def _join_pairs(pairs: _Pairs, separator: str) -> str:
    return separator.join(f"{name}={value}" for name, value in pairs)


def _send(request: _Request, credentials: list[Credential], timeout: float) -> ToolResult:
    """Send a request with `credentials`, and return its result without them."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    for place, name, value in credentials:
        if place == "query":
            request.query.append((_escape(name), _escape(value)))
        elif place == "cookie":
            request.cookies.append((name, value))
        else:
            request.headers[name.lower()] = value
    # A thread of its own, because the caller's may already be running an event loop.
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(asyncio.run, _exchange(request, timeout)).result()
    if not credentials:
        return result
    escaped = [_escape(value) for place, _, value in credentials if place == "query"]
    masker = credential_masker({name: value for _, name, value in credentials}, escaped)
    return result._replace(text=masker.mask(result.text))


async def _exchange(request: _Request, timeout: float) -> ToolResult:
    """Redirects are not followed, since they lead to addresses that the user did not name."""
    import aiohttp
    from yarl import URL

    from goalpath.network import explain_connection_error, open_session

    query = f"?{_join_pairs(request.query, '&')}" if request.query else ""
    headers = request.headers | ({"cookie": _join_pairs(request.cookies, "; ")} if request.cookies else {})
    try:
        url = URL(str(URL(request.server)) + request.path + query, encoded=True)
        body = request.body if request.parts is None else _encode_multipart(request.parts)
        async with (
            open_session(url, timeout=aiohttp.ClientTimeout(total=timeout)) as session,
            session.request(request.method, url, headers=headers, data=body, allow_redirects=False) as reply,
        ):
            data = bytearray()
            async for chunk in reply.content.iter_any():
                data += chunk
                if len(data) > MAX_RESULT_BYTES:
                    return failure(f"the answer is larger than {MAX_RESULT_BYTES // 2**20} MiB.")
            text = data.decode(reply.charset or "utf-8-sig", "replace")
            return ToolResult(text) if reply.status < 300 else failure(f"HTTP {reply.status} {text}".strip())
    except TimeoutError:
        return failure(f"the server did not answer within {timeout:g} s.")
    except (aiohttp.ClientError, ValueError, LookupError) as error:
        return failure(f"the request failed: {explain_connection_error(error) or error}")


def _encode_multipart(parts: _Pairs) -> Any:
    from aiohttp import MultipartWriter

    form = MultipartWriter("form-data")
    for name, text in parts:
        form.append(text).set_content_disposition("form-data", quote_fields=False, name=name)
    return form
