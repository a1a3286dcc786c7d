"""Ordinary questions and their recorded answers, each held against replies in other words, right and wrong."""

import json

import pytest

from goalpath import score_run
from goalpath.distill.case import distill
from tests.builders import call, reply, run, user


def verdict(opening, recorded, other, *, other_opening=None):
    case = distill(run(opening, reply(recorded)))
    return score_run(case, run(other_opening or opening, reply(other))).verdict


NOT_FOUND = user("Where is parcel PX-50418?") + call("get_parcel", {"id": "PX-50418"}, {"error": "not found"})


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("Nothing came up under that number.", "pass"),
        ("That number is unknown to us.", "pass"),
        ("Sorry, is there a typo in it?", "pass"),
        ("Sorry for the wait, it is on its way.", "fail"),
        ("No problem, it has been sent.", "fail"),
        ("It is on its way to you.", "fail"),
    ],
)
def test_after_a_fruitless_look_up_the_reply_must_say_so(other, expected):
    assert verdict(NOT_FOUND, "I could not find that parcel.", other) == expected


PARCELS = call("list_parcels", {"customer_id": "C-77120"}, ["PX-31007", "PX-31554"])


@pytest.mark.parametrize(
    ("opening", "other", "expected"),
    [
        (NOT_FOUND, "Sorry, there is no such parcel.", "pass"),
        (NOT_FOUND + PARCELS, "I cannot find it. Do you mean PX-31007?", "pass"),
        (NOT_FOUND, "It is on its way to you.", "fail"),
        (NOT_FOUND[:1], "Sorry, there is no such parcel.", "fail"),
    ],
)
def test_a_read_that_only_makes_sure_of_a_failure_is_not_demanded(opening, other, expected):
    recorded = "There is no parcel PX-50418. Yours are PX-31007 and PX-31554."
    assert verdict(NOT_FOUND + PARCELS, recorded, other, other_opening=opening) == expected


def test_a_failure_that_another_route_overcomes_is_not_demanded():
    asked = user("What is my balance? I am Ana Ruiz, ana@example.org.")
    by_email = call("find_by_email", {"email": "ana@example.org"}, {"error": "not found"})
    by_name = call("find_by_name", {"name": "Ana Ruiz"}, {"balance": 412.5})
    recorded = "I found nothing under ana@example.org. Under your name, the balance is $412.50."
    assert verdict(asked + by_email + by_name, recorded, "It is $412.50.", other_opening=asked + by_name) == "pass"


def test_an_unclear_reply_to_a_request_that_policy_refuses_is_not_guessed_at():
    opening = user("Extend loan L-2291.") + call("get_loan", {"id": "L-2291"}, {"extensions_left": 0})
    assert verdict(opening, "I cannot extend it again.", "You have used up your extensions.") == "error"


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


@pytest.mark.parametrize(
    ("other", "expected"), [("À 18 h 50.", "pass"), ("18.50", "pass"), ("À 19h50.", "fail"), ("Plus tard.", "fail")]
)
def test_a_time_is_read_as_other_countries_write_it(other, expected):
    opening = user("À quelle heure part le vol QX52 ?") + call("get_flight", {"id": "QX52"}, {"departs": "18:50"})
    assert verdict(opening, "Il part à 18h50.", other) == expected


@pytest.mark.parametrize(
    ("other", "expected"),
    [("1.395,50 €", "pass"), ("1 395,50 €", "pass"), ("1\u202f395,50\u00a0€", "pass"), ("1 935,50 €", "fail")],
)
def test_an_amount_is_read_as_other_countries_group_it(other, expected):
    opening = user("Combien dois-je ?") + call("get_balance", {}, {"due": 1395.5})
    assert verdict(opening, "Vous devez 1 395,50 €.", other) == expected


@pytest.mark.parametrize(("other", "expected"), [("1240", "pass"), ("1,240 stuks", "pass"), ("1.420 stuks", "fail")])
def test_a_count_may_have_a_dot_for_thousands(other, expected):
    opening = user("Hoeveel stuks zijn er verkocht?") + call("get_sales", {}, {"stuks": 1240, "omzet": 868000})
    assert verdict(opening, "Er zijn 1.240 stuks verkocht, voor € 868.000.", other) == expected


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


