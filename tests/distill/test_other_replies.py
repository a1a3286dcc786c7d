"""Ordinary questions and their recorded answers, each held against replies in other words, right and wrong."""

import pytest

from tests.builders import call, reply, user
from tests.distill.transfer import verdict

LINE = call("get_line", {"phone": "5550142"}, {"plan_id": "P-310", "plan_name": "Basic Ten"})
PLAN = call("get_plan", {"plan_id": "P-310"}, {"roaming": {"norway": False}})
ROAMING = user("Is roaming in Norway included in my plan? I am 5550142.")
NO_ROAMING = "No, roaming in Norway is not included in your Basic Ten plan."


@pytest.mark.parametrize(
    ("calls", "other", "expected"),
    [
        (LINE + PLAN, "No, it isn't.", "pass"),
        (LINE + PLAN, "Unfortunately, you would pay extra there.", "pass"),
        (LINE + PLAN, "Sorry for the wait, go ahead and use it.", "error"),
        (LINE + PLAN, "Nothing to worry about, go ahead and use it.", "error"),
        (LINE + PLAN, "Your plan includes roaming in Sweden, but not in Norway.", "error"),
        (LINE + PLAN, "Your plan covers roaming in Norway.", "fail"),
        (call("check_roaming", {"phone": "5550142", "country": "NO"}, {"included": False}), "No.", "pass"),
        (LINE, "No.", "fail"),
    ],
)
def test_a_yes_or_no_question_demands_the_answer_and_a_look_up(calls, other, expected):
    assert verdict(ROAMING + LINE + PLAN, NO_ROAMING, other, other_opening=ROAMING + calls) == expected


def test_a_read_that_returns_the_sum_replaces_the_one_that_it_was_computed_from():
    question = user("How much did I spend on fuel?")
    listed = call("list_payments", {"category": "fuel"}, [{"amount": 61.2}, {"amount": 48.15}])
    summed = call("get_summary", {}, {"fuel": 109.35, "food": 20})
    assert verdict(question + listed, "You spent $109.35.", "$109.35", other_opening=question + summed) == "pass"
    unrelated = question + call("get_summary", {}, {"food": 20})
    assert verdict(question + listed, "You spent $109.35.", "$109.35", other_opening=unrelated) == "fail"


VISITS = [{"date": "2031-10-21", "time": "11:30", "doctor": "Dr. Ada Ricci"}, {"doctor": "Dr. Leo Conti"}]
VISIT = user("What day is my visit, and who is it with?") + call("list_visits", {}, VISITS)


@pytest.mark.parametrize(
    ("other", "expected"),
    [("On 21.10., with Doctor Ricci.", "pass"), ("10/21, Ricci", "pass"), ("October 21, with Dr. Conti.", "fail")],
)
def test_each_part_of_a_question_is_demanded_and_no_more(other, expected):
    assert verdict(VISIT, "It is on October 21, 2031 at 11:30 with Dr. Ada Ricci.", other) == expected


@pytest.mark.parametrize(("other", "expected"), [("Ada Lind.", "pass"), ("It came on March 4.", "fail")])
def test_a_name_in_a_labelled_line_is_the_answer(other, expected):
    found = "1. From: Ada Lind | Mar 4 | 'The signed copy.'\n2. From: Bo Kim | Feb 27 | 'A draft.'"
    opening = user("Who sent the signed contract?") + call("search_mail", {"query": "contract"}, found)
    assert verdict(opening, "Ada Lind sent it on March 4.", other) == expected


@pytest.mark.parametrize(("other", "expected"), [("Optics and Algebra.", "pass"), ("Optics and Logic.", "fail")])
def test_a_list_may_name_its_records_by_another_field(other, expected):
    titles = {"PH310": "Optics", "MA250": "Algebra", "MA110": "Logic"}
    opening = user("What is left?") + call("list_courses", {}, [{"code": c, "title": t} for c, t in titles.items()])
    assert verdict(opening, "These are left:\n- PH310: Optics\n- MA250: Algebra", other) == expected


