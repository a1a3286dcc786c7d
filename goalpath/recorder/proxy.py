"""A reverse proxy that changes nothing and holds nothing back."""

import asyncio
import json
import logging
import re
import socket
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp
from aiohttp import web
from multidict import CIMultiDict

from goalpath.recorder.addresses import Upstream, is_own
from goalpath.recorder.bodies import Body
from goalpath.recorder.observer import Observer
from goalpath.recorder.traffic import Traffic
from goalpath.recorder.tunnel import tunnel

_HOP_BY_HOP = frozenset(
    """connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer transfer-encoding
    upgrade host expect""".split()
)
_HEADER_BYTES = 2**16
_READ_AT_ONCE = 2**20
_GRACE_SECONDS = 2
# Clients act on these without waiting for the body's end.
_LAST_EVENT = re.compile(rb'(?:\[DONE\]|"message_stop" *\}) *\r?\n\r?\n\Z')
# aiohttp logs the text of a request that it cannot parse, credentials and all.
_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)


@asynccontextmanager
async def serving(
    listener: socket.socket, upstream: Upstream, observer: Observer, names: Collection[str], timeout: float
) -> AsyncIterator[None]:
    """Serve while the block runs. `observer` sees each exchange once. `timeout` is the longest silence in seconds."""
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(total=None, connect=timeout, sock_read=timeout),
        cookie_jar=aiohttp.DummyCookieJar(),
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        auto_decompress=False,
        max_line_size=_HEADER_BYTES,
        max_field_size=_HEADER_BYTES,
    ) as client:
        server = web.Server(
            _Proxy(client, upstream, observer, {name.lower() for name in names}, timeout).handle,
            handler_cancellation=True,
            auto_decompress=False,
            access_log=None,
            logger=_SILENT,
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
        )
        runner = web.ServerRunner(server, shutdown_timeout=_GRACE_SECONDS / 2)
        await runner.setup()
        try:
            await web.SockSite(runner, listener, backlog=1024).start()
            yield
        finally:
            await runner.cleanup()


class _Response(web.StreamResponse):
    """A response without the headers that aiohttp makes up where they are missing."""

    async def _prepare_headers(self) -> None:
        missing = [name for name in ("Content-Type", "Date", "Server") if name not in self.headers]
        await super()._prepare_headers()
        for name in missing:
            self.headers.pop(name, None)


@dataclass(frozen=True)
class _Proxy:
    client: aiohttp.ClientSession
    upstream: Upstream
    observer: Observer
    names: set[str]
    timeout: float

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if refusal := self._refusal(request):
            return _error(403, refusal)
        path, _, query = request.raw_path.partition("?")
        sent = Body(request.headers.get("Content-Encoding", ""))
        traffic = Traffic(request.method, path, query, request.headers, sent)
        response, rest = _Response(), b""
        try:
            if request.headers.get("Upgrade", "").lower() == "websocket":
                await tunnel(request, self.upstream.url(request.raw_path), self.timeout)
                traffic.method, traffic.broke = "WebSocket", None
                return response
            rest = await self._relay(request, response, traffic)
            traffic.broke = None
        except (aiohttp.ClientError, OSError) as error:
            if request.transport is None or request.transport.is_closing():
                return response
            status, traffic.broke = self._fault(error)
            if not response.prepared:
                return _error(status, traffic.broke)
            request.transport.close()  # Without the body's proper end, so the client can tell that it was cut.
            return response
        finally:
            self._see_once(traffic)
        await response.write_eof(rest)
        return response

    def _see_once(self, traffic: Traffic) -> None:
        """Called ahead of the last bytes, so that what a client has seen to its end is in the journal."""
        if not traffic.seen:
            traffic.seen = True
            self.observer.see(traffic)

    def _refusal(self, request: web.BaseRequest) -> str | None:
        if not request.raw_path.startswith("/"):
            return "this is no HTTP proxy for other hosts. Use its address as the client's base URL"
        host = request.headers.get("Host", "localhost")
        if is_own(host, self.names) or is_own(host, request.get_extra_info("sockname", ())[:1]):
            return None
        return "the Host header does not name this proxy. If the name is yours, give it with --allow-host"

    async def _relay(self, request: web.BaseRequest, response: web.StreamResponse, traffic: Traffic) -> bytes:
        """Pass the request on, and the response back except for its last bytes, which are returned."""
        body = await _body(request, traffic.request)
        if isinstance(body, bytes):
            # A timer, unlike `call_soon`, lets the request go out first.
            asyncio.get_running_loop().call_later(0, self.observer.expect, traffic)
        async with self.client.request(
            request.method,
            self.upstream.url(request.raw_path),
            headers=_end_to_end(request.headers),
            data=body,
            allow_redirects=False,
        ) as answer:
            traffic.status, traffic.response = answer.status, Body(answer.headers.get("Content-Encoding", ""))
            response.set_status(answer.status, answer.reason)
            response.headers.extend(_end_to_end(answer.headers))
            await response.prepare(request)
            while True:
                chunk = await answer.content.readany()
                traffic.response.add(chunk)
                if answer.content.at_eof():
                    return chunk
                if _LAST_EVENT.search(chunk[-40:]):
                    traffic.broke = None
                    self._see_once(traffic)
                await response.write(chunk)

    def _fault(self, error: Exception) -> tuple[int, str]:
        """The status and the reason. The error's own text is not used, since it may quote the query string."""
        if isinstance(error, asyncio.TimeoutError):
            return 504, f"{self.upstream.base} was silent for {self.timeout:g} s"
        if isinstance(error, aiohttp.ClientSSLError):
            return 502, f"{self.upstream.base} has no TLS certificate that this machine trusts"
        if isinstance(error, aiohttp.ClientConnectorError) or not isinstance(error, aiohttp.ClientError):
            return 502, f"{self.upstream.base} cannot be reached"
        return 502, f"{self.upstream.base} broke off its response"


async def _body(request: web.BaseRequest, copy: Body) -> bytes | AsyncIterator[bytes] | None:
    async def chunks() -> AsyncIterator[bytes]:
        async for chunk in request.content.iter_any():
            copy.add(chunk)
            yield chunk

    if not request.body_exists:
        return None
    if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    if request.content_length is None or request.content_length > _READ_AT_ONCE:
        return chunks()
    return b"".join([chunk async for chunk in chunks()])


def _end_to_end(headers: Mapping[str, str]) -> CIMultiDict[str]:
    dropped = _HOP_BY_HOP.union(headers.get("Connection", "").lower().replace(",", " ").split())
    return CIMultiDict([(name, value) for name, value in headers.items() if name.lower() not in dropped])


def _error(status: int, reason: str) -> web.Response:
    body = {"error": {"type": "goalpath_proxy", "message": f"goalpath: {reason}."}}
    return web.Response(status=status, text=json.dumps(body), content_type="application/json")
