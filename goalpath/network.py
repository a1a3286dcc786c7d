"""Outgoing connections: the company proxy and the certificate authorities that the environment names."""

import asyncio
import base64
import ipaddress
import os
import ssl
import urllib.request
from functools import lru_cache
from typing import Any

import aiohttp
from yarl import URL

from goalpath.schemas.errors import InputError

_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def open_session(url: str | URL, *, keep_alive: bool = True, **options: Any) -> aiohttp.ClientSession:
    """Open a session for requests to the host of `url`, and to no other. `options` are those of `ClientSession`.

    aiohttp's own `trust_env` would send loopback traffic to the proxy, and add passwords from `~/.netrc` to requests.
    Raises `InputError` for a variable that cannot be used.
    """
    proxy = find_proxy(url)
    uses_tls = "https" in (URL(url).scheme, proxy and proxy.scheme)
    connector = aiohttp.TCPConnector(limit=0, force_close=not keep_alive, ssl=tls_context() if uses_tls else True)
    return aiohttp.ClientSession(connector=connector, proxy=proxy, **options)


async def open_stream(url: URL) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Open a raw connection to the host of `url`, tunnelled through its proxy if it has one. Raises `OSError`."""
    proxy = find_proxy(url)
    first = proxy or url
    tls = tls_context() if first.scheme == "https" else None
    reader, writer = await asyncio.open_connection(first.raw_host, first.port, ssl=tls)
    if not proxy:
        return reader, writer
    try:
        target = f"{url.host_subcomponent}:{url.port}"
        login = base64.b64encode(f"{proxy.user}:{proxy.password or ''}".encode()).decode()
        authorization = f"Proxy-Authorization: Basic {login}\r\n" if proxy.user else ""
        writer.write(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{authorization}\r\n".encode())
        if (await reader.readline()).partition(b" ")[2][:3] != b"200":
            raise ConnectionError("the proxy refused the tunnel")
        while (await reader.readline()).strip():
            pass
        if url.scheme == "https":
            await writer.start_tls(tls_context(), server_hostname=url.raw_host)
    except BaseException:
        writer.close()
        raise
    return reader, writer


def find_proxy(url: str | URL) -> URL | None:
    """The proxy for `url`, by `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY`. Loopback never has one."""
    url, proxies = URL(url), urllib.request.getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    host = url.host or ""
    if not address or is_loopback(host) or host in ("0.0.0.0", "::"):
        return None
    if urllib.request.proxy_bypass(f"{host}:{url.port}") or _is_in_networks(host, proxies.get("no", "")):
        return None
    try:
        proxy = URL(address if "://" in address else f"http://{address}")
    except ValueError:
        proxy = URL()
    if proxy.scheme not in ("http", "https") or not proxy.host:
        variable = f"{url.scheme.upper()}_PROXY" if url.scheme in proxies else "ALL_PROXY"
        raise InputError(f"{variable} is not an http:// or https:// URL. Correct it, or add {host} to NO_PROXY.")
    return proxy


def tls_context() -> ssl.SSLContext:
    """Trusts the system's authorities and those in `SSL_CERT_FILE`, `REQUESTS_CA_BUNDLE` and `CURL_CA_BUNDLE`."""
    return _load_authorities(tuple((name, path) for name in _CA_VARIABLES if (path := os.environ.get(name))))


@lru_cache(4)
def _load_authorities(bundles: tuple[tuple[str, str], ...]) -> ssl.SSLContext:
    context = ssl.create_default_context()
    for variable, path in bundles:
        try:
            context.load_verify_locations(**{"capath" if os.path.isdir(path) else "cafile": path})  # noqa: PTH112
        except OSError:
            raise InputError(f"{variable} names {path}, which is not a file of PEM certificates. Correct it.") from None
    return context


def explain_connection_error(error: BaseException) -> str | None:
    """The reason and the remedy, if a certificate or the proxy is at fault. It completes "ADDRESS cannot be reached:".

    Use it in place of the error's own text, which may contain the proxy's password.
    """
    if isinstance(error, ssl.SSLCertVerificationError | aiohttp.ClientConnectorCertificateError):
        reason = getattr(getattr(error, "certificate_error", error), "verify_message", "unknown authority")
        return (
            f"its TLS certificate is not trusted ({reason.rstrip('.')}). If it comes from a private certificate "
            "authority, set SSL_CERT_FILE to that authority's PEM file"
        )
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the company proxy answered {error.status}. Check HTTPS_PROXY, or add the host to NO_PROXY"
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return "the company proxy does not answer. Check HTTP_PROXY and HTTPS_PROXY, or add the host to NO_PROXY"
    return None


@lru_cache(64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _is_in_networks(host: str, no_proxy: str) -> bool:
    """Whether an entry such as `10.0.0.0/8` covers the host. urllib compares only names."""
    for entry in no_proxy.split(","):
        try:
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip(), strict=False):
                return True
        except ValueError:
            continue
    return False