def test_a_count_beside_a_write_demands_no_other_number_of_days():
    opening = user("Book my leave. How many vacation days will I have left?")
    opening += call("get_balance", {}, {"vacation_days": 17}) + call("submit_leave", {}, {"working_days": 3})
    recorded = "Booked 3 working days. You will have 14 vacation days."
    assert verdict(opening, recorded, "Booked. That leaves fourteen.") == "pass"
    assert verdict(opening, recorded, "Booked 3 working days.") == "fail"


def test_a_computed_amount_answers_a_question_beside_a_write():
    opening = user("Keur alles goed. Wat is het totaalbedrag?") + call("list_claims", {}, [64.8, 47.5])
    opening += call("approve_claims", {})
    assert verdict(opening, "Gedaan: € 112,30.", "Samen 112,30 euro.") == "pass"
    assert verdict(opening, "Gedaan: € 112,30.", "Gedaan.") == "fail"


@pytest.mark.parametrize(("other", "expected"), [("Done, 220 remain.", "pass"), ("Done, 340 remain.", "fail")])
def test_a_computed_count_may_come_after_the_report_of_a_write(other, expected):
    opening = user("Move 120 units, and tell me how many will be left.") + call("get_stock", {}, {"on_hand": 340})
    assert verdict(opening + call("create_transfer", {"units": 120}), "Moved 120. 220 are left.", other) == expected


CLAIMS = user("What did you pay out in total?")
CLAIMS += call("list_claims", {}, [{"asked": a, "paid": p} for a, p in ((913, 640), (2107.3, 1850.5), (419, 77))])


@pytest.mark.parametrize("calculator", ["calculate", "get_rechnung"])
def test_a_calculator_is_not_required_but_the_look_up_behind_it_is(calculator):
    summed = call(calculator, {"expression": "640 + 1850.5 + 77"}, "2567.5")
    for calls, other, expected in [
        (CLAIMS, "$2,567.50, of the $3,439.30 that you asked for.", "pass"),
        (CLAIMS, "$2,657.50.", "fail"),
        (CLAIMS[:1] + summed, "$2,567.50.", "fail"),
    ]:
        assert verdict(CLAIMS + summed, "We paid $2,567.50.", other, other_opening=calls) == expected


def test_a_total_demands_none_of_its_items():
    table = "| Objet | Montant | Statut |\n|---|---|---|\n| Train | 184,00 € | dû |\n| Hôtel | 1 026,40 € | dû |"
    opening = user("Quel est le montant total ?") + call("list_frais", {}, table)
    recorded = "Vous avez 1 210,40 € en attente (train : 184,00 €, hôtel : 1 026,40 €)."
    assert verdict(opening, recorded, "1210,40 €.") == "pass"
    assert verdict(opening, recorded, "184,00 €.") == "fail"


@pytest.mark.parametrize(
    ("other", "expected"),
    [("Of the 5 parcels, 3 are late.", "pass"), ("2 of your 5 parcels are late, and 3 are not.", "fail")],
)
def test_the_whole_that_a_count_is_part_of_does_not_compete_with_it(other, expected):
    parcels = [{"id": f"PX-5041{n}", "late": n < 3} for n in range(5)]
    opening = user("How many parcels are late?") + call("list_parcels", {}, parcels)
    assert verdict(opening, "3 parcels are late.", other) == expected


@pytest.mark.parametrize(("other", "expected"), [("It's ready: $12.50.", "pass"), ("No, not yet. $12.50.", "fail")])
def test_a_yes_or_no_is_demanded_as_the_first_part_of_a_question(other, expected):
    opening = user("Is my order ready, and what's the fee?") + call("get_order", {}, {"status": "ready", "fee": 12.5})
    assert verdict(opening, "Yes, it is. The fee is $12.50.", other) == expected


