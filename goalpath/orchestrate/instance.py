"""An Orchestrate server, and sessions whose requests carry a valid token."""

import asyncio
import os
import threading
import time
from pathlib import Path
from typing import Any

import aiohttp
from yarl import URL

from goalpath.files.disk import read_text
from goalpath.formats.yaml_text import parse_yaml
from goalpath.network import open_session
from goalpath.orchestrate import ACTIVE_ENVIRONMENT_ALIAS, TOKEN_VARIABLE
from goalpath.orchestrate.login import LoginRefusedError, find_login
from goalpath.schemas.errors import InputError

_ADK_CONFIG = ".config/orchestrate/config.yaml"
_ADK_TOKENS = ".cache/orchestrate/credentials.yaml"
_RENEW_AFTER = 0.8
"""The share of a token's lifetime for which it is used."""
_RETRY_SECONDS = (1.0, 4.0)
_MAX_RETRY_SECONDS = 30


class Instance:
    """The server at a URL, or that of the ADK's active environment. Its sessions share one token, on any thread.

    Raises `InputError` if the settings cannot be used.
    """

    def __init__(self, address: str) -> None:
        self._adk_name: str | None
        self._adk_name, settings = _read_adk_environment() if address == ACTIVE_ENVIRONMENT_ALIAS else (None, {})
        self.url: str = settings.get("wxo_url", address)
        self._token = "" if self._adk_name else os.environ.get(TOKEN_VARIABLE, "").strip()
        self._login = None if self._token else find_login(URL(self.url), settings)
        self._renew_at = 0.0
        self._refusal: str | None = None
        self._lock = threading.Lock()

    def open_session(self, **options: Any) -> aiohttp.ClientSession:
        """A request in this session raises `InputError` if there is no token, or the server refuses it."""
        return open_session(self.url, middlewares=(_retry_when_busy, self._authorize), **options)

    async def _authorize(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        if token := await asyncio.to_thread(self._get_token):
            request.headers["Authorization"] = f"Bearer {token}"
        response = await send(request)
        if response.status == 401 and self._login:
            response.close()
            request.headers["Authorization"] = f"Bearer {await asyncio.to_thread(self._get_token, token)}"
            response = await send(request)
        if response.status in (401, 403):
            response.close()
            raise InputError(f"{request.url.origin()}{request.url.path} answers {response.status}. {self._remedy}.")
        return response

    def _get_token(self, refused: str | None = None) -> str:
        """Blocks while a token is fetched. Sessions have different event loops, so only a thread's lock can serve."""
        with self._lock:
            if self._refusal:
                raise InputError(self._refusal)
            if self._login and (self._token == refused or time.time() >= self._renew_at):
                try:
                    self._token, lifetime = asyncio.run(self._login.fetch_token())
                except LoginRefusedError as error:
                    self._refusal = str(error)
                    raise
                self._renew_at = time.time() + lifetime * _RENEW_AFTER
            elif self._adk_name and not self._login:  # Read each time, since the ADK may have renewed it.
                self._token = str(_read_adk_value(_ADK_TOKENS, "auth", self._adk_name, "wxo_mcsp_token") or "")
            return self._token

    @property
    def _remedy(self) -> str:
        if self._login:
            return "The login succeeded, so check that its user has access to this instance"
        if self._adk_name:
            return f"Run `orchestrate env activate {self._adk_name}` again, or set WO_API_KEY"
        if self._token:
            return f"The token in {TOKEN_VARIABLE} is wrong or has expired. Unset it and set WO_API_KEY, or replace it"
        if os.environ.get("WO_API_KEY"):
            return (
                "WO_API_KEY was not used, as it may be meant for another server. Set WO_INSTANCE to this one, and "
                f"WO_USERNAME if it is on premises. For Developer Edition, write {ACTIVE_ENVIRONMENT_ALIAS} "
                "in place of the URL"
            )
        return (
            f"Set {TOKEN_VARIABLE} to a bearer token or WO_API_KEY to an API key, or write {ACTIVE_ENVIRONMENT_ALIAS} "
            "in place of the URL to use the ADK's active environment"
        )


async def _retry_when_busy(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """A turn is sent again only if the server did not take it. After another error its tools may have run."""
    for seconds in _RETRY_SECONDS:
        response = await send(request)
        if response.status not in (429, 503) and not (response.status >= 500 and request.method == "GET"):
            return response
        response.close()
        asked = response.headers.get("Retry-After", "")
        await asyncio.sleep(min(int(asked), _MAX_RETRY_SECONDS) if asked.isdecimal() else seconds)
    return await send(request)


def _read_adk_environment() -> tuple[str, dict[str, Any]]:
    name = _read_adk_value(_ADK_CONFIG, "context", "active_environment")
    settings = _read_adk_value(_ADK_CONFIG, "environments", str(name))
    if not isinstance(settings, dict) or not str(settings.get("wxo_url")).startswith(("http://", "https://")):
        raise InputError(
            f"{Path.home() / _ADK_CONFIG}: has no active environment with a URL. Run `orchestrate env activate NAME`."
        )
    return str(name), settings


def _read_adk_value(file: str, *keys: str) -> Any:
    path = Path.home() / file
    value = parse_yaml(read_text(path), str(path)) if path.exists() else None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
