"""Exchanging an API key for a token. The variables have the names that IBM's ADK reads from its `.env` file.

A key goes only to a token service that the user named, or that follows from the instance's address.
"""

import base64
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import aiohttp
from yarl import URL

from goalpath.network import explain_connection_error, is_loopback, open_session
from goalpath.schemas.errors import InputError


class _Service(NamedTuple):
    origin: str | None
    """None if it is the instance's own."""
    path: str


_SERVICES = {
    "ibm_iam": _Service("https://iam.cloud.ibm.com", "/identity/token"),
    "mcsp_v1": _Service("https://iam.platform.saas.ibm.com", "/siusermgr/api/1.0/apikeys/token"),
    "mcsp_v2": _Service("https://account-iam.platform.saas.ibm.com", "/api/2.0/apikeys/token"),
    "cpd": _Service(None, "/icp4d-api/v1/authorize"),
}
_MCSP_V2_BY_REGION = {"germanywestcentral": "https://account-iam.azure.westus3.platform.saas.ibm.com"}
_MCSP_V2_KEY_START = base64.b64encode(b"k2:").decode()
_TIMEOUT_SECONDS = 30
_ASSUMED_LIFETIME = 600
"""Seconds, for a service that does not say."""


class LoginRefusedError(InputError):
    """Trying again would not help, and could lock the account."""


@dataclass(frozen=True)
class Login:
    kind: str
    url: URL
    key: str = field(repr=False)
    username: str
    password: str = field(repr=False)

    async def fetch_token(self) -> tuple[str, float]:
        """A token, and the seconds for which it is valid. No error quotes the service, which may repeat the key."""
        where = f"The token service at {self.url.origin()}{self.url.path}"
        try:
            async with (
                open_session(self.url, timeout=aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS)) as session,
                session.post(self.url, allow_redirects=False, **self._build_request()) as response,
            ):
                if response.status in (400, 401, 403):
                    checked = "WO_USERNAME, and WO_API_KEY or WO_PASSWORD" if self.kind == "cpd" else "WO_API_KEY"
                    raise LoginRefusedError(f"{where} refused the login (status {response.status}). Check {checked}.")
                if response.status != 200:
                    raise InputError(f"{where} answers {response.status}. Check the address, or try again later.")
                answer = await response.json(content_type=None)
            return str(answer.get("access_token") or answer["token"]), float(
                answer.get("expires_in") or _ASSUMED_LIFETIME
            )
        except (aiohttp.ClientError, OSError) as error:
            reason = explain_connection_error(error) or "it does not answer. Check the network"
            raise InputError(f"{where} cannot be reached: {reason}.") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(f"{where} sent no token. Check WO_AUTH_TYPE and AUTHORIZATION_URL.") from None

    def _build_request(self) -> dict[str, Any]:
        headers = {"Accept": "application/json"}
        if self.kind == "ibm_iam":
            form = {"grant_type": "urn:ibm:params:oauth:grant-type:apikey", "apikey": self.key}
            return {"headers": headers, "data": form | {"response_type": "cloud_iam"}}
        if self.kind == "cpd":
            secret = {"api_key": self.key} if self.key else {"password": self.password}
            return {"headers": headers, "json": {"username": self.username} | secret}
        if self.kind == "mcsp_v2":  # Some regions read only the header.
            return {"headers": headers | {"X-API-Key": self.key}, "json": {"apikey": self.key}}
        return {"headers": headers, "json": {"apikey": self.key}}


def find_login(instance: URL, adk_settings: Mapping[str, Any]) -> Login | None:
    """How to get tokens for `instance`, or None if the environment has no key that is meant for it."""
    key, username, password, owner = map(_read, ("WO_API_KEY", "WO_USERNAME", "WO_PASSWORD", "WO_INSTANCE"))
    # Developer Edition's `.env` has the key of a hosted instance, from which it gets its images and models.
    if not (key or password) or (owner and _parse_url(owner, "WO_INSTANCE").origin() != instance.origin()):
        return None
    # Other software uses the name AUTHORIZATION_URL too, so it counts only beside WO_INSTANCE.
    named = (owner and _read("AUTHORIZATION_URL")) or adk_settings.get("iam_url")
    named_url = _parse_url(named, "AUTHORIZATION_URL") if named else None
    kind = _choose_kind(_read("WO_AUTH_TYPE") or adk_settings.get("auth_type"), instance, named_url, key, username)
    if kind is None or (kind != "cpd" and not key):
        return None
    if kind == "cpd" and not username:
        raise InputError("An instance on premises needs a user name beside the key. Set WO_USERNAME.")
    url = _locate_service(kind, instance, named_url)
    if is_loopback(instance.host or "") and not named_url and kind != "cpd":
        return None
    for address in (url, instance):
        if address.scheme != "https" and not is_loopback(address.host or ""):
            raise InputError(f"{address.origin()} is not encrypted, so no key or token is sent there. Use https://.")
    return Login(kind, url, key, username, password)


def _choose_kind(given: str | None, instance: URL, named: URL | None, key: str, username: str) -> str | None:
    mcsp = "mcsp_v2" if key.startswith(_MCSP_V2_KEY_START) else "mcsp_v1"
    if given:
        kind = {"mcsp": mcsp, "k8s": "cpd"}.get(given.lower(), given.lower())
        if kind not in _SERVICES:
            raise InputError(f"WO_AUTH_TYPE is {given!r}. Set it to mcsp, {', '.join(_SERVICES)}, or leave it unset.")
        return kind
    for kind, service in _SERVICES.items():
        if named and named.path.rstrip("/").endswith(service.path):
            return kind
    host = instance.host or ""
    if host.endswith(".cloud.ibm.com"):
        return "ibm_iam"
    if host.endswith(".watson-orchestrate.ibm.com"):
        return mcsp
    return "cpd" if username else None


def _locate_service(kind: str, instance: URL, named: URL | None) -> URL:
    origin, path = _SERVICES[kind]
    if named:  # With all, a part or none of the path.
        prefix = named.path.rstrip("/").removesuffix(path).removesuffix("/icp4d-api")
        return named.with_path(prefix + path)
    if origin is None:
        return instance.origin().with_path(instance.path.partition("/orchestrate")[0].rstrip("/") + path)
    if kind == "mcsp_v2":
        origin = next((url for region, url in _MCSP_V2_BY_REGION.items() if region in str(instance.host)), origin)
    return URL(origin + path)


def _read(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _parse_url(text: str, variable: str) -> URL:
    try:
        if (url := URL(text)).scheme in ("http", "https") and url.host:
            return url
    except ValueError:
        pass
    raise InputError(f"{variable} is not an http:// or https:// URL. Correct it.")
