"""A reverse proxy that forwards every byte unchanged and without delay."""

import asyncio
import json
import logging
import re
import socket
import ssl
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass

import aiohttp
from aiohttp import web
from multidict import CIMultiDict
from yarl import URL

from goalpath.formats.messages import MALFORMED
from goalpath.network import explain_connection_error, open_session, open_stream
from goalpath.recorder.addresses import Upstream, explain_refusal
from goalpath.recorder.cassette import Cassette, CassetteMiss
from goalpath.recorder.observer import Observer
from goalpath.recorder.traffic import BodyCopy, Traffic, UnreadableBody
from goalpath.schemas.errors import InputError

_HOP_BY_HOP = frozenset(
    """connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer transfer-encoding
    upgrade host expect""".split()
)
_MAX_HEADER_BYTES = 2**16
_MAX_BUFFERED_BYTES = 2**20
_SHUTDOWN_SECONDS = 2
# Clients act on these without waiting for the body's end.
_LAST_EVENT = re.compile(rb'(?:\[DONE\]|"message_stop" *\}) *\r?\n\r?\n\Z')
_SIGV4_REFUSAL = (
    "a request signed with AWS SigV4 cannot pass, since the signature covers the address that the proxy changes. "
    "Give the agent a Bedrock API key in AWS_BEARER_TOKEN_BEDROCK, and for boto3 record with --certificate"
)
# aiohttp logs the text of a request that it cannot parse, credentials and all.
_SILENT_LOGGER = logging.Logger(__name__, logging.CRITICAL + 1)


@asynccontextmanager
async def serve_proxy(
    listener: socket.socket,
    upstream: Upstream,
    observer: Observer,
    allowed_hosts: Collection[str],
    timeout: float,
    tls: ssl.SSLContext | None,
    cassette: Cassette | None,
) -> AsyncIterator[None]:
    """Serve while the block runs. `observer` gets each exchange once. `timeout` is the longest silence in seconds."""
    async with open_session(
        upstream.base,
        timeout=aiohttp.ClientTimeout(total=None, connect=timeout, sock_read=timeout),
        cookie_jar=aiohttp.DummyCookieJar(),
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        auto_decompress=False,
        max_line_size=_MAX_HEADER_BYTES,
        max_field_size=_MAX_HEADER_BYTES,
    ) as client:
        server = web.Server(
            _Proxy(client, upstream, observer, {name.lower() for name in allowed_hosts}, timeout, cassette).handle,
            handler_cancellation=True,
            auto_decompress=False,
            access_log=None,
            logger=_SILENT_LOGGER,
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
        )
        runner = web.ServerRunner(server, shutdown_timeout=_SHUTDOWN_SECONDS / 2)
        await runner.setup()
        try:
            await web.SockSite(runner, listener, ssl_context=tls, backlog=1024).start()
            yield
        finally:
            await runner.cleanup()


class _BareResponse(web.StreamResponse):
    """A response without the headers that aiohttp makes up where they are missing."""

    async def _prepare_headers(self) -> None:
        missing = [name for name in ("Content-Type", "Date", "Server") if name not in self.headers]
        await super()._prepare_headers()
        for name in missing:
            self.headers.pop(name, None)

    def send_headers_with_body(self) -> None:
        """Saves a system call here and a wake-up of the client. Call it before `prepare`."""
        self._send_headers_immediately = False


