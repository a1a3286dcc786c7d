import pytest

from benchmarks import airline
from goalpath import InputError, score_run
from goalpath.distill.merge import merge
from tests.builders import call, reply, run, user


def booking(seat="12A", *, notify=False, ticket="T-1", pay_first=False, **extra):
    steps = [call("set_seat", {"ticket_id": ticket, "seat": seat} | extra), call("pay_ticket", {"ticket_id": ticket})]
    return run(
        user("Book any window seat to Oslo"),
        call("create_ticket", {"to": "Oslo"}, {"id": ticket}),
        *(steps[::-1] if pay_first else steps),
        *[call("send_receipt", {"ticket_id": ticket})] * notify,
        reply("Booked."),
    )


def passes(case, other):
    return score_run(case, other).verdict == "pass"


def test_what_all_did_is_required_and_what_some_did_is_allowed():
    case = merge([booking(notify=True), booking(ticket="T-2")], "trip")
    assert [goal.name for goal in case.named_goals] == ["create_ticket-1", "set_seat-1", "pay_ticket-1", "summarize"]
    assert passes(case, booking(ticket="T-3", notify=True))
    assert not passes(case, booking("13C"))
    assert "1 of 2 runs" in case.goalpath.origin.notes[0]


def test_an_argument_that_varied_is_loosened_with_a_note():
    case = merge([booking("12A"), booking("14F", meal="veg")], "trip")
    assert passes(case, booking("14F"))
    assert not passes(case, booking("13C"))
    assert not passes(case, booking(meal="fish"))
    assert [note.split()[0] for note in case.goalpath.origin.notes] == ["seat", "meal"]


def test_an_order_that_varied_is_freed():
    case = merge([booking(), booking(pay_first=True)], "trip")
    assert case.goals["create_ticket-1"] == ("set_seat-1", "pay_ticket-1")


def test_keywords_are_those_that_every_answer_has():
    def weather(answer):
        return run(user("Weather?"), call("get_weather", {}, {"celsius": 14, "wind": 22}), reply(answer))

    assert merge([weather("14 degrees, wind 22"), weather("It is 14.")], "w").named_goals[-1].keywords == ("14",)


def test_runs_of_different_tasks_give_no_case():
    with pytest.raises(InputError, match="no step in common"):
        merge([run(user("a"), call("pay")), run(user("b"), call("cancel"))], "both")


def test_the_correct_runs_of_each_airline_task_merge(data):
    folder = data / "tau-airline"
    outcomes, tools = airline.outcomes(folder), airline.tools(folder)
    for task, runs in airline.runs_by_task(folder).items():
        correct = [one for one in runs if outcomes[one.id]]
        if len(correct) > 1 and airline.has_writes(folder, task):
            case = merge(correct, task, tools)
            assert all(passes(case, one) for one in correct)


def test_runs_that_share_only_their_reply_give_no_case():
    with pytest.raises(InputError, match="no write in common"):
        merge([run(user("a"), call(tool), reply("Done")) for tool in ("pay", "cancel")], "both")


def test_an_object_that_varied_keeps_its_prose_free():
    def ordering(sku, note):
        return run(user("A lamp"), call("create_order", {"order": {"sku": sku, "note": note}}))

    case = merge([ordering("S-1", "leave at the door"), ordering("S-2", "ring twice")], "lamp")
    assert passes(case, ordering("S-2", "knock"))
    assert not passes(case, ordering("S-3", "ring twice"))


def test_runs_whose_users_gave_different_values_are_not_merged():
    def cancelling(order):
        return run(user(f"Cancel order {order}"), call("cancel_order", {"order_id": order}), reply("Cancelled."))

    with pytest.raises(InputError, match="different tasks: for order_id of cancel_order, one user gave"):
        merge([cancelling("O-1001"), cancelling("O-1002")], "all")


def test_runs_that_write_to_many_records_are_not_merged():
    def cancelling(order):
        found = call("list_orders", {}, [{"order_id": order}])
        return run(user("Cancel my order"), found, call("cancel_order", {"order_id": order}), reply("Cancelled."))

    with pytest.raises(InputError, match="more than 5 different values"):
        merge([cancelling(f"O-100{number}") for number in range(6)], "all")


def test_a_merged_case_still_refuses_a_guessed_id():
    def cancelling(*reads):
        return run(user("Cancel my order"), *reads, call("cancel_order", {"order_id": "O-1001"}), reply("Cancelled."))

    found = [{"order_id": "O-1001"}]
    case = merge([cancelling(call("list_orders", {}, found)), cancelling(call("search_orders", {}, found))], "one")
    assert not passes(case, cancelling())
