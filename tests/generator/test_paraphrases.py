"""Requests in other words than the tools'. The stand-in gives the names, good or bad, that a weak model might."""

import pytest

from goalpath.generator.effects import effect_of
from goalpath.generator.plan import Refusal
from goalpath.schemas.tool import Tool
from tests.generator.stand_ins import Agreeable, calls_of, generated, steps_of, weak

ANN = "My email is ann@example.org."
FOUND = "find_tenant ann@example.org"
CHARGES, LEASE = f"{FOUND}; list_charges N-7", f"{FOUND}; get_lease N-7"


@pytest.mark.parametrize(
    ("story", "name", "calls", "keywords"),
    [
        (f"{ANN} How much did I hand over when I moved in?", "deposit_amount", LEASE, "1800"),
        (f"{ANN} When does it all start afresh?", "renewal_date", LEASE, "2027-09-01"),
        ("Who keeps the place tidy for Ann Lee?", "caretaker_name", "find_tenant Ann Lee; get_lease N-7", "Bo Sarkin"),
        (f"{ANN} What did the water in January set me back?", "amount", CHARGES, "46.85"),
        (f"{ANN} How much is the heating charge, and when is it due?", "amount", CHARGES, "130 2027-02-15"),
        (f"{ANN} I need to ring the bank. What is my deposit?", "call_bank", LEASE, "1800"),
        (f"{ANN} The bank asked what my deposit is, and I want to know.", "deposit", LEASE, "1800"),
        (
            f"{ANN} I am wondering whether a repair is even worth asking for. What is my deposit?",
            "repair",
            LEASE,
            "1800",
        ),
        (f"{ANN} I wonder if I should move. What is my deposit?", "deposit", LEASE, "1800"),
        (f"{ANN} I want to know whether I have a heating charge and, if so, for how much.", "amount", CHARGES, "130"),
        (f"{ANN} Square up the water for February.", "pay_charge", f"{CHARGES}; pay_charge C-2", ""),
        (f"{ANN} Square up everything I owe.", "settle_charge", f"{CHARGES}; pay_charge C-2; pay_charge C-3", ""),
        (f"{ANN} Square up the biggest charge.", "pay_charge", f"{CHARGES}; pay_charge C-3", ""),
        (
            f"{ANN} I freed the window, so you can drop that job.",
            "cancel_repair",
            f"{FOUND}; list_repairs N-7; cancel_repair R-4",
            "",
        ),
        ("I have two meters. Meter M-8 shows 4591. Can you log that?", "submit_reading", "submit_reading M-8 4591", ""),
        (
            "Send someone round for pest control on the afternoon of 3 May 2027.",
            "book_visit",
            "open_slots 2027-05-03; book_visit S-3 pest_control",
            "",
        ),
        (
            "Book the earliest visit for painting on 3 May 2027.",
            "made_up",
            "open_slots 2027-05-03; book_visit S-1 painting",
            "",
        ),
    ],
)
def test_the_name_that_the_model_gives_bridges_the_wording(plan, story, name, calls, keywords):
    found = plan("flats", story, Agreeable(name))
    assert (steps_of(found), " ".join(found.keywords)) == (calls, keywords)