@dataclass(frozen=True)
class _Proxy:
    client: aiohttp.ClientSession
    upstream: Upstream
    observer: Observer
    allowed_hosts: set[str]
    timeout: float
    cassette: Cassette | None

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if not request.raw_path.startswith("/"):
            return _build_error(
                403, "this is not an HTTP proxy for other hosts. Use its address as the client's base URL"
            )
        local_address = request.get_extra_info("sockname", ("",))[0]
        if refusal := explain_refusal(request.headers, self.allowed_hosts, local_address):
            return _build_error(403, refusal)
        path, _, query = request.raw_path.partition("?")
        if self._breaks_signature(request.headers, query):
            self.observer.counts.add("failed", _SIGV4_REFUSAL)
            return _build_error(403, _SIGV4_REFUSAL)
        sent = BodyCopy(request.headers.get("Content-Encoding", ""))
        traffic = Traffic(request.method, path, query, request.headers, sent)
        response, last_bytes = _BareResponse(), b""
        try:
            if request.headers.get("Upgrade", "").lower() == "websocket":
                if self.cassette and self.cassette.offline:
                    raise CassetteMiss("a cassette cannot answer a WebSocket. Have the agent use HTTP")
                await _tunnel_websocket(request, self.upstream.url(request.raw_path), self.timeout)
                traffic.method, traffic.interruption = "WebSocket", None
                return response
            last_bytes = await self._relay(request, response, traffic)
            traffic.interruption = None
        except CassetteMiss as miss:
            traffic.interruption = str(miss)
            return _build_error(400, traffic.interruption)  # A status after which clients do not try again.
        except (aiohttp.ClientError, OSError) as error:
            if request.transport is None or request.transport.is_closing():
                return response
            status, traffic.interruption = self._explain_error(error)
            if not response.prepared:
                return _build_error(status, traffic.interruption)
            request.transport.close()  # Without the body's proper end, so the client can tell that it was cut.
            return response
        finally:
            self._observe_once(traffic)
        await response.write_eof(last_bytes)
        return response

    def _breaks_signature(self, headers: Mapping[str, str], query: str) -> bool:
        is_signed = headers.get("Authorization", "").startswith("AWS4-") or "X-Amz-Algorithm=AWS4-" in query
        return is_signed and headers.get("Host") != URL(self.upstream.base).host_port_subcomponent

    def _observe_once(self, traffic: Traffic) -> None:
        """Called before the last bytes are sent, so that every response that a client got in full is in the journal."""
        if not traffic.observed:
            traffic.observed = True
            self.observer.observe(traffic)
            if self.cassette and not traffic.replayed:
                try:
                    self.cassette.store(traffic)
                except InputError as error:
                    self.observer.counts.add("unwritten", str(error))
                except (UnreadableBody, *MALFORMED):
                    pass  # The observer has reported it.

    async def _relay(self, request: web.BaseRequest, response: _BareResponse, traffic: Traffic) -> bytes:
        """Pass the request on, and the response back except for its last bytes, which are returned."""
        body = await _read_body(request, traffic.request)
        if self.cassette:
            if isinstance(body, AsyncIterator):
                body = b"".join([chunk async for chunk in body])
            if stored := self.cassette.find(traffic):
                traffic.status, traffic.replayed = 200, True
                traffic.response.add(stored.body)
                response.content_type, response.content_length = stored.content_type, len(stored.body)
                await response.prepare(request)
                return stored.body
        async with self.client.request(
            request.method,
            self.upstream.url(request.raw_path),
            headers=_drop_hop_by_hop(request.headers),
            data=body,
            allow_redirects=False,
        ) as upstream_response:
            traffic.status = upstream_response.status
            traffic.response = BodyCopy(upstream_response.headers.get("Content-Encoding", ""))
            response.set_status(upstream_response.status, upstream_response.reason)
            response.headers.extend(_drop_hop_by_hop(upstream_response.headers))
            has_arrived = upstream_response.content.is_eof()
            if has_arrived:
                response.send_headers_with_body()
            await response.prepare(request)
            if not has_arrived and isinstance(body, bytes):
                self.observer.parse_request_early(traffic)
            while True:
                chunk = await upstream_response.content.readany()
                traffic.response.add(chunk)
                if upstream_response.content.at_eof():
                    return chunk
                if _LAST_EVENT.search(chunk[-40:]):
                    traffic.interruption = None
                    self._observe_once(traffic)
                await response.write(chunk)

    def _explain_error(self, error: Exception) -> tuple[int, str]:
        """The status and the reason. The error's own text is not used, since it may quote the query string."""
        if isinstance(error, asyncio.TimeoutError):
            return 504, f"{self.upstream.base} was silent for {self.timeout:g} s"
        if reason := explain_connection_error(error):
            return 502, f"{self.upstream.base} cannot be reached: {reason}"
        if isinstance(error, aiohttp.ClientConnectorError) or not isinstance(error, aiohttp.ClientError):
            return 502, f"{self.upstream.base} cannot be reached"
        return 502, f"{self.upstream.base} broke off its response"


async def _read_body(request: web.BaseRequest, copy: BodyCopy) -> bytes | AsyncIterator[bytes] | None:
    if not request.body_exists:
        return None
    if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    if request.content_length is None or request.content_length > _MAX_BUFFERED_BYTES:
        return _stream_body(request, copy)
    body = await request.content.read()
    copy.add(body)
    return body


async def _stream_body(request: web.BaseRequest, copy: BodyCopy) -> AsyncIterator[bytes]:
    async for chunk in request.content.iter_any():
        copy.add(chunk)
        yield chunk


def _drop_hop_by_hop(headers: Mapping[str, str]) -> CIMultiDict[str]:
    dropped = _HOP_BY_HOP.union(headers.get("Connection", "").lower().replace(",", " ").split())
    return CIMultiDict([(name, value) for name, value in headers.items() if name.lower() not in dropped])


def _build_error(status: int, reason: str) -> web.Response:
    message = f"goalpath: {reason}."
    body = {"error": {"type": "goalpath_proxy", "message": message}, "message": message}  # AWS clients read the second.
    return web.Response(status=status, text=json.dumps(body), content_type="application/json")


async def _tunnel_websocket(request: web.BaseRequest, url: URL, timeout: float) -> None:
    """Relay a WebSocket as bytes, so that extensions, pings and close codes pass unchanged.

    Returns when either end leaves. Raises `OSError` if the upstream does not answer.
    """
    lines = [f"{request.method} {url.raw_path_qs} HTTP/1.1".encode(), f"Host: {url.host_port_subcomponent}".encode()]
    lines += [name + b": " + value for name, value in request.raw_headers if name.lower() != b"host"]
    async with asyncio.timeout(timeout):
        reader, writer = await open_stream(url)
    with closing(writer):
        writer.write(b"\r\n".join(lines) + b"\r\n\r\n")
        try:
            head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), timeout)
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            raise ConnectionError from None
        if head.partition(b" ")[2][:3] != b"101":
            # Later requests on this connection would pass unrecorded.
            head = head.replace(b"\r\n", b"\r\nConnection: close\r\n", 1)
        if request.transport:
            await _relay_both_ways(request.transport, head, reader, writer)


async def _relay_both_ways(
    client: asyncio.Transport, head: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    http = client.get_protocol()
    from_client = asyncio.StreamReader()
    protocol = asyncio.StreamReaderProtocol(from_client)
    client.set_protocol(protocol)
    protocol.connection_made(client)
    to_client = asyncio.StreamWriter(client, protocol, from_client, asyncio.get_running_loop())
    to_client.write(head)
    tasks = [asyncio.create_task(_copy_stream(*ends)) for ends in ((reader, to_client), (from_client, writer))]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        lost = client.is_closing()
        client.set_protocol(http)
        client.close()
        if lost:
            http.connection_lost(None)


async def _copy_stream(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