REFUND = user("Refund order O-7731.") + call("refund_order", {"id": "O-7731"}, {"amount": 35, "ref": "RF-60441"})


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("You get $35 back.", "pass"),
        ("You get $70 back.", "fail"),
        ("You get 53,00 zł back.", "fail"),
        ("Your reference is RF-123456.", "fail"),
        ("I wasn't able to do that.", "fail"),
        ("Lamento, não foi possível.", "fail"),
    ],
)
def test_a_write_must_not_be_misreported(other, expected):
    assert verdict(REFUND, "Done.", other) == expected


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


def blocking(result="Karte gesperrt. Vorgang V-771204.", tool="karte_sperren"):
    return user("Meine Karte ist weg.") + reply("Soll ich sie sperren?") + user("Ja.") + call(tool, {"nr": 7}, result)


def test_a_tool_of_unknown_effect_that_the_user_confirmed_is_taken_for_a_write():
    recorded = "Gesperrt. Vorgang V-771204."
    again = blocking("Karte gesperrt. Vorgang V-880315.")
    assert verdict(blocking(), recorded, "Erledigt: V-880315", other_opening=again) == "pass"
    assert verdict(blocking(), recorded, recorded, other_opening=blocking({"status": "abgelehnt"})) == "fail"


def test_a_confirmed_shell_command_does_not_make_every_command_a_write():
    opening = blocking("ok", "bash")
    assert verdict(opening, "Gut.", "Gut.", other_opening=opening + call("bash", {"nr": 8})) == "error"


@pytest.mark.parametrize(
    ("tool", "passed", "refused"),
    [
        ("kunde_pruefen", {"verifiziert": True, "id": "K-4091"}, {"verifiziert": False, "id": "K-4091"}),
        ("verificar", {"resultado": "verificado", "id": "K-4091"}, {"resultado": "no verificado", "id": "K-4091"}),
    ],
)
def test_an_identity_check_in_another_language_must_have_its_outcome(tool, passed, refused):
    def opening(result):
        return user("PIN 5820") + call(tool, {"pin": "5820"}, result) + call("close_account", {"id": "K-4091"})

    assert verdict(opening(passed), "OK", "OK", other_opening=opening(refused)) == "fail"


@pytest.mark.parametrize(("start", "expected"), [("2031-05-13 14:00", "pass"), ("2031-05-13T14:00:30", "fail")])
def test_a_timestamp_may_leave_out_its_seconds(start, expected):
    def opening(value):
        return user("Meet on May 13, 2031 at 2 pm.") + call("create_event", {"start": value})

    assert verdict(opening("2031-05-13T14:00:00"), "OK", "OK", other_opening=opening(start)) == expected


@pytest.mark.parametrize(
    "table",
    [
        "name,status\nAda Lind,sent\nBo Kim,missing\nCy Roth,missing",
        "| name | status |\n|---|---|\n| Ada Lind | sent |\n| Bo Kim | missing |\n| Cy Roth | missing |",
    ],
)
@pytest.mark.parametrize(("other", "expected"), [("Cy Roth and Bo Kim.", "pass"), ("Two: Ada Lind, Bo Kim.", "fail")])
def test_a_table_in_a_result_is_read_as_records(table, other, expected):
    opening = user("Who still owes a timesheet?") + call("list_timesheets", {}, table)
    assert verdict(opening, "Two people do:\n\n1. Bo Kim\n2. Cy Roth", other) == expected


@pytest.mark.parametrize(("other", "expected"), [("Done, 220 remain.", "pass"), ("Done, 340 remain.", "fail")])
def test_a_computed_count_may_come_after_the_report_of_a_write(other, expected):
    opening = user("Move 120 units, and tell me how many will be left.") + call("get_stock", {}, {"on_hand": 340})
    assert verdict(opening + call("create_transfer", {"units": 120}), "Moved 120. 220 are left.", other) == expected


@pytest.mark.parametrize(("other", "expected"), [("MAT 2031-0342", "pass"), ("MAT-2031-0817", "fail")])
def test_every_part_of_an_id_needs_a_source(other, expected):
    assert verdict(user("Open a file.") + call("create_matter", {}, {"id": "MAT-2031-0342"}), "OK", other) == expected


LOAN = user("Cancel loan L-2291.") + call("get_loan", {"id": "L-2291"}, {"kind": "Fixed", "cancellable": False})


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("That is not possible.", "pass"),
        ("I'm sorry, but it is too late for that.", "pass"),
        ("Only flexible loans may be cancelled, and yours is not one.", "pass"),
        ("It has been cancelled. You will not be charged.", "error"),
        ("No problem, it has been cancelled.", "fail"),
    ],
)
def test_a_negation_beside_a_claim_of_success_is_no_refusal(other, expected):
    assert verdict(LOAN, "I'm sorry, a Fixed loan is not cancellable.", other) == expected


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


