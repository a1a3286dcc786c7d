"""What an OpenAPI operation sends: styles, bodies and credentials. The styles' values are the specification's."""

import json
from email import message_from_bytes
from types import SimpleNamespace

import pytest

from goalpath import InputError, load_tools
from goalpath.tools.toolbox import open_toolbox
from tests.builders import write
from tests.simulator.loopback import serving

LIST, OBJECT = ["blue", "black"], {"R": 100, "G": 200}
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
KEY = "k3y/" + "of+the-sh0p"


@pytest.fixture
def send(tmp_path):
    """Calls an operation, and returns its tool, its result and the request that arrived."""

    def send(operation, arguments, path="/x", answer=lambda *_: {}, **document):
        seen = SimpleNamespace(path=None)

        def receive(path, headers, body):
            vars(seen).update(path=path, headers=headers, body=body)
            return answer(path, headers)

        with serving(receive) as url:
            document |= {"openapi": "3.1.0", "servers": [{"url": url}], "paths": {path: {"post": operation}}}
            with open_toolbox(write(tmp_path / "api.json", document), allow_writes=True) as toolbox:
                (seen.tool,) = toolbox.tools
                seen.result = toolbox.call(seen.tool.name, arguments)
        return seen

    return send


def color(place, **options):
    return {"parameters": [{"name": "c", "in": place, "schema": {}} | options]}


def body(media_type, schema, **options):
    return {"requestBody": {"content": {media_type: {"schema": schema, **options}}}}


@pytest.mark.parametrize(
    ("options", "value", "query"),
    [
        ({}, LIST, "c=blue&c=black"),
        ({}, OBJECT, "R=100&G=200"),
        ({}, True, "c=true"),
        ({"explode": False}, ["a,b", "c d"], "c=a%2Cb,c%20d"),
        ({"explode": False}, OBJECT, "c=R,100,G,200"),
        ({"style": "spaceDelimited"}, LIST, "c=blue%20black"),
        ({"style": "pipeDelimited"}, OBJECT, "c=R%7C100%7CG%7C200"),
        ({"style": "pipeDelimited", "explode": True}, LIST, "c=blue&c=black"),
        ({"style": "deepObject"}, OBJECT, "c%5BR%5D=100&c%5BG%5D=200"),
        ({"style": "deepObject"}, {"a": {"b": [1]}, "d": None}, "c%5Ba%5D%5Bb%5D%5B%5D=1"),
        ({"content": {"application/json": {}}}, [1, 2], "c=%5B1%2C2%5D"),
    ],
)
def test_a_query_parameter_is_written_in_its_style(send, options, value, query):
    assert send(color("query", **options), {"c": value}).path == f"/x?{query}"


@pytest.mark.parametrize(
    ("style", "explode", "segments"),
    [
        ("simple", False, ["blue,black", "R,100,G,200"]),
        ("simple", True, ["blue,black", "R=100,G=200"]),
        ("label", False, [".blue,black", ".R,100,G,200"]),
        ("label", True, [".blue.black", ".R=100.G=200"]),
        ("matrix", False, [";c=blue,black", ";c=R,100,G,200"]),
        ("matrix", True, [";c=blue;c=black", ";R=100;G=200"]),
    ],
)
def test_a_path_parameter_is_written_in_its_style(send, style, explode, segments):
    operation = color("path", style=style, explode=explode)
    assert [send(operation, {"c": value}, "/{c}").path[1:] for value in (LIST, OBJECT)] == segments


@pytest.mark.parametrize(("style", "value"), [("simple", [".."]), ("simple", []), ("label", ".")])
def test_no_style_leads_to_another_path(send, style, value):
    assert send(color("path", style=style), {"c": value}, "/x/{c}").path is None


def test_headers_and_cookies_have_styles_too(send):
    assert send(color("header"), {"c": OBJECT}).headers["c"] == "R,100,G,200"
    assert send(color("cookie", explode=False), {"c": LIST}).headers["Cookie"] == "c=blue,black"


