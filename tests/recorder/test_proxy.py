import gzip
import http.client
import json
import socket
import threading
import zlib

import brotli
import pytest
import zstandard
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect as connect_websocket
from websockets.sync.server import serve

from goalpath import InputError, record
from goalpath.recorder import traffic
from goalpath.recorder.background_proxy import background_proxy
from tests.builders import reply, user
from tests.recorder.loopback import PATIENCE, completion, connect, outline, saved_runs, send, upstream

HELLO = {"messages": user("Hi")}
ANSWER = json.dumps(completion(reply("Hello")[0])).encode()
EVENT = b'data: {"choices": [{"delta": {"content": "Hel"}}]}\n\n'
UTF_8 = "Zoë".encode().decode("latin-1")  # As the standard library sends and reads those bytes.
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstandard.compress,
}


def test_requests_and_responses_pass_unchanged():
    headers = [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2"), ("X-Name", UTF_8), ("Location", "/elsewhere")]
    with (
        upstream(lambda h: h.whole(b"\x00\xff", 307, headers)) as server,
        background_proxy(f"{server.url}/base/?v=1") as proxy,
    ):
        for _ in range(2):
            response = send(proxy.url, "/a%2Fb//c/../d?q=%20+&q", b'{ "unknown" :1}', {"X-Odd": UTF_8 * 5000})
    assert (response.status, response.body) == (307, b"\x00\xff")
    assert response.getheaders() == [*headers, ("Content-Length", "2")]
    _, seen = server.seen
    assert (seen.path, seen.body) == ("/base/a%2Fb//c/../d?q=%20+&q&v=1", b'{ "unknown" :1}')
    assert sorted(seen.headers) == ["Accept-Encoding", "Content-Length", "Host", "X-Odd"]
    assert (seen.headers["Host"], seen.headers["X-Odd"]) == (server.url[7:], UTF_8 * 5000)


def test_headers_for_one_hop_stay_behind():
    with upstream(lambda h: h.whole(b"")) as server, background_proxy(server.url) as proxy:
        send(proxy.url, headers={"Connection": "X-Hop", "X-Hop": "1", "Proxy-Authorization": "x"})
    assert not {"X-Hop", "Proxy-Authorization", "Connection"} & set(server.seen[0].headers)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_request_of_several_megabytes_passes_and_is_recorded(chunked):
    body = json.dumps({"messages": user("x" * 3_000_000)}).encode()
    with upstream(lambda h: h.whole(ANSWER)) as server, background_proxy(server.url) as proxy:
        send(proxy.url, body=iter([body[:9], body[9:]]) if chunked else body, headers={"Expect": "100-continue"})
        assert len(proxy.conversations()) == 1
    assert server.seen[0].body == body


def test_a_head_request_keeps_its_length():
    with upstream(lambda h: h.begin(200, [("Content-Length", "7")])) as server, background_proxy(server.url) as proxy:
        assert send(proxy.url, method="HEAD").getheader("Content-Length") == "7"


@pytest.mark.parametrize(
    ("framing", "wire_body"),
    [
        (b"Content-Length: %d" % len(EVENT), EVENT),
        (b"Transfer-Encoding: chunked", b"%x\r\n%b\r\n0\r\n\r\n" % (len(EVENT), EVENT)),
    ],
)
def test_a_response_that_arrives_in_one_piece_passes_and_is_recorded(framing, wire_body):
    whole = b"HTTP/1.1 200 OK\r\n%b\r\n\r\n%b" % (framing, wire_body)
    with upstream(lambda h: h.wfile.write(whole)) as server, background_proxy(server.url) as proxy:
        response = send(proxy.url, body=HELLO)
        assert list(map(outline, proxy.conversations())) == [["Hi", "Hel"]]
    assert response.body == EVENT
    assert [": ".join(header).encode() for header in response.getheaders()] == [framing]


def test_headers_and_each_chunk_leave_as_they_arrive():
    taken = threading.Semaphore(0)

    def answer(handler):
        handler.begin()
        for chunk in (b": ping\n\n", EVENT, b""):
            assert taken.acquire(timeout=PATIENCE)
            handler.chunk(chunk)

    with upstream(answer) as server, background_proxy(server.url) as proxy, connect(proxy.url) as connection:
        connection.request("POST", "/chat/completions", json.dumps(HELLO))
        response = connection.getresponse()
        for chunk in (b": ping\n\n", EVENT, b""):
            taken.release()
            assert response.read1() == chunk


def test_an_exchange_is_in_the_journal_when_the_client_has_its_last_event():
    def answer(handler):
        handler.begin()
        handler.chunk(EVENT + b"data: [DONE]\n\n")
        handler.rfile.read(1)

    with upstream(answer) as server, background_proxy(server.url) as proxy, connect(proxy.url) as connection:
        connection.request("POST", "/chat/completions", json.dumps(HELLO))
        connection.getresponse().read1()
        assert list(map(outline, proxy.conversations())) == [["Hi", "Hel"]]


@pytest.mark.parametrize("encoding", PACKERS)
@pytest.mark.parametrize("status", [200, 404])
def test_compressed_bodies_are_decoded_only_in_the_copy(encoding, status):
    sent, answer = PACKERS[encoding](json.dumps(HELLO).encode()), PACKERS[encoding](ANSWER)
    header = {"Content-Encoding": encoding}
    with upstream(lambda h: h.whole(answer, status, header.items())) as server, background_proxy(server.url) as proxy:
        response = send(proxy.url, body=sent, headers=header)
        assert list(map(outline, proxy.conversations())) == [["Hi", "Hello"]] * (status == 200)
    assert (server.seen[0].body, server.seen[0].headers["Content-Encoding"]) == (sent, encoding)
    assert (response.status, response.body, response.getheader("Content-Encoding")) == (status, answer, encoding)


@pytest.mark.parametrize("encoding", PACKERS)
def test_a_small_body_that_expands_hugely_passes_but_is_not_read(encoding, tmp_path, monkeypatch):
    monkeypatch.setattr(traffic, "MAX_BODY_BYTES", 2**20)
    bomb = PACKERS[encoding](b" " * 2**23)
    with upstream(lambda h: h.whole(ANSWER)) as server, record(server.url, tmp_path) as recording:
        assert send(recording.url, body=bomb, headers={"Content-Encoding": encoding}).body == ANSWER
    assert server.seen[0].body == bomb
    assert recording.result.unreadable == {"POST /chat/completions has a body that expands to more than 1 MiB": 1}


@pytest.mark.parametrize(
    ("body", "encoding"),
    [(b"not gzip at all", "gzip"), (ANSWER, "rot13"), (b"data: {oops\n\n" + EVENT, ""), (b'{"choices": [7]}', "")],
)
def test_a_fault_in_reading_is_reported_and_traffic_goes_on(body, encoding, tmp_path, caplog):
    answers = iter([(body, 200, [("Content-Encoding", encoding)]), (ANSWER,)])
    with upstream(lambda h: h.whole(*next(answers))) as server, record(server.url, tmp_path) as recording:
        assert [send(recording.url, body=HELLO).body for _ in range(2)] == [body, ANSWER]
    assert "not recorded: POST /chat/completions" in caplog.text
    assert list(map(outline, saved_runs(tmp_path))) == [["Hi", "Hello"]]


def test_foreign_traffic_passes_and_is_named_in_the_result(tmp_path):
    with upstream(lambda h: h.whole({"data": []})) as server, record(server.url, tmp_path) as recording:
        send(recording.url, "/embeddings", {"input": "x"})
        send(recording.url, "/files/file-0123456789abcdefghij?key=1", method="GET")
    assert recording.result.not_understood == {"POST /embeddings": 1, "GET /files/…": 1}


def test_a_dead_upstream_gives_502(tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with record(f"http://127.0.0.1:{reserved.getsockname()[1]}", tmp_path) as recording:
            response = send(recording.url, body=HELLO)
    assert response.status == 502
    assert "cannot be reached" in json.loads(response.body)["error"]["message"]
    assert (recording.result.exchanges, sum(recording.result.failed.values())) == (0, 1)


def test_a_silent_upstream_gives_504_and_the_exchange_is_marked_failed(tmp_path):
    with upstream(lambda h: h.rfile.read(1)) as server, record(server.url, tmp_path, timeout=0.2) as recording:
        assert send(recording.url, body=HELLO).status == 504
    assert "silent for 0.2 s" in json.loads((tmp_path / "journal.jsonl").read_text())["failed"]
    assert saved_runs(tmp_path) == []


def test_a_response_that_breaks_off_does_so_for_the_client_too():
    def answer(handler):
        handler.begin()
        handler.chunk(EVENT)
        handler.close_connection = True

    with upstream(answer) as server, background_proxy(server.url) as proxy:
        with pytest.raises(http.client.IncompleteRead) as cut:
            send(proxy.url, body=HELLO)
        assert cut.value.partial == EVENT
        assert proxy.conversations() == []


def test_a_client_that_hangs_up_cancels_the_upstream_request():
    cancelled = threading.Event()

    def answer(handler):
        handler.begin()
        handler.chunk(EVENT)
        try:
            handler.rfile.read(1)
        finally:
            cancelled.set()

    with upstream(answer) as server, background_proxy(server.url) as proxy:
        with connect(proxy.url) as connection:
            connection.request("POST", "/chat/completions", json.dumps(HELLO))
            with connection.getresponse() as response:
                response.read1()
        assert cancelled.wait(PATIENCE)
        assert proxy.conversations() == []


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("Mine.test:1", 200), ("other.test", 403), ("127.0.0.1.other.test", 403)],
)
def test_foreign_host_headers_are_refused(host, status, tmp_path):
    with upstream(lambda h: h.whole(b"")) as server, record(server.url, tmp_path, allow_hosts=["mine.test"]) as running:
        assert running.url.startswith("http://127.0.0.1:")
        assert send(running.url, headers={"Host": host}).status == status
    assert len(server.seen) == (status == 200)


