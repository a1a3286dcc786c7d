import json
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from goalpath import InputError, serve_review


@pytest.fixture
def address(dataset):
    with serve_review(dataset / "cases") as served:
        yield served


def post(address, action, headers=None, **body):
    request = Request(f"{address}api/{action}", json.dumps(body).encode(), headers or {})
    try:
        with build_opener(ProxyHandler({})).open(request) as response:
            return response.status, json.load(response)
    except HTTPError as error:
        with error:
            return error.code, error.read().decode()


def save(address, digest=None, **edit):
    digest = digest or post(address, "case", name="rent")[1]["digest"]
    return post(address, "save", name="rent", digest=digest, edits=[edit], by="Mia", reason="Why not.")


@pytest.mark.parametrize("headers", [{"Host": "example.com"}, {"Origin": "http://example.com"}, {"Origin": "null"}])
def test_another_host_or_origin_is_refused(address, headers):
    assert address.startswith("http://127.0.0.1:")
    assert (post(address, "cases", headers)[0], post(address, "cases", {"Origin": address[:-1]})[0]) == (403, 200)


def test_the_second_of_two_tabs_does_not_overwrite_the_first(address):
    digest = post(address, "case", name="rent")[1]["digest"]
    statuses = [save(address, digest, kind="value", goal="pay", place="amount", text=text)[0] for text in "67"]
    assert statuses == [200, 409]


def test_undo_keeps_later_changes_and_refuses_to_cross_one(address, dataset):
    for place, text in (("amount", "6"), ("to", "Bob"), ("to", "Cy")):
        save(address, kind="value", goal="pay", place=place, text=text)
    assert [post(address, "undo", number=number, by="Mia", reason="No.")[0] for number in (2, 2, 3, 1)] == [
        200,
        400,
        400,
        400,
    ]
    arguments = json.loads((dataset / "cases" / "rent.json").read_text())["goal_details"][0]["args"]
    assert (arguments["amount"], arguments["to"]) == (5, "Cy")


@pytest.mark.parametrize(
    ("action", "body", "words"),
    [
        ("case", {"name": "../runs/own"}, "has no case"),
        ("case", {"name": "rent", "run": "gone"}, "has no run"),
        ("undo", {"number": 2}, "name and a reason"),
        ("cases", {"limit": "many"}, "limit"),
        ("rule", {"challenge": "abc"}, "not open"),
    ],
)
def test_a_bad_request_says_what_is_wrong(address, action, body, words):
    status, text = post(address, action, **body)
    assert status == 400 and words in text


def test_a_broken_file_is_reported_and_hides_no_other(address, dataset):
    (dataset / "cases" / "weather.json").write_text("{")
    listing = post(address, "cases")[1]
    assert listing["total"] == 1 and "weather.json" in listing["problems"][0]


def test_a_port_in_use_names_the_remedy(address, dataset):
    with pytest.raises(InputError, match="--port"), serve_review(dataset / "cases", port=urlsplit(address).port):
        pass