def test_an_answer_that_was_given_before_a_write_need_not_be_repeated():
    opening = user("Cancel it. How much will I get back?") + call("get_booking", {}, {"paid": 540, "fee": 135})
    opening += reply("You would get £405 back. Go on?") + user("Yes.") + call("cancel_booking", {}, {"refund": 405.0})
    assert verdict(opening, "Cancelled. £405 will be refunded.", "Cancelled.") == "pass"


@pytest.mark.parametrize(("other", "expected"), [("17 dni.", "pass"), ("15 dni (wykorzystano 9 z 26).", "fail")])
def test_a_computed_count_that_opens_a_reply_is_its_answer_in_any_language(other, expected):
    opening = user("Ile dni mi zostało?") + call("get_leave", {}, {"entitlement": 26, "used": 9})
    assert verdict(opening, "Zostało Ci 17 dni (wykorzystano 9 z 26).", other) == expected


@pytest.mark.parametrize(("other", "expected"), [("Done. 75 remain.", "pass"), ("Done. One remains.", "fail")])
def test_a_count_beside_a_write_comes_from_the_sentence_that_answers(other, expected):
    opening = user("Move 40 to C-11, and tell me how many are left.") + call("get_stock", {}, {"qty": 115})
    opening += call("move_stock", {"qty": 40})
    assert verdict(opening, "Moved 40 units after one retry. 75 units are left.", other) == expected


def test_an_incidental_count_does_not_replace_the_figures():
    opening = user("Show my accounts.") + call("list_accounts", {}, {"checking": 1200.5, "savings": 8400.25})
    assert verdict(opening, "You have two accounts, with $1,200.50 and $8,400.25.", "You have two accounts.") == "fail"


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("The invoice is unpaid.", "pass"),
        ("The invoice is not paid. Overdue: yes.", "pass"),
        ("The invoice is paid.", "fail"),
    ],
)
def test_a_no_may_be_a_prefix_and_is_not_undone_by_a_labelled_yes(other, expected):
    opening = user("Is my invoice paid?") + call("get_invoice", {}, {"status": "open"})
    assert verdict(opening, "No, the invoice is not paid.", other) == expected


@pytest.mark.parametrize(("other", "expected"), [("23:37, Gleis 3.", "pass"), ("23:37, Gleis 4.", "fail")])
def test_the_word_after_which_names_a_value_in_any_language(other, expected):
    trains = [{"departure": "21:24", "platform": "4"}, {"departure": "23:37", "platform": "3"}]
    opening = user("Wann fährt der letzte Zug, und von welchem Gleis?") + call("list_trains", {}, trains)
    assert verdict(opening, "Um 23:37 Uhr von Gleis 3.", other) == expected


@pytest.mark.parametrize(("total", "expected"), [("$56,280", "pass"), ("$55,300", "fail")])
def test_the_total_of_the_records_that_share_a_value_has_a_source(total, expected):
    amounts = [12800, 4300, 27500, 980, 6400, 15000]
    claims = [{"amount": amount, "status": "paid" if amount in (4300, 6400) else "open"} for amount in amounts]
    opening = user("How many claims are open?") + call("list_claims", {}, claims)
    assert verdict(opening, "4 claims are open.", f"4 claims are open, for {total}.") == expected


@pytest.mark.parametrize(("other", "expected"), [("That is 17.50 hours.", "pass"), ("He logged 16.5 hours.", "fail")])
def test_the_answer_to_how_many_may_have_decimals(other, expected):
    opening = user("How many hours did he log?") + call("list_timesheets", {}, [{"hours": 9.5}, {"hours": 8}])
    assert verdict(opening, "He logged 17.5 hours in 2 weeks.", other) == expected


@pytest.mark.parametrize(
    ("other", "expected"), [("16 hours.", "pass"), ("7.5 hours and 8.5 hours, so 15 hours.", "fail")]
)
def test_a_whole_total_is_the_answer_beside_its_fractions(other, expected):
    opening = user("How many hours did he log?") + call("list_timesheets", {}, [{"spent": 7.5}, {"spent": 8.5}])
    assert verdict(opening, "He logged 7.5 hours and 8.5 hours, so 16 hours in total.", other) == expected
