"""Sends this process's model requests through a cassette, by the variables that the providers' SDKs read."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple
from unittest.mock import patch

from goalpath.files.disk import StrPath
from goalpath.recorder.background_proxy import background_proxy
from goalpath.recorder.cassette import Cassette


class _Provider(NamedTuple):
    default_url: str
    url_variables: tuple[str, ...]
    """The SDK's, and then litellm's."""
    key_variables: tuple[str, ...] = ()


_PROVIDERS = (
    _Provider("https://api.openai.com/v1", ("OPENAI_BASE_URL", "OPENAI_API_BASE"), ("OPENAI_API_KEY",)),
    _Provider("https://api.anthropic.com", ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"), ("ANTHROPIC_API_KEY",)),
    _Provider("https://generativelanguage.googleapis.com", ("GOOGLE_GEMINI_BASE_URL",), ("GEMINI_API_KEY",)),
    _Provider("https://generativelanguage.googleapis.com/v1beta", ("GEMINI_API_BASE",)),
)
_DUMMY_KEY = "offline"


class ModelRoutes:
    """One proxy for each upstream, all with the same cassette."""

    def __init__(self, cassette: Cassette, proxies: ExitStack) -> None:
        self.cassette = cassette
        self._proxies = proxies
        self._urls: dict[str, str] = {}

    def url_for(self, upstream: str) -> str:
        """The base URL to use in place of `upstream`."""
        if upstream not in self._urls:
            url = self._proxies.enter_context(background_proxy(upstream, cassette=self.cassette)).url
            self._urls |= {upstream: url, url: url}
        return self._urls[upstream]


@contextmanager
def route_models(folder: StrPath, *, offline: bool = False) -> Iterator[ModelRoutes]:
    """Applies to the clients that are made during the block, unless their code names a base URL."""
    with ExitStack() as stack:
        routes = ModelRoutes(Cassette(folder, offline=offline), stack)
        variables: dict[str, str] = {}
        for provider in _PROVIDERS:
            upstream = next(filter(None, map(os.environ.get, provider.url_variables)), provider.default_url)
            variables |= dict.fromkeys(provider.url_variables, routes.url_for(upstream))
            if offline:  # Clients do not start without a key.
                variables |= {name: _DUMMY_KEY for name in provider.key_variables if not os.environ.get(name)}
        if offline:  # The OpenAI Agents SDK would upload its traces past the proxy.
            variables["OPENAI_AGENTS_DISABLE_TRACING"] = "1"
        # Behind a company proxy, the SDKs would send it their requests for loopback too.
        exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        if exempt != "*":
            variables |= dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(filter(None, [exempt, "127.0.0.1"])))
        with patch.dict(os.environ, variables):
            yield routes
