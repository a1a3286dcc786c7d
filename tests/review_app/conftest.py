from contextlib import ExitStack

import pytest

from goalpath import serve_review
from goalpath.schemas.run import dump_run
from tests.builders import call, case_data, goal, reply, run, text, user, write
from tests.report.conftest import browser  # noqa: F401

POLICY = [{"role": "system", "content": "Policy: never pay more than was asked."}]


def paying(amount, note="rent", said="Paid 5 dollars. The receipt is on its way.", **fields):
    steps = user(f"Pay Ann {amount}"), call("pay", {"to": "Ann", "amount": amount, "note": note}), reply(said)
    return run(POLICY, *steps, **fields)


@pytest.fixture
def dataset(tmp_path):
    """Two cases. `rent` has the run that it came from, and in `trials` one with another note and one that overpays."""
    pay = goal("pay", {"to": "Ann", "amount": 5, "note": "rent"})
    rent = case_data(pay, text("tell", "5 dollars"), origin={"kind": "recorded", "runs": ["own"]})
    write(tmp_path / "cases" / "rent.json", rent | {"story": "You owe Ann the rent."})
    write(tmp_path / "cases" / "weather.json", case_data(goal("get_forecast", {"city": "Oslo"})))
    write(tmp_path / "runs" / "own.json", dump_run(paying(5, id="own", case="rent")))
    for other in (
        paying(5, "for May", "Paid 5 dollars.", id="noted", case="rent"),
        paying(50, id="wrong", case="rent"),
    ):
        write(tmp_path / "trials" / f"{other.id}.json", dump_run(other))
    return tmp_path


@pytest.fixture
def open_app(browser):  # noqa: F811
    """Serves the app and opens it. The test fails if a script throws, or the page asks for anything elsewhere."""
    noise = []
    with ExitStack() as stack:

        def start(*args, place="", **options):
            address = stack.enter_context(serve_review(*args, by="Mia", **options))
            page = stack.enter_context(browser.new_context()).new_page()
            page.on("pageerror", lambda error: noise.append(error))
            page.on("request", lambda request: request.url.startswith(address) or noise.append(request.url))
            page.goto(address + place)
            return page

        yield start
    assert noise == []