@pytest.mark.parametrize(
    ("story", "name"),
    [
        (f"{ANN} How big is my flat?", "floor_area"),
        (f"{ANN} How much did I hand over for the garage key?", "key_deposit"),
        (f"{ANN} When did I hand over my deposit?", "deposit"),
        (f"{ANN} How much did my wife's caretaker hand over?", "deposit"),
        (f"{ANN} What did I hand over as my deposit and my bond?", "deposit"),
        (f"{ANN} How much did the water set me back?", "amount"),
        (f"{ANN} What did the water in March set me back?", "amount"),
        (f"{ANN} What did my foreign charges set me back?", "amount"),
        (f"{ANN} Is a repair worth asking for?", "repair"),
        (f"{ANN} Should I ask for a repair? What is my deposit?", "repair"),
        (f"{ANN} I am wondering whether a repair is worth it.", "repair"),
        ("Spread charge C-2 over the year.", "split_charge"),
        ("Spread charge C-2 over three months.", "pay_charge"),
        ("Waive charge C-2.", "pay_charge"),
        ("Drop charge C-2.", "pay_charge"),
        ("Send back repair R-4.", "cancel_repair"),
        ("Square up charge C-2 unless it is late.", "pay_charge"),
        (f"{ANN} Square up the water.", "pay_charge"),
        (f"{ANN} Drop my dishwasher job.", "cancel_repair"),
        (f"{ANN} Drop the visit about the window.", "cancel_repair"),
        (f"{ANN} I want to renew my lease. What is my deposit?", "renew_lease"),
    ],
)
def test_a_made_up_name_or_a_near_miss_is_refused(plan, story, name):
    with pytest.raises(Refusal):
        plan("flats", story, Agreeable(name))


@pytest.mark.parametrize(
    ("tools", "story", "calls", "keywords"),
    [
        (
            "desk",
            "I am alice. Tell me the email and department of my manager.",
            "get_user alice; get_user carol",
            "carol@example.org Sales",
        ),
        ("flats", "Pay charge C-2. Please pay C-2.", "pay_charge C-2", ""),
        ("flats", "I want repair R-4 cancelled.", "cancel_repair R-4", ""),
        ("flats", "I no longer need repair R-4. Please cancel it.", "cancel_repair R-4", ""),
        ("flats", f"{ANN} Pay every charge that is for heating.", f"{CHARGES}; pay_charge C-3", ""),
    ],
)
def test_a_request_in_the_tools_words_needs_no_name(plan, tools, story, calls, keywords):
    found = plan(tools, story)
    assert (steps_of(found), " ".join(found.keywords)) == (calls, keywords)


def test_a_paraphrase_becomes_a_case_through_a_scripted_server(tmp_path):
    story = f"{ANN} Square up the water for February."
    _, cases, requests = generated(tmp_path, "flats", story, weak(name="pay_charge"))
    assert [calls_of(case)[-1] for case in cases] == [("pay_charge", "C-2")] * 2
    assert any("make up a new name" in request["messages"][0]["content"] for request in requests)


def test_a_time_in_the_background_leaves_the_keywords_in_the_case(tmp_path):
    _, cases, _ = generated(tmp_path, "flats", f"{ANN} I moved in last month. What is my deposit?", weak("get_lease"))
    assert [case.goal_details[-1].keywords for case in cases] == [("1800",)] * 2


def test_a_write_is_asked_for_again_when_the_model_names_the_look_up_before_it(plan):
    class Hasty(Agreeable):
        def function_for(self, request, tools):
            return "list_charges" if any(tool.name == "list_charges" for tool in tools) else "pay_charge"

    assert steps_of(plan("flats", f"{ANN} Square up the water for February.", Hasty())) == f"{CHARGES}; pay_charge C-2"


@pytest.mark.parametrize(
    ("name", "description", "effect"),
    [
        ("open_positions", "All the jobs on offer.", "read"),
        ("open_valves", "Opens the valves.", "write"),
        ("open_account", "A new account.", "write"),
        ("delete_all", "All the records go.", "write"),
        ("order_items", "What is in an order.", "read"),
        ("order_items", "Returns the id of the new order.", "write"),
        ("guest_by_email", "Guest profile for an address.", "read"),
        ("allergens", "Allergens in a dish.", "read"),
        ("donate", "Take a donation from the saved card.", None),
        ("geocode", "Turn a city name into a place id.", "read"),
        ("passenger_number", "Passenger number of an account.", "read"),
        ("post_item", "List an item for sale.", "write"),
        ("users_anonymise", "Anonymise a user.", None),
        ("polish_lens", "Polish lens.", None),
        ("reset", "The counter starts again.", "write"),
    ],
)
def test_a_description_makes_a_read_only_where_the_name_allows(name, description, effect):
    assert effect_of(Tool(name=name, description=description)) == effect
