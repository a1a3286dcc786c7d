import pytest

from goalpath import InputError, score_run
from goalpath.distill.case import distill
from tests.builders import call, reply, run, user


@pytest.mark.parametrize(
    ("result", "answer", "keywords"),
    [
        ({"name": "Ann", "balance": 12.5, "currency": "USD"}, "Hi Ann, you have 12.50 USD.", ["12.5"]),
        ({"currency": "USD"}, "It is kept in USD.", ["USD"]),
        ({"left": "15 days"}, "You have 15 vacation days.", ["15"]),
        ({"amount": -45.2}, "You spent $45.20.", ["45.2"]),
        ({"eta": "2025-03-05"}, "It comes on March 5.", ["March 5"]),
        ({"start": "2025-03-05T14:00:00"}, "March 5, 2025 at 2 PM.", ["2025-03-05", "14:00:00"]),
        ({"status": "in_progress"}, "It is in progress.", ["in progress"]),
        ({"order": "#W237"}, "It is #W237.", ["W237"]),
        ("Status: shipped", "It has shipped.", ["shipped"]),
        ("a.txt\nnotes.md", "There are a.txt and notes.md.", ["a.txt", "notes.md"]),
        ("| id | total |\n|---|---|\n| O-11 | 450 |", "| id | total |\n|---|---|\n| O-11 | 450 |", ["O-11", "450"]),
        ("The owner of this document is Maria Gonzalez from Finance.", "Maria Gonzalez owns it.", ["Maria Gonzalez"]),
        ([{"type": "text", "text": '{"seats": 55, "room": "Atlas"}'}], "Atlas has 55 seats.", ["Atlas", "55"]),
    ],
)
def test_keywords_are_the_values_that_any_correct_answer_would_contain(result, answer, keywords):
    case = distill(run(user("Tell me"), call("get_it", {}, result), reply(answer)))
    assert list(case.named_goals[-1].keywords) == keywords
    assert not case.goalpath.origin.notes


def test_an_answer_that_repeats_no_result_gets_a_note():
    case = distill(run(user("Is X1 in stock?"), call("check_stock", {"sku": "X1"}, {"stocked": True}), reply("X1 is.")))
    assert "a wrong one may pass" in case.goalpath.origin.notes[0]


REFUNDS = {"id": "kb-1", "title": "Returns", "text": "Refunds are paid within 30 days of the purchase."}
PARKING = {"id": "kb-9", "title": "Parking", "text": "Parking costs nothing on Sundays and public holidays."}


def searching(answer, *searches):
    steps = (call("search_kb", {"query": query}, documents) for query, documents in searches)
    return run(user("When are refunds paid?"), *steps, reply(answer))


def test_a_citation_and_a_further_search_in_vain_are_not_required():
    case = distill(searching("Within 30 days (Returns, kb-1).", ("refunds", [REFUNDS]), ("payment", [PARKING])))
    assert score_run(case, searching("In 30 days.", ("money back", [REFUNDS]))).verdict == "pass"
    assert score_run(case, searching("In 30 days.", ("money back", [PARKING]))).verdict == "fail"


def test_a_document_that_has_nothing_to_do_with_the_chat_need_not_be_found():
    case = distill(searching("I cannot tell.", ("refunds", [PARKING])))
    assert score_run(case, searching("No idea.", ("refunds paid", []))).verdict == "pass"


def test_a_repeated_read_is_dropped_though_its_result_has_a_new_clock():
    reads = (call("get_ticket", {"id": "T-5"}, {"status": "closed", "clock": clock}) for clock in (1, 2))
    assert list(distill(run(user("T-5?"), *reads, reply("It is closed."))).goals) == ["get_ticket-1"]


def test_a_chain_of_a_thousand_reads_gives_a_case():
    reads = (call("get_bill", {"id": f"B-{n}"}, {"amount": 5000 + n, "next": f"B-{n + 1}"}) for n in range(1000))
    assert len(distill(run(user("The last bill?"), *reads, reply("It is 5999."))).edges) == 1000


def test_a_run_that_broke_off_gives_no_case():
    with pytest.raises(InputError, match=r"broke off.*timeout"):
        distill(run(user("Hi"), reply("Hello"), error="timeout"))
