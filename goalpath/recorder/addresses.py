"""Where the proxy listens, whom it answers, and where it forwards to."""

import ipaddress
import logging
import socket
from collections.abc import Collection
from dataclasses import dataclass

from yarl import URL

from goalpath.schemas.errors import InputError

LOOPBACK = "127.0.0.1"

_log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Upstream:
    base: str
    """Without the query, which may hold a key, so it can be shown."""
    query: str

    def url(self, target: str) -> URL:
        """The address for a request's path and query, which stay spelled as they are."""
        if self.query:
            target += ("&" if "?" in target else "?") + self.query
        return URL(self.base + target, encoded=True)


def parse_upstream(text: str) -> Upstream:
    try:
        url = URL(text.strip())
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError("The upstream is not an http:// or https:// URL. Write it as in https://api.openai.com/v1.")
    if url.user or url.password:
        raise InputError("The upstream URL holds a user name or password. Let the client send them in a header.")
    return Upstream(str(url.origin()) + url.raw_path.rstrip("/"), url.raw_query_string)


def listen(host: str, port: int, upstream: Upstream) -> socket.socket:
    target = URL(upstream.base)
    if target.port == port and is_own(target.raw_authority, [host]):
        raise InputError(f"The upstream, {upstream.base}, would be this proxy itself. Choose another --port.")
    if not is_own(f"[{host}]", ()):
        _log.warning("Listening on %s: whoever reaches this port can use the upstream and add to the recording.", host)
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise InputError(f"Cannot listen on {host}, port {port} ({reason}). Choose another with --port.") from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_own(host_header: str, names: Collection[str]) -> bool:
    """Whether a `Host` header names this proxy. A web page that rebinds its own name to loopback sends that name."""
    host = host_header.lower()
    host = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if host in names or host == "localhost":
        return True
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