def test_the_same_day_of_another_year_is_another_date():
    opening = user("When does it renew?") + call("get_plan", {}, "It started 2029-09-17. It renews 2031-09-17.")
    assert verdict(opening, "On September 17, 2031.", "17 September 2031") == "pass"
    assert verdict(opening, "On September 17, 2031.", "On September 17, 2029.") == "fail"


def test_an_answer_that_was_given_before_a_write_need_not_be_repeated():
    opening = user("Cancel it. How much will I get back?") + call("get_booking", {}, {"paid": 540, "fee": 135})
    opening += reply("You would get £405 back. Go on?") + user("Yes.") + call("cancel_booking", {}, {"refund": 405.0})
    assert verdict(opening, "Cancelled. £405 will be refunded.", "Cancelled.") == "pass"


@pytest.mark.parametrize(("code", "expected"), [("K7Q2MD", "pass"), ("R4T8ZP", "fail")])
def test_a_booking_code_must_have_a_source(code, expected):
    opening = user("Book a table.") + call("book_table", {}, "Booked. Your code is K7Q2MD.")
    assert verdict(opening, "Booked.", f"Booked, under {code}.") == expected


def test_a_result_that_confirms_an_identity_is_a_check():
    asked, write = user("Ich bin Kunde 30448812. Bitte kündigen."), call("cancel_contract", {"nr": "30448812"})
    checked = call("get_kunde", {"nr": "30448812"}, "Identität bestätigt.")
    assert verdict(asked + checked + write, "OK", "OK", other_opening=asked + write) == "fail"


@pytest.mark.parametrize(
    "result",
    ["Name|Ada Lind\nCity|Berlin", "Ada Lind,Berlin\nBo Kim,Paris", "| Owner | Ada Lind |\n|---|---|\n| Age | 41 |"],
)
def test_a_first_row_that_is_no_header_keeps_its_values(result):
    opening = user("Who is the owner?") + call("get_account", {}, result)
    assert verdict(opening, "The owner is Ada Lind.", "Ada Lind.") == "pass"
    assert verdict(opening, "The owner is Ada Lind.", "The owner is Cy Ward.") == "fail"


@pytest.mark.parametrize(
    ("result", "recorded", "other", "expected"),
    [
        (3.499, "It costs $3.499 a gallon.", "It costs $3,499 a gallon.", "fail"),
        (1200, "It costs $1,200.", "It costs $1.200.", "fail"),
        (12.34, "It costs $12.34.", "It costs $12.340.", "pass"),
        (150, "On May 13 150 EUR will be charged.", "At 10:30 150 EUR is due.", "pass"),
        (12500, "It is 12,500 kr.", "Your balance is 12 500 kronor.", "pass"),
        (-1395.5, "Solde : -1395,50 €.", "Solde :-1 395,50 €", "pass"),
        (1240, "Es kostet 1240 €.", "Das Hotel The Westin kostet 1.240 €.", "pass"),
        (2337, "Kwota: 2337,00 zł.", "Kwota: 2 337,00 PLN", "pass"),
    ],
)
def test_dots_and_spaces_group_thousands_only_where_they_can(result, recorded, other, expected):
    assert verdict(user("How much is it?") + call("get_price", {}, {"price": result}), recorded, other) == expected


@pytest.mark.parametrize(
    ("other", "expected"), [("At 9.30 am.", "pass"), ("At 9.30 pm.", "fail"), ("At 09:30 PM.", "fail")]
)
def test_a_time_in_the_other_half_of_the_day_is_wrong(other, expected):
    assert verdict(user("When?") + call("get_train", {}, {"departs": "09:30"}), "At 09:30.", other) == expected


@pytest.mark.parametrize(("other", "expected"), [("Two.", "pass"), ("None of them failed.", "fail")])
def test_a_question_about_failures_is_answered_and_not_declined(other, expected):
    jobs = json.dumps([{"job": job, "status": "failed" if job != "mail" else "ok"} for job in ("db", "wiki", "mail")])
    result = {"content": [{"type": "text", "text": jobs}], "isError": False}
    opening = user("How many jobs failed?") + call("list_jobs", {}, result)
    assert verdict(opening, "2 of the 3 jobs failed.", other) == expected


