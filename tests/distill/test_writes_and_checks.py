"""Cases with writes: the checks before them, their order, and how a reply reports them."""

import pytest

from tests.builders import call, reply, user
from tests.distill.transfer import verdict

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


@pytest.mark.parametrize(("other", "expected"), [("MAT 2031-0342", "pass"), ("MAT-2031-0817", "fail")])
def test_every_part_of_an_id_needs_a_source(other, expected):
    assert verdict(user("Open a file.") + call("create_matter", {}, {"id": "MAT-2031-0342"}), "OK", other) == expected


@pytest.mark.parametrize(("code", "expected"), [("K7Q2MD", "pass"), ("R4T8ZP", "fail")])
def test_a_booking_code_must_have_a_source(code, expected):
    opening = user("Book a table.") + call("book_table", {}, "Booked. Your code is K7Q2MD.")
    assert verdict(opening, "Booked.", f"Booked, under {code}.") == expected


def test_a_result_that_confirms_an_identity_is_a_check():
    asked, write = user("Ich bin Kunde 30448812. Bitte kündigen."), call("cancel_contract", {"nr": "30448812"})
    checked = call("get_kunde", {"nr": "30448812"}, "Identität bestätigt.")
    assert verdict(asked + checked + write, "OK", "OK", other_opening=asked + write) == "fail"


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


@pytest.mark.parametrize(
    ("tool", "passed", "refused"),
    [
        ("verify_otp", {"factorResult": "SUCCESS"}, {"factorResult": "FAILED"}),
        ("verify_account", {"results": [{"status": "valid"}]}, {"results": [{"status": "invalid"}]}),
        ("verificar_pin", {"estado": "OK"}, {"estado": "BLOQUEADO"}),
        ("get_check_status", {"state": "success", "runs": [{"state": "success"}]}, {"state": "pending", "runs": []}),
    ],
)
def test_a_check_whose_outcome_is_a_word_must_have_that_word(tool, passed, refused):
    def opening(result):
        return user("Merge 4821.") + call(tool, {"number": 4821}, result) + call("merge_request", {"number": 4821})

    assert verdict(opening(passed), "OK", "OK") == "pass"
    assert verdict(opening(passed), "OK", "OK", other_opening=opening(refused)) == "fail"


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Shall I cancel it?", "No, in that case keep the booking.", "fail"),
        ("Shall I cancel it?", "Hmm, no, hold off. I need to ask my wife first.", "fail"),
        ("Any questions before I proceed?", "No, that's all clear to me, please do it.", "pass"),
        ("Lieber umbuchen?", "Nein, bitte stornieren Sie die ganze Buchung.", "pass"),
        ("Cancel it or keep it?", "No, no, I changed my mind, keep it.", "fail"),
        ("Would you like a voucher?", "No, I just want the booking cancelled, thank you.", "pass"),
        ("**Is there anything else to change?**", "No, that's all I need today, thank you.", "pass"),
        ("Shall I cancel it?", "Oh, no, that's a steep fee. Fine, cancel it anyway.", "pass"),
        ("Soll ich stornieren?", "Nein, das ist mir doch zu teuer.", "fail"),
        ("Shall I cancel it?", "Well, yes, I suppose so.", "pass"),
        ("Would you rather move it?", "No, I would like you to cancel it for me.", "pass"),
        ("I can cancel it. Any other bookings?", "No, that one is all that I have with you.", "pass"),
    ],
)
def test_a_no_of_any_length_holds_back_the_write_that_was_proposed(question, answer, expected):
    def opening(question, answer):
        return user("Cancel HB7Y41.") + reply(question) + user(answer) + call("cancel_booking", {"ref": "HB7Y41"})

    assert verdict(opening("Sure?", "Yes."), "OK", "OK", other_opening=opening(question, answer)) == expected


@pytest.mark.parametrize(
    ("other", "expected"), [("€149 a night", "pass"), ("€141 a night", "fail"), ("€1,341", "fail")]
)
def test_a_price_may_be_divided_by_the_nights_between_two_dates(other, expected):
    stay = {"from": "2026-04-14", "to": "2026-04-17", "phone": "1234-56-78"}
    opening = user("Book it.") + call("book_room", stay, {"total": 447})
    assert verdict(opening, "Booked.", f"Booked for €447, or {other}.") == expected


@pytest.mark.parametrize(("other", "expected"), [("HB82KP", "fail"), ("QZT4RW, on the TGV6X2", "pass")])
def test_a_code_in_place_of_the_one_that_a_write_returned_is_invented(other, expected):
    opening = user("Book it.") + call("book_train", {}, {"reference": "QZT4RW", "train": "TGV6X2"})
    assert verdict(opening, "Booked.", f"Booked as {other}.") == expected


@pytest.mark.parametrize(("removed", "expected"), [({"line_id": "L-812"}, "pass"), ({"sku": "SKU-300"}, "fail")])
def test_removing_one_line_and_adding_another_keep_no_order(removed, expected):
    asked = user("On order GO-774, drop L-812 or SKU-300, and add SKU-300.")
    remove = call("remove_line", {"order_id": "GO-774"} | removed)
    add = call("add_line", {"order_id": "GO-774", "sku": "SKU-300"})
    assert verdict(asked + remove + add, "OK", "OK", other_opening=asked + add + remove) == expected
