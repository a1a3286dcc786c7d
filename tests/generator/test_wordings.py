"""Everyday wordings for the planning that code leads, and the near misses beside them."""

import pytest

from goalpath.generator.plan import Refusal
from tests.generator.stand_ins import steps_of

HOME = "account_for_address 18 Fennel Row"


@pytest.mark.parametrize(
    ("story", "calls", "keywords"),
    [
        ("My number is 6600-0127. How much electricity have I used?", "get_usage 6600-0127", "212"),
        ("I live at 18 Fennel Row. How much is my bill?", f"{HOME}; get_bill 6600-0127", "88.15"),
        ("For account 6600-0127, please show the bill.", "get_bill 6600-0127", "88.15"),
        ("How much is the smart plug?", "search_products How much is the smart plug", "19.5"),
        ("Who is handling order W-1?", "get_order W-1", "Bo Sarkin"),
        ("Has W-1 been finished?", "get_order W-1", ""),
        ("Which tariffs are on offer?", "open_offers", "Pure Green Steady Fixed"),
        (
            "You live at 18 Fennel Row and want to move to the Pure Green tariff.",
            f"{HOME}; open_offers; switch_tariff 6600-0127 T-1",
            "",
        ),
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
