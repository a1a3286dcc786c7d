"""HTTP requests to an agent's server, with errors that are fit to be a verdict's reason."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from goalpath.formats.messages import MALFORMED
from goalpath.formats.sse import Event, parse_events
from goalpath.network import explain_connection_error, open_session
from goalpath.orchestrate import TOKEN_VARIABLE
from goalpath.schemas.errors import InputError
from goalpath.simulator.agents.interface import AgentError
from goalpath.simulator.user_code import shorten_error

MAX_RESPONSE_BYTES = 64 * 2**20
SESSION_OPTIONS: dict[str, Any] = {"keep_alive": False, "timeout": aiohttp.ClientTimeout()}
"""A turn has its own timeout, and cannot be sent again if the server has closed an idle connection."""


class HttpStatusError(AgentError):
    def __init__(self, url: str, response: aiohttp.ClientResponse, body: bytes) -> None:
        status, detail = response.status, body.decode(errors="replace")
        if token := response.request_info.headers.get("Authorization", "").partition(" ")[2]:
            detail = detail.replace(token, "[token]")
        detail = shorten_error(detail)
        remedy = f"Put a valid token in {TOKEN_VARIABLE}" if status in (401, 403) else "Check the address and its log"
        super().__init__(
            f"The agent at {_strip_credentials(url)} answered with status {status} ({detail or 'no text'}). {remedy}."
        )
        self.status = status


def open_http_session(url: str) -> aiohttp.ClientSession:
    """Open a session with the bearer token, if there is one."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    return open_session(url, headers={"Authorization": f"Bearer {token}"} if token else {}, **SESSION_OPTIONS)


async def fetch_events(
    session: aiohttp.ClientSession,
    method: str,
    url: str,
    on_events: Callable[[list[Event]], None] | None = None,
    **options: Any,
) -> list[Event]:
    """Return the JSON objects in the response. `on_events` receives those of a stream as they arrive."""
    body, parsed_bytes = bytearray(), 0
    try:
        async with session.request(method, url, allow_redirects=False, **options) as response:
            if response.status >= 300:
                raise HttpStatusError(url, response, await response.content.read(10_000))
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MAX_RESPONSE_BYTES:
                    limit = f"{MAX_RESPONSE_BYTES // 2**20} MiB"
                    raise AgentError(f"The agent at {_strip_credentials(url)} sent more than {limit}.")
                if on_events and b"\n" in chunk:
                    lines, parsed_bytes = bytes(body[parsed_bytes : (end := body.rindex(b"\n"))]), end
                    with suppress(*MALFORMED):  # The whole body is read again below.
                        on_events(parse_events(lines))
    except InputError as error:  # No token could be had, or it was refused.
        raise AgentError(str(error)) from None
    except aiohttp.ClientError as error:
        if reason := explain_connection_error(error):
            raise AgentError(f"The agent at {_strip_credentials(url)} cannot be reached: {reason}.") from None
        detail = str(error).rstrip(".") or type(error).__name__
        raise AgentError(
            f"The connection to the agent at {_strip_credentials(url)} failed ({detail}). Check the address, and that "
            "it is up."
        ) from None
    return parse_events(bytes(body))


@contextmanager
def translate_parse_errors(url: str) -> Iterator[None]:
    """Turn an answer of an unexpected shape into an `AgentError`."""
    try:
        yield
    except MALFORMED as error:
        raise AgentError(
            f"The answer of the agent at {_strip_credentials(url)} cannot be read ({type(error).__name__}: {error}). "
            "Check that --agent names the right kind."
        ) from None


def _strip_credentials(url: str) -> str:
    """Remove the parts that may contain credentials, since error messages are saved."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
