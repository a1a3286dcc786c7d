"""Company proxies and private certificate authorities. `agent.test` exists only for the proxy in these tests."""

import asyncio
import base64
import select
import socket
import ssl
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import pytest
from yarl import URL

from goalpath import InputError, record
from goalpath.network import find_proxy, open_stream, tls_context
from tests.certificates import make_certificate
from tests.loopback_server import LoopbackServer
from tests.orchestrate_server import OrchestrateServer
from tests.recorder.loopback import send

LOGIN = "me:" + "tr0mbone77"
AGENTS = "/v1/orchestrate/agents"


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy", "ssl_cert_file", "requests_ca_bundle"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def private_server(certificate):
    server, context = OrchestrateServer(None), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    server._server.socket = context.wrap_socket(server._server.socket, server_side=True)
    with server:
        yield URL(server.url).with_scheme("https")


@contextmanager
def company_proxy(port):
    """Asks for a password, and tunnels every connection to `port` on loopback."""

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            allowed = self.headers["Proxy-Authorization"] == f"Basic {base64.b64encode(LOGIN.encode()).decode()}"
            self.send_response_only(200 if allowed else 407)
            self.end_headers()
            with socket.create_connection(("127.0.0.1", port)) as target:
                while allowed:
                    source = select.select([self.connection, target], [], [])[0][0]
                    if not (data := source.recv(2**16)):
                        break
                    (target if source is self.connection else self.connection).sendall(data)

    with LoopbackServer(Handler) as server:
        yield server.origin.removeprefix("http://")


@pytest.mark.parametrize(
    ("url", "proxied"),
    [
        ("https://agent.test", True),
        ("http://agent.test", False),
        ("https://localhost:4321", False),
        ("https://127.0.0.2", False),
        ("https://[::1]", False),
        ("https://a.corp.test:8443", False),
        ("https://10.1.2.3", False),
    ],
)
def test_which_addresses_have_a_proxy(monkeypatch, url, proxied):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", ".corp.test, 10.0.0.0/8")
    assert find_proxy(url) == (URL("http://proxy.test:3128") if proxied else None)


def test_unusable_variables_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("ALL_PROXY", "socks5://proxy.test")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "absent.pem"))
    with pytest.raises(InputError, match="ALL_PROXY"):
        find_proxy("https://agent.test")
    with pytest.raises(InputError, match="REQUESTS_CA_BUNDLE"):
        tls_context()


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_private_authority(private_server, certificate, variable, monkeypatch, tmp_path):
    with (
        pytest.raises(InputError, match=r"not trusted.*SSL_CERT_FILE"),
        record(str(private_server), tmp_path, poll=True),
    ):
        pass
    monkeypatch.setenv(variable, str(certificate))
    with record(str(private_server), tmp_path) as recording:
        assert send(recording.url, AGENTS, method="GET").status == 200


def test_requests_and_raw_connections_go_through_the_company_proxy(private_server, certificate, monkeypatch, tmp_path):
    async def fetch_raw():
        reader, writer = await open_stream(URL("https://agent.test"))
        writer.write(f"GET {AGENTS} HTTP/1.0\r\n\r\n".encode())
        status = await reader.readline()
        writer.close()
        return status

    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with company_proxy(private_server.port) as address:
        monkeypatch.setenv("HTTPS_PROXY", f"http://{LOGIN}@{address}")
        with record("https://agent.test", tmp_path) as recording:
            assert b"hr_agent" in send(recording.url, AGENTS, method="GET").body
        assert b" 200 " in asyncio.run(fetch_raw())
        monkeypatch.setenv("HTTPS_PROXY", f"http://{LOGIN}x@{address}")
        with record("https://agent.test", tmp_path) as recording:
            refused = send(recording.url, AGENTS, method="GET").body.decode()
    assert "proxy answered 407" in refused
    assert "tr0mbone" not in refused
