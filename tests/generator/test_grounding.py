from datetime import date

import pytest

from goalpath import Tool
from goalpath.generator.grounding import Grounds
from goalpath.generator.plan import Step

TOOL = Tool(name="pay", parameters={"properties": {"speed": {"enum": ["instant"]}, "retries": {"default": 73}}})
EARLIER = [Step("list_bills", {}, '[{"bill_id": "B-17", "due": 40.5}, {"bill_id": "B-18", "due": 11}]')]
STORY = "I am ann, client 0042. Pay my bills tomorrow at 3pm, with a tip of 10%. I leave on 3 May 2027 for two nights."


def faults(arguments):
    return Grounds(STORY, date(2026, 6, 10)).faults(TOOL, arguments, EARLIER)


@pytest.mark.parametrize(
    "arguments",
    [
        {"user": "Ann", "client_id": "0042"},
        {"bills": [{"bill_id": "B-17"}, {"bill_id": "B-18"}]},
        {"speed": "instant", "retries": 73},
        {"date": "03.05.2027", "until": "2027-05-05"},
        {"date": "2026-06-11T15:00:00"},
        {"month": "2027-05"},
        {"amount": 51.5, "tip": 4.05, "nights": 2},
        {"note": "Settles the open bill B-17 in full"},
    ],
)
def test_given_and_computed_values_are_grounded(arguments):
    assert faults(arguments) == []


@pytest.mark.parametrize(
    "arguments",
    [
        {"bill_id": "B-1"},
        {"bill_id": "$bill_id"},
        {"client_id": "42"},
        {"client_id": 21},
        {"user": "bob"},
        {"amount": 777},
        {"month": "2027-08"},
        {"date": "2027-05-13"},
        {"date": "2026-06-11T09:00:00"},
        {"note": "Settles the open bill B-99 in full"},
    ],
)
def test_an_invented_value_is_named(arguments):
    (fault,) = faults(arguments)
    assert fault.startswith(f"{next(iter(arguments))}=")