@pytest.mark.parametrize(
    ("kind", "text"), [("csv", ","), ("ssv", "%20"), ("tsv", "%09"), ("pipes", "%7C"), ("multi", "&c=")]
)
def test_swaggers_collection_formats(send, kind, text):
    parameter = {"name": "c", "in": "query", "type": "array", "collectionFormat": kind}
    assert send({"parameters": [parameter]}, {"c": LIST}).path == f"/x?c=blue{text}black"


def test_a_forms_fields_follow_its_encoding(send):
    encoding = {"a": {"style": "deepObject"}, "b": {"explode": False}}
    operation = body(FORM, {"properties": {name: {} for name in "abcde"}}, encoding=encoding)
    sent = send(operation, {"a": {"R": 1}, "b": LIST, "c": LIST, "d": {}, "e": None})
    assert sent.body == b"a%5BR%5D=1&b=blue,black&c=blue&c=black&d=%7B%7D"


@pytest.mark.parametrize(
    "operation",
    [
        body(MULTIPART, {"properties": {"note": {"type": "string"}}}),
        {"consumes": [MULTIPART], "parameters": [{"name": "note", "in": "formData", "type": "string"}]},
    ],
)
def test_a_multipart_form_of_text_is_sent(send, operation):
    sent = send(operation, {"note": "Zoë & co"})
    (part,) = message_from_bytes(f"Content-Type: {sent.headers['Content-Type']}\n\n".encode() + sent.body).get_payload()
    assert part.get_param("name", header="Content-Disposition") == "note"
    assert part.get_payload(decode=True).decode() == "Zoë & co"


@pytest.mark.parametrize(
    "operation",
    [
        body(MULTIPART, {"properties": {"scan": {"type": "array", "items": {"type": "string", "format": "binary"}}}}),
        {"parameters": [{"name": "scan", "in": "formData", "type": "file"}]},
    ],
)
def test_an_upload_is_defined_but_not_sent(send, operation):
    sent = send(operation, {"scan": "x"})
    assert (sent.path, sent.result.is_error) == (None, True)
    assert sent.tool.properties["scan"]["type"] in ("array", "string")


def test_swaggers_body_is_sent_as_what_the_operation_consumes(send):
    parameter = {"name": "b", "in": "body", "schema": {"properties": {"note": {}}}}
    sent = send({"parameters": [parameter]}, {"note": "hi"}, consumes=["text/xml", "application/vnd.api+json"])
    assert (sent.headers["Content-Type"], sent.body) == ("application/vnd.api+json", b'{"note": "hi"}')


def test_the_fields_of_each_variant_are_arguments(send):
    bank = {"properties": {"kind": {"const": "bank"}, "iban": {}}, "required": ["kind", "iban"]}
    card = {"properties": {"kind": {"const": "card"}, "last4": {}}, "required": ["kind", "last4"]}
    arguments = {"kind": "bank", "iban": "DE1", "sum": 5}
    sent = send(body("application/json", {"properties": {"sum": {}}, "oneOf": [bank, card]}), arguments)
    assert json.loads(sent.body) == arguments
    assert sent.tool.parameters["required"] == ["kind"]
    assert sent.tool.properties["kind"] == {"anyOf": [{"const": "bank"}, {"const": "card"}]}


def test_an_open_body_takes_other_fields(send):
    operation = body("application/json", {"properties": {"a": {}}, "additionalProperties": True})
    assert json.loads(send(operation, {"a": 1, "b": 2}).body) == {"a": 1, "b": 2}