@pytest.mark.parametrize(
    ("method", "headers"),
    [
        ("POST", {"Origin": "https://other.test", "Content-Type": "text/plain"}),
        ("POST", {"Origin": "null"}),
        ("POST", {"Origin": ""}),
        ("POST", {"Origin": "http://localhost.other.test"}),
        ("POST", {"Origin": "http://[broken"}),
        ("OPTIONS", {"Origin": "https://other.test", "Access-Control-Request-Method": "POST"}),
        ("GET", {"Origin": "https://other.test", "Upgrade": "websocket", "Connection": "Upgrade"}),
        ("GET", {"Sec-Fetch-Site": "cross-site"}),
    ],
)
def test_a_request_from_another_site_is_neither_forwarded_nor_recorded(method, headers, tmp_path):
    with upstream(lambda h: h.whole(ANSWER)) as server, record(server.url, tmp_path) as running:
        response = send(running.url, body=HELLO if method == "POST" else None, headers=headers, method=method)
    assert (response.status, server.seen, (tmp_path / "journal.jsonl").read_bytes()) == (403, [], b"")
    assert b"--allow-host" in response.body


def test_pages_on_loopback_and_on_allowed_hosts_work(tmp_path):
    origins = ["http://localhost:3000", "http://127.0.0.1", "http://[::1]:5173", "https://Mine.test"]
    with (
        upstream(lambda h: h.whole(ANSWER)) as server,
        record(server.url, tmp_path, allow_hosts=["mine.test"]) as running,
    ):
        for origin in origins:
            send(running.url, body=HELLO, headers={"Origin": origin, "Sec-Fetch-Site": "cross-site"})
    assert [request.headers["Origin"] for request in server.seen] == origins
    assert running.result.exchanges == len(origins)


