"""Everyday wordings for the planning that code leads, and the near misses beside them."""

import pytest

from goalpath.generator.plan import Refusal
from tests.generator.stand_ins import generated, steps_of, weak

HOME = "account_for_address 18 Fennel Row"


@pytest.mark.parametrize(
    ("story", "calls", "keywords"),
    [
        ("My number is 6600-0127. How much electricity have I used?", "get_usage 6600-0127", "212"),
        ("I live at 18 Fennel Row. How much is my bill?", f"{HOME}; get_bill 6600-0127", "88.15"),
        ("For account 6600-0127, please show the bill.", "get_bill 6600-0127", "88.15"),
        ("How much is the smart plug?", "search_products smart plug", "19.5"),
        ("Who is handling order W-1?", "get_order W-1", "Bo Sarkin"),
        ("Has W-1 been finished?", "get_order W-1", ""),
        ("Which tariffs are on offer?", "open_offers", "Pure Green Steady Fixed"),
        (
            "You live at 18 Fennel Row and want to move to the Pure Green tariff.",
            f"{HOME}; open_offers; switch_tariff 6600-0127 T-1",
            "",
        ),
        ("Cancel the visit booked with 555-0196.", "list_visits 555-0196; cancel_visit V-4", ""),
        ("A neighbour keeps asking. Who is handling order W-1?", "get_order W-1", "Bo Sarkin"),
        ("Order W-1 still isn't here. When is its delivery?", "trace W-1", "2027-01-16"),
        ("Set the billing of account 6600-0127 to quarterly.", "set_billing 6600-0127 quarterly", ""),
        ("Pay 49,000 dollars into account 6600-0127.", "make_payment 6600-0127 49000", ""),
    ],
)
def test_a_story_gets_its_calls_and_the_value_that_it_asks_for(plan, story, calls, keywords):
    found = plan("power", story)
    assert (steps_of(found), " ".join(found.keywords)) == (calls, keywords)


@pytest.mark.parametrize(
    ("story", "reason"),
    [
        ("Has my return for order W-1 been approved?", "account for 'return'"),
        ("Where is order W-1?", "no value of its own"),
        ("How much is the statement of account 6600-0127?", "any of: total, paid"),
        ("My phone is 555-0196. I want to pull out of the boiler visit.", "No tool serves"),
        ("Show order W-1. A refund would be nice.", "No tool serves|may change the request"),
        ("Please check me in for order W-1.", "No tool serves"),
        ("Show order W-1 and tell me what it says.", "does not name what it asks for"),
        ("My account number is 6600-0127. Report a fault.", "needs description"),
        ("My number is 7700-0555. Switch to the Pure Green tariff.", "switch_tariff|No tool serves"),
        ("Set the billing of account 6600-0127 to weekly.", "needs interval"),
        ("My account number is 6600-0127. Set a reminder.", "No tool serves"),
    ],
)
def test_a_near_miss_is_refused(plan, story, reason):
    with pytest.raises(Refusal, match=reason):
        plan("power", story)


def test_two_halves_of_a_sentence_are_not_two_searches(plan):
    found = plan("power", "I saw a smart plug in a shop and can't forget the smart plug. What is its price?")
    assert (len(found.steps), found.keywords) == (1, ("19.5",))


def test_a_model_that_names_a_write_vetoes_a_plan_that_only_reads(tmp_path):
    outcome, cases, _ = generated(tmp_path, "power", "Show order W-1.", weak("cancel_visit", "get_order"))
    assert not cases and "the model disagrees" in outcome.reason
