"""Amounts, dates, times and tables, as results and replies write them."""

import pytest

from goalpath import score_run
from goalpath.distill.case import distill
from tests.builders import call, reply, run, user
from tests.distill.transfer import verdict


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


def test_the_same_day_of_another_year_is_another_date():
    opening = user("When does it renew?") + call("get_plan", {}, "It started 2029-09-17. It renews 2031-09-17.")
    assert verdict(opening, "On September 17, 2031.", "17 September 2031") == "pass"
    assert verdict(opening, "On September 17, 2031.", "On September 17, 2029.") == "fail"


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


def test_a_relative_time_may_lack_its_seconds():
    def booking(start):
        return run(user("Tomorrow at 2pm."), call("book_room", {"start": start}), reply("OK"), started_at="2031-03-04")

    case = distill(booking("2031-03-05T14:00:00"))
    assert [score_run(case, booking(f"2031-03-05T{at}")).verdict for at in ("14:00", "15:00")] == ["pass", "fail"]


def test_a_table_of_two_columns_has_records():
    opening = user("What is the status of W-48213?")
    opening += call("list_orders", {}, "Order,Status\nW-48213,shipped\nW-48214,pending")
    assert verdict(opening, "It has shipped.", "It is pending.") == "fail"


@pytest.mark.parametrize("space", [" ", "\u00a0", "\u202f"])
@pytest.mark.parametrize(("other", "expected"), [("1395,50 €", "pass"), ("1935,50 €", "fail")])
def test_a_result_may_group_an_amount_with_any_kind_of_space(space, other, expected):
    opening = user("Paie ma facture.") + call("pay_invoice", {}, f"Payé : 1{space}395,50{space}€")
    assert verdict(opening, "C'est fait.", other) == expected
