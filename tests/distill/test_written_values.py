import pytest

from goalpath import score_run
from goalpath.distill.case import distill
from tests.builders import call, reply, run, user


def accepts(said, tool, recorded, other):
    case = distill(run(user(said), call(tool, recorded)))
    return score_run(case, run(user(said), call(tool, other))).verdict == "pass"


@pytest.mark.parametrize(
    ("key", "recorded", "wrong"),
    [
        ("destination", "/home/ann/docs/reports/archive/draft.txt", "/home/ann/docs/reports/archive/final.txt"),
        ("feed", "https://www.example.com/blog/feeds/main/atom.xml", "https://www.example.com"),
        ("ship_to", "445 Maple Drive, Suite 394, Fort Worth, TX 76165", "446 Maple Drive, Fort Worth, TX 76165"),
        ("query", "delete from users where active = 0 and admin = 0", "delete from users"),
        ("product", "Acme X5 Wireless Noise Cancelling Over Ear Headphones", "Acme Headphones"),
        ("config", '{"limit": 500, "mode": "fast", "retry": true, "level": 3}', '{"limit": 9}'),
    ],
)
@pytest.mark.parametrize("said", ["Do it", "Make it {} please"])
def test_a_long_value_that_is_not_prose_is_compared(said, key, recorded, wrong):
    assert not accepts(said.format(recorded), "update_it", {key: recorded}, {key: wrong})


@pytest.mark.parametrize(
    ("said", "recorded", "other", "expected"),
    [
        ("Promote Ann to Senior Engineer", {"title": "Senior Engineer"}, {"title": "Junior Engineer"}, False),
        ("Note the old sea map", {"title": "old sea map"}, {"title": "Gold research"}, False),
        ('Say "we start at noon"', {"body": "Hi! We start at noon. Bye"}, {"body": "We start at noon!"}, True),
        ('Say "we start at noon"', {"body": "Hi! We start at noon. Bye"}, {"body": "We start at one."}, False),
        ("Meet on money", {"event_name": "Budget meeting"}, {"event_name": "Money talk"}, True),
        ("It broke", {"issue": "The printer has not worked since this morning"}, {"issue": "Printer"}, True),
        ("Pay", {"reference": "TXN-8841"}, {"reference": "TXN-17"}, True),
        ("Pay inv 8841", {"reference": "INV-8841"}, {"reference": "INV-17"}, False),
        ("Meet", {"attendees": [], "room": ""}, {}, True),
    ],
)
def test_what_the_model_composed_is_free_and_what_it_was_given_is_not(said, recorded, other, expected):
    assert accepts(said, "create_it", recorded, other) == expected


def test_an_id_that_the_user_said_without_its_sign_needs_no_read():
    steps = call("list_orders", {}, ["#W237"]), call("cancel_order", {"id": "#W237"})
    assert list(distill(run(user("Cancel W237"), *steps)).goals) == ["cancel_order-1"]


def test_a_small_id_is_bound_though_the_user_said_that_number():
    def ticket(made, assigned):
        opened = call("create_ticket", {"priority": 1}, {"id": made, "priority": 1})
        return run(
            user("Open one with priority 1"), opened, call("assign_ticket", {"ticket_id": assigned}), reply("Ok")
        )

    case = distill(ticket(1, 1))
    assert [score_run(case, ticket(7, assigned)).verdict for assigned in (7, 1)] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("first", "later", "ordered"),
    [
        (("book_flight", {"city": "Oslo"}), ("book_hotel", {"city": "Oslo"}), False),
        (("delete_file", {"repo": "web", "path": "a.txt"}), ("delete_file", {"repo": "web", "path": "b.txt"}), False),
        (("mark", {"status": "closed", "task": 1}), ("mark", {"status": "closed", "task": 2}), False),
        (("create_user", {"username": "ann1"}), ("add_to_group", {"username": "ann1"}), False),
        (("create_directory", {"path": "plans"}), ("write_file", {"path": "plans/a.txt"}), True),
        (("set_status", {"id": "T-1", "status": "open"}), ("close_ticket", {"ticket": {"id": "T-1"}}), True),
        (("set_volume", {"level": 3}), ("set_volume", {"level": 9}), True),
        (("clear_cart", {}), ("add_to_cart", {"sku": "S-1"}), True),
        (("add_to_cart", {"sku": "S-1"}), ("checkout", {}), True),
    ],
)
def test_two_writes_keep_their_order_only_if_one_overwrites_the_other(first, later, ordered):
    assert bool(distill(run(user("Do it"), call(*first), call(*later))).edges) == ordered
