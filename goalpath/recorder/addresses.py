"""Where the proxy listens, which requests it accepts, and where it forwards them."""

import logging
import socket
import ssl
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from yarl import URL

from goalpath.network import is_loopback
from goalpath.schemas.errors import InputError

LOOPBACK = "127.0.0.1"

_log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Upstream:
    """The server that requests are forwarded to."""

    base: str
    """Safe to show: it leaves out the query, which may contain a key."""
    query: str

    def url(self, target: str) -> URL:
        """The URL for a request's path and query, which are not re-encoded."""
        if self.query:
            target += ("&" if "?" in target else "?") + self.query
        return URL(self.base + target, encoded=True)


def parse_upstream(text: str) -> Upstream:
    url = _parse_url(text)
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError("The upstream is not an http:// or https:// URL. Write it as in https://api.openai.com/v1.")
    if url.user or url.password:
        raise InputError("The upstream URL contains a user name or password. Let the client send them in a header.")
    return Upstream(str(url.origin()) + url.raw_path.rstrip("/"), url.raw_query_string)


def listen(host: str, port: int, upstream: Upstream) -> socket.socket:
    target = URL(upstream.base)
    if target.port == port and _is_allowed(target.raw_host or "", [host]):
        raise InputError(f"The upstream, {upstream.base}, would be this proxy itself. Choose another --port.")
    if not is_loopback(host):
        _log.warning("Listening on %s: whoever reaches this port can use the upstream and add to the recording.", host)
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise InputError(f"Cannot listen on {host}, port {port} ({reason}). Choose another with --port.") from None


def load_certificate(path: Path) -> ssl.SSLContext:
    """For clients that send their key only over HTTPS, as boto3 does."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(path, password="")
    except OSError:
        raise InputError(
            f"{path}: is not a PEM file with a certificate and its unencrypted private key. Put both into that file."
        ) from None
    return context


def format_url(listener: socket.socket, scheme: str) -> str:
    """The base URL under which a client on this machine reaches `listener`."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def explain_refusal(headers: Mapping[str, str], allowed_hosts: Collection[str], local_address: str) -> str | None:
    """Why a request must not be forwarded, or None. This keeps web pages of other sites from using the proxy.

    A page that rebinds its own name to loopback sends that name as `Host`. Any other page shows in `Origin`, except in
    requests such as for an image, which browsers mark with `Sec-Fetch-Site`.
    """
    host = headers.get("Host", "localhost").lower()
    host = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if host != local_address and not _is_allowed(host, allowed_hosts):
        return "the Host header does not name this proxy. If the name is yours, give it with --allow-host"
    page = headers.get("Origin")
    if page is None and headers.get("Sec-Fetch-Site") == "cross-site":
        page = headers.get("Referer", "")
    if page is not None and not _is_allowed(_parse_url(page).raw_host or "", allowed_hosts):
        return "the request's Origin is another site. If the page is yours, give its host with --allow-host"
    return None


def _parse_url(text: str) -> URL:
    try:
        return URL(text.strip())
    except ValueError:
        return URL()


def _is_allowed(host: str, allowed_hosts: Collection[str]) -> bool:
    return bool(host) and (host.lower() in allowed_hosts or is_loopback(host))