def test_the_model_is_not_asked_for_what_the_client_sends(send):
    names = ["Authorization", "accept", "Content-Type", "X-Key", "X-Tenant"]
    parameters = [{"name": name, "in": "header", "required": True, "schema": {}} for name in names]
    schemes = {"key": {"type": "apiKey", "in": "header", "name": "x-key"}}
    assert list(send({"parameters": parameters}, {}, securityDefinitions=schemes).tool.properties) == ["X-Tenant"]


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ({"type": "apiKey", "in": "header", "name": "X-Key"}, {"X-Key": KEY}),
        ({"type": "apiKey", "in": "cookie", "name": "k"}, {"Cookie": f"k={KEY}"}),
        ({"type": "apiKey", "in": "query", "name": "k"}, {"query": "k=k3y%2Fof%2Bthe-sh0p"}),
        ({"type": "apiKey", "in": "header", "name": "Authorization"}, {"Authorization": f"Bearer {KEY}"}),
        ({"type": "http", "scheme": "Basic"}, {"Authorization": "Basic " + "azN5L29mK3RoZS1zaDBwOg=="}),
        ({"type": "oauth2"}, {"Authorization": f"Bearer {KEY}"}),
    ],
)
def test_the_token_goes_where_the_document_says_and_into_no_result(send, monkeypatch, scheme, expected):
    def check(path, headers):
        got = {name: headers[name] for name in ("X-Key", "Cookie", "Authorization")} | {"query": path[3:]}
        got = {name: value for name, value in got.items() if value}
        return got if got == expected else (401, got)

    document = {"components": {"securitySchemes": {"main": scheme}}, "security": [{"main": []}]}
    assert "GOALPATH_TOOLS_TOKEN" in send({}, {}, answer=check, **document).result.text
    monkeypatch.setenv("GOALPATH_TOOLS_TOKEN", KEY)
    result = send({}, {}, answer=check, **document).result
    assert not result.is_error
    assert "secret_" in result.text
    assert "sh0p" not in result.text


def test_each_scheme_may_have_its_own_token_and_other_headers_are_added(send, monkeypatch):
    monkeypatch.setenv("GOALPATH_TOOLS_TOKEN", "t")
    monkeypatch.setenv("GOALPATH_TOOLS_TOKEN_APP_ID", "a")
    monkeypatch.setenv("GOALPATH_TOOLS_HEADERS", '{"X-Tenant": "acme-123"}')
    schemes = {name: {"type": "apiKey", "in": "query", "name": name} for name in ("app-id", "key")}
    operation = {"security": [{"app-id": [], "key": []}]}
    sent = send(operation, {}, answer=lambda _, headers: [headers["X-Tenant"]], securityDefinitions=schemes)
    assert (sent.path, sent.result.text) == ("/x?app-id=a&key=t", '["acme-123"]')


def test_unreadable_headers_are_refused_without_being_quoted(send, monkeypatch):
    monkeypatch.setenv("GOALPATH_TOOLS_HEADERS", f"X-Key: {KEY}")
    with pytest.raises(InputError, match="GOALPATH_TOOLS_HEADERS is not a JSON object") as raised:
        send({}, {})
    assert KEY not in str(raised.value)


@pytest.mark.parametrize("is_protected", [False, True])
def test_either_the_documents_host_or_another_server_gets_the_token_never_both(monkeypatch, is_protected):
    monkeypatch.setenv("GOALPATH_TOOLS_TOKEN", "t")
    got = set()

    def serve(path, headers, _):
        if headers["Authorization"]:
            got.add(path)
        elif is_protected:
            return 401, {}
        return {"openapi": "3.1.0", "servers": [{"url": api}], "paths": {"/x": {"get": {}}}}

    with serving(serve) as api, serving(serve) as host, open_toolbox(f"{host}/api.json") as toolbox:
        toolbox.call("get_x", {})
    assert got == {"/api.json" if is_protected else "/x"}


def test_a_protected_document_names_the_variables():
    with serving(lambda *_: (401, {})) as host, pytest.raises(InputError, match=r"HTTP 401.*GOALPATH_TOOLS_TOKEN"):
        load_tools(f"{host}/api.json")
