"""WebSockets, passed on as bytes, so that extensions, pings and close codes are the two ends' own."""

import asyncio
from contextlib import closing, suppress

from aiohttp import web
from yarl import URL


async def tunnel(request: web.BaseRequest, url: URL, timeout: float) -> None:
    """Join the client to `url` until one of them leaves. Raises `OSError` if the upstream does not answer."""
    lines = [f"{request.method} {url.raw_path_qs} HTTP/1.1".encode(), f"Host: {url.host_port_subcomponent}".encode()]
    lines += [name + b": " + value for name, value in request.raw_headers if name.lower() != b"host"]
    async with asyncio.timeout(timeout):
        reader, writer = await asyncio.open_connection(url.raw_host, url.port, ssl=url.scheme == "https")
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
            await _join(request.transport, head, reader, writer)


async def _join(
    client: asyncio.Transport, head: bytes, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    http = client.get_protocol()
    from_client = asyncio.StreamReader()
    protocol = asyncio.StreamReaderProtocol(from_client)
    client.set_protocol(protocol)
    protocol.connection_made(client)
    to_client = asyncio.StreamWriter(client, protocol, from_client, asyncio.get_running_loop())
    to_client.write(head)
    pumps = [asyncio.create_task(_pump(*ends)) for ends in ((reader, to_client), (from_client, writer))]
    try:
        await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for pump in pumps:
            pump.cancel()
        lost = client.is_closing()
        client.set_protocol(http)
        client.close()
        if lost:
            http.connection_lost(None)


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
