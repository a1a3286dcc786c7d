from datetime import date
from pathlib import Path

import pytest

from goalpath import InputError, Run, Tool, assert_passes
from tests.builders import call, case, goal, reply, user, write
from tests.simulator.shop import STATUS


def test_a_failure_gives_the_reasons_and_the_numbered_conversation():
    path = write(Path("status.json"), STATUS)
    assert_passes(path, user("Where?") + call("get_order", {"id": "A17"}) + reply("Shipped."))
    with pytest.raises(AssertionError) as failure:
        assert_passes(path, user("Where?") + call("get_order", {"id": "B2"}) + reply("Shipped."))
    assert str(failure.value).splitlines() == [
        "status failed:",
        '  get_order: get_order in message 2 has id = "B2", expected "A17".',
        "",
        "  1 user   Where?",
        '  2 call   get_order(id="B2")',
        "  3 result ok",
        "  4 agent  Shipped.",
    ]


def test_tools_tell_which_extra_calls_write():
    messages = call("get_order", {"id": "A17"}) + call("frobnicate") + reply("Shipped.")
    assert_passes(STATUS, messages, tools=[Tool(name="frobnicate", effect="read")])
    with pytest.raises(AssertionError, match="is a write that meets no goal"):
        assert_passes(STATUS, messages, tools=[Tool(name="frobnicate", effect="write")])


def test_plain_messages_are_of_today_and_a_run_without_a_date_is_not_judged():
    today = case(goal("book", {"day": "2025-01-05"}, matchers={"day": {"run_date": {"days": 0}}}))
    messages = call("book", {"day": date.today().isoformat()})
    assert_passes(today, messages)
    with pytest.raises(AssertionError, match="could not be judged"):
        assert_passes(today, Run(messages=messages))


def test_what_is_no_conversation_is_refused():
    with pytest.raises(InputError, match="'Shipped' is not a message"):
        assert_passes(STATUS, "Shipped")