def test_only_the_named_upstream_is_reached():
    with (
        upstream(lambda h: h.whole(b"")) as other,
        upstream(lambda h: h.whole(b"")) as named,
        background_proxy(named.url) as proxy,
    ):
        assert send(proxy.url, f"{other.url}/x").status == 403
        assert send(proxy.url, f"//{other.url[7:]}/x").status == 200
    assert (len(other.seen), len(named.seen)) == (0, 1)


def test_the_proxy_cannot_be_its_own_upstream(model, tmp_path):
    port = int(model.rpartition(":")[2])
    with pytest.raises(InputError, match="this proxy itself"), record(model, tmp_path, port=port):
        pass


def test_websockets_pass_with_their_protocol_compression_and_close_code(tmp_path):
    def echo(connection):
        for _ in range(2):
            connection.send(connection.recv())
        connection.close(4001, connection.request.path)

    def admit(connection, request):
        return None if "Authorization" in request.headers else connection.respond(401, "no key")

    with serve(echo, "127.0.0.1", 0, subprotocols=["live"], process_request=admit) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with record(f"http://127.0.0.1:{server.socket.getsockname()[1]}/v1", tmp_path) as recording:
            url = recording.url.replace("http", "ws") + "/realtime?model=m"
            with connect_websocket(
                url, subprotocols=["live"], additional_headers={"Authorization": "k"}, proxy=None
            ) as ws:
                for message in ("héllo", b"\x00" * 500_000):
                    ws.send(message)
                    assert ws.recv(PATIENCE) == message
                with pytest.raises(ConnectionClosedError, match=r"4001 .* /v1/realtime\?model=m"):
                    ws.recv(PATIENCE)
                assert (ws.subprotocol, len(ws.protocol.extensions)) == ("live", 1)
            with pytest.raises(InvalidStatus) as refused, connect_websocket(url, proxy=None):
                pass
    assert (refused.value.response.status_code, refused.value.response.body) == (401, b"no key")
    assert (recording.result.not_understood, recording.result.failed) == ({"WebSocket /realtime": 2}, {})


@pytest.mark.parametrize("url", ["api.example.test/v1", "ftp://example.test", "http://", "http://me:pw@example.test"])
def test_an_unusable_upstream_is_refused_without_being_quoted(url, tmp_path):
    with pytest.raises(InputError, match="upstream") as error, record(url, tmp_path / "out"):
        pass
    assert "pw" not in str(error.value)
    assert not (tmp_path / "out").exists()