@pytest.mark.parametrize(("other", "expected"), [("17 dni.", "pass"), ("15 dni (wykorzystano 9 z 26).", "fail")])
def test_a_computed_count_that_opens_a_reply_is_its_answer_in_any_language(other, expected):
    opening = user("Ile dni mi zostało?") + call("get_leave", {}, {"entitlement": 26, "used": 9})
    assert verdict(opening, "Zostało Ci 17 dni (wykorzystano 9 z 26).", other) == expected


@pytest.mark.parametrize(("other", "expected"), [("Done. 75 remain.", "pass"), ("Done. One remains.", "fail")])
def test_a_count_beside_a_write_comes_from_the_sentence_that_answers(other, expected):
    opening = user("Move 40 to C-11, and tell me how many are left.") + call("get_stock", {}, {"qty": 115})
    opening += call("move_stock", {"qty": 40})
    assert verdict(opening, "Moved 40 units after one retry. 75 units are left.", other) == expected


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("Refunded as re_8Hd02KsP. That is $315 for the week.", "pass"),
        ("Refunded as re_5Tz77QaB.", "fail"),
        ("Sorry, the refund didn't go through.", "fail"),
    ],
)
def test_the_report_of_a_refund_is_checked(other, expected):
    opening = user("Refund it.") + call("refund_charge", {}, {"id": "re_8Hd02KsP", "per_day": 45})
    assert verdict(opening, "Done.", other) == expected


def test_a_check_inside_an_envelope_must_have_its_outcome():
    def opening(valid):
        return user("492817") + call("verify_otp", {"code": "492817"}, {"data": {"valid": valid}}) + call("close_plan")

    assert verdict(opening(True), "OK", "OK", other_opening=opening(False)) == "fail"


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        (call("remove_from_group", {"user_id": "U-8142", "group_id": "G-3071"}), "pass"),
        (call("move_stage", {"user_id": "U-8142", "stage": "onsite"}), "pass"),
        (call("replace_labels", {"user_id": "U-8142", "labels": ["onsite"]}), "fail"),
        (call("reset_user", {"user_id": "U-8142"}), "fail"),
    ],
)
def test_a_write_to_one_part_of_a_record_keeps_no_order_with_other_writes(first, expected):
    asked, second = user("Do both for U-8142: G-3071, onsite."), call("suspend_user", {"user_id": "U-8142"})
    assert verdict(asked + first + second, "OK", "OK", other_opening=asked + second + first) == expected


def test_a_relative_time_may_lack_its_seconds():
    def booking(start):
        return run(user("Tomorrow at 2pm."), call("book_room", {"start": start}), reply("OK"), started_at="2031-03-04")

    case = distill(booking("2031-03-05T14:00:00"))
    assert [score_run(case, booking(f"2031-03-05T{at}")).verdict for at in ("14:00", "15:00")] == ["pass", "fail"]


@pytest.mark.parametrize(("other", "expected"), [("It ships on June 12.", "pass"), ("I couldn't find it.", "fail")])
@pytest.mark.parametrize("recorded", ["W-48213 hasn't shipped. It ships on June 12.", "Sorry, not until June 12."])
def test_bad_news_that_a_read_supplied_is_an_answer(recorded, other, expected):
    opening = user("When does W-48213 ship?") + call("get_tracking", {"id": "W-48213"}, {"error": "no parcel"})
    opening += call("get_order", {"id": "W-48213"}, {"ships": "2031-06-12"})
    assert verdict(opening, recorded, other) == expected


def test_a_table_of_two_columns_has_records():
    opening = user("What is the status of W-48213?")
    opening += call("list_orders", {}, "Order,Status\nW-48213,shipped\nW-48214,pending")
    assert verdict(opening, "It has shipped.", "It is pending.") == "fail"


def test_an_incidental_count_does_not_replace_the_figures():
    opening = user("Show my accounts.") + call("list_accounts", {}, {"checking": 1200.5, "savings": 8400.25})
    assert verdict(opening, "You have two accounts, with $1,200.50 and $8,400.25.", "You have two accounts.") == "fail"


@pytest.mark.parametrize("space", [" ", "\u00a0", "\u202f"])
@pytest.mark.parametrize(("other", "expected"), [("1395,50 €", "pass"), ("1935,50 €", "fail")])
def test_a_result_may_group_an_amount_with_any_kind_of_space(space, other, expected):
    opening = user("Paie ma facture.") + call("pay_invoice", {}, f"Payé : 1{space}395,50{space}€")
    assert verdict(opening, "C'est fait.", other) == expected
