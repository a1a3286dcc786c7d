"""Requests to an agent's server."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from goalpath.formats.sse import Event, events_in
from goalpath.formats.wire import MALFORMED
from goalpath.simulator.agents.agent import AgentError

TOKEN_VARIABLE = "GOALPATH_AGENT_TOKEN"
MAX_RESPONSE_BYTES = 64 * 2**20


class Refused(AgentError):
    def __init__(self, url: str, status: int, body: bytes) -> None:
        said = " ".join(body[:300].decode(errors="replace").split())
        if token := _token():
            said = said.replace(token, "[token]")
        remedy = f"Put a valid token in {TOKEN_VARIABLE}" if status in (401, 403) else "Check the address and its log"
        super().__init__(f"The agent at {_public(url)} answered with status {status} ({said or 'no text'}). {remedy}.")
        self.status = status


def new_session() -> aiohttp.ClientSession:
    """Without a time limit of its own, since the turn has one."""
    headers = {"Authorization": f"Bearer {_token()}"} if _token() else {}
    # A new connection for each request: a turn cannot be sent again if the server has closed an idle one.
    connector = aiohttp.TCPConnector(force_close=True)
    return aiohttp.ClientSession(connector=connector, headers=headers, timeout=aiohttp.ClientTimeout())


async def fetch(
    session: aiohttp.ClientSession,
    method: str,
    url: str,
    on_events: Callable[[list[Event]], None] | None = None,
    **options: Any,
) -> list[Event]:
    """The JSON objects in a response. `on_events` is given those of a stream as they come."""
    body, seen = bytearray(), 0
    try:
        async with session.request(method, url, allow_redirects=False, **options) as response:
            if response.status >= 300:
                raise Refused(url, response.status, await response.content.read(1000))
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MAX_RESPONSE_BYTES:
                    raise AgentError(f"The agent at {_public(url)} sent more than {MAX_RESPONSE_BYTES // 2**20} MiB.")
                if on_events and b"\n" in chunk:
                    lines, seen = bytes(body[seen : (end := body.rindex(b"\n"))]), end
                    with suppress(*MALFORMED):  # The whole body is read again below.
                        on_events(events_in(lines))
    except aiohttp.ClientError as error:
        said = str(error).rstrip(".") or type(error).__name__
        raise AgentError(
            f"The connection to the agent at {_public(url)} failed ({said}). Check the address, and that it is up."
        ) from None
    return events_in(bytes(body))


@contextmanager
def understanding(url: str) -> Iterator[None]:
    """Turn an answer of an unexpected shape into an `AgentError`."""
    try:
        yield
    except MALFORMED as error:
        raise AgentError(
            f"The answer of the agent at {_public(url)} cannot be read ({type(error).__name__}: {error}). "
            "Check that --agent names the right kind."
        ) from None


def _token() -> str:
    return os.environ.get(TOKEN_VARIABLE, "").strip()


def _public(url: str) -> str:
    """Without the parts that may hold credentials, since reasons are saved."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
