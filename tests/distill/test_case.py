import pytest

from benchmarks import airline
from goalpath import InputError, Tool, score_run
from goalpath.distill.case import distill
from goalpath.files.cases import dump_case
from tests.builders import call, reply, run, together, user


def goals_of(case):
    return [goal.name for goal in case.named_goals]


def keywords_of(case):
    return list(case.named_goals[-1].keywords)


def passes(case, other):
    return score_run(case, other).verdict == "pass"


def test_the_time_off_chat_gives_orchestrates_example_case():
    opening = "I want to know my time off schedule between 2025-01-01 to 2025-10-30"
    period = {"assignment_id": "15778303", "end_date": "2025-10-30", "start_date": "2025-01-01"}
    answer = "Your time off schedule between 2025-01-01 and 2025-10-30 is on 2025-01-05."
    chat = run(
        user(opening),
        reply("What is your username?"),
        user("nwaters"),
        call("fetch_assignment_id", {"username": "nwaters"}, "15778303"),
        call("retrieve_timeoff_schedule", period, ["2025-01-05"]),
        reply(answer),
    )
    data = dump_case(distill(chat))
    first, second = "fetch_assignment_id", "retrieve_timeoff_schedule"
    assert data["goals"] == {f"{first}-1": [f"{second}-1"], f"{second}-1": ["summarize"]}
    assert [{key: value for key, value in goal.items() if key != "goalpath"} for goal in data["goal_details"]] == [
        {"type": "tool_call", "name": f"{first}-1", "tool_name": first, "args": {"username": "nwaters"}},
        {"type": "tool_call", "name": f"{second}-1", "tool_name": second, "args": period},
        {
            "type": "text",
            "name": "summarize",
            "response": answer,
            "keywords": ["2025-01-01", "2025-10-30", "2025-01-05"],
        },
    ]
    assert (data["starting_sentence"], data["user_prompts"]) == (opening, ["nwaters"])
    assert "nwaters" in data["story"]


def test_every_airline_run_gives_a_case(data):
    runs = [one for runs in airline.runs_by_task(data / "tau-airline").values() for one in runs]
    assert all(passes(distill(one), one) for one in runs)


def ticket_run(day, due, made, assigned=None, title="Printer is broken", wording="{}", **extra):
    result = {"id": made, "status": "open"} if wording is None else wording.format(made)
    return run(
        user("Open a ticket, the printer is broken, then assign it to the help desk, due tomorrow."),
        call("create_ticket", {"title": title, "request_id": f"r-{day}"}, result),
        call("assign_ticket", {"ticket_id": assigned or made, "team": "help desk", "due": due} | extra),
        reply(f"Ticket {made} is due on {due}."),
        started_at=day,
    )


@pytest.mark.parametrize(
    ("wording", "first", "second", "wrong"),
    [
        (None, "T-1042", "T-7", "T-1042"),
        (None, 7, 8, 7),
        (None, "3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b", "a1", "a2"),
        ("{}", 1042, 2000, 1042),
        ("Created ticket {}.", "T-1042", "T-9", "T-1042"),
        ("Ticket #{} was created at 09:30", 7, 12, 7),
        ("{} created", 1042, 55, 1042),
        ("{{'ticket': {{'key': '{}'}}}}", "OPS-1", "OPS-2", "OPS-1"),
    ],
)
def test_a_made_id_and_tomorrow_follow_the_run(wording, first, second, wrong):
    case = distill(ticket_run("2025-01-05", "2025-01-06", first, wording=wording))
    assert case.named_goals[1].arg_matching == {"ticket_id": "ignore", "due": "ignore"}
    assert passes(case, ticket_run("2025-02-28", "2025-03-01", second, title="Broken printer", wording=wording))
    assert not passes(case, ticket_run("2025-02-28", "2025-03-01", second, assigned=wrong, wording=wording))
    assert not passes(case, ticket_run("2025-02-28", "2025-01-06", second, wording=wording))
    assert not passes(case, ticket_run("2025-02-28", "2025-03-01", second, title="Lunch", wording=wording))
    assert not passes(case, ticket_run("2025-02-28", "2025-03-01", second, wording=wording, notify_all=True))


@pytest.mark.parametrize(
    ("words", "recorded", "later"),
    [
        ("in two weeks", "2025-01-20", "2025-03-19"),
        ("on Friday", "2025-01-10", "2025-03-07"),
        ("tomorrow at 9am", "2025-01-07T09:00:00", "2025-03-06T09:00:00"),
        ("in a month", "2025-02-06", "2025-04-05"),
        ("on January 7, so tomorrow", "2025-01-07", "2025-01-07"),
    ],
)
def test_a_date_moves_with_the_day_only_if_the_user_gave_it_so(words, recorded, later):
    def booking(day, when):
        return run(user(f"Book a desk {words}"), call("book_desk", {"when": when}), reply("Done"), started_at=day)

    case = distill(booking("2025-01-06", recorded))
    assert passes(case, booking("2025-03-05", later))
    assert not passes(case, booking("2025-03-05", "2025-03-06T10:00:00"))


def test_a_run_without_a_date_gets_no_bound_date_but_a_note():
    case = distill(ticket_run(None, "2025-01-06", "T-1"))
    assert "due" not in case.named_goals[1].goalpath.matchers
    assert "started_at" in case.goalpath.origin.notes[0]


LEAVE = {
    "id": "doc-17",
    "title": "Parental leave",
    "text": "Parents get 16 weeks of paid leave after a birth.",
    "score": 0.9,
}
TRAVEL = {"id": "doc-4", "title": "Travel", "text": "Book trains for journeys under four hours.", "score": 0.4}
SICK = {"id": "doc-9", "title": "Sick leave", "text": "A doctor's note is due on the third day.", "score": 0.5}


@pytest.mark.parametrize(
    "shape",
    [
        lambda documents: documents,
        lambda documents: {"total": len(documents), "results": documents},
        lambda documents: [document["text"] for document in documents],
        lambda documents: "\n\n".join(f"{document['title']}\n{document['text']}" for document in documents),
    ],
)
def test_a_search_is_judged_by_the_documents_that_the_answer_drew_on(shape):
    def search(query, *documents):
        found = call("search_docs", {"query": query, "top_k": len(query)}, shape(list(documents)))
        return run(user("How long is parental leave?"), found, reply("You get 16 weeks, paid."))

    case = distill(search("parental leave", TRAVEL, LEAVE))
    assert keywords_of(case) == ["16"]
    assert passes(case, search("time off for a new child", LEAVE, SICK))
    assert not passes(case, search("parental leave", TRAVEL, SICK))


def test_calls_with_different_arguments_stay_apart_and_independent():
    def paying(*payments):
        steps = (call("pay", {"account_id": "AC-1", "to": to, "amount": amount}) for to, amount in payments)
        return run(user("From AC-1, pay the baker 5 and the grocer 7"), *steps, reply("Paid 5 and 7."))

    case = distill(paying(("baker", 5), ("grocer", 7)))
    assert case.goals == {"pay-1": ("summarize",), "pay-2": ("summarize",)}
    assert keywords_of(case) == []
    assert passes(case, paying(("grocer", 7), ("baker", 5)))
    assert not passes(case, paying(("grocer", 5), ("baker", 7)))


def test_only_the_reads_that_feed_a_write_are_kept():
    chat = run(
        user("Cancel my last order. I am u_81."),
        call("get_weather", {}, "sunny"),
        call("list_orders", {"user": "u_18"}, "Error: no such user"),
        call("list_orders", {"user": "u_81"}, [{"id": "123"}]),
        call("list_orders", {"user": "u_81"}, [{"id": "123"}]),
        call("get_order", {"id": "123"}, {"id": "123", "state": "open"}),
        call("cancel_order", {"id": 123}),
        call("get_order", {"id": "123"}, {"id": "123", "state": "cancelled"}),
        reply("Order 123 is cancelled."),
    )
    assert distill(chat).goals == {"list_orders-1": ("cancel_order-1",), "cancel_order-1": ("summarize",)}


def test_a_value_that_the_user_said_needs_no_read():
    chat = run(user("Cancel order 123"), call("list_orders", {}, ["123"]), call("cancel", {"id": "123"}), reply("Done"))
    assert goals_of(distill(chat)) == ["cancel-1", "summarize"]


def test_writes_to_one_thing_keep_their_order_and_implied_edges_go():
    chat = run(
        user("Change and then delete the booking, and cancel B-9"),
        call("find_booking", {}, {"booking_id": "B-1", "card_id": "C-5"}),
        call("update_booking", {"card_id": "C-5", "booking_id": "B-1"}),
        call("delete_booking", {"booking_id": "B-1"}),
        call("cancel_booking", {"card_id": "C-5", "booking_id": "B-9"}),
    )
    assert distill(chat).goals == {
        "find_booking-1": ("update_booking-1", "cancel_booking-1"),
        "update_booking-1": ("delete_booking-1",),
    }


def test_a_small_number_flows_only_from_a_place_that_fits():
    chat = run(
        user("Order a pair of the lamp"),
        call("get_news", {}, {"unread": 2, "id": 2}),
        call("find_product", {"name": "lamp"}, {"id": 7}),
        call("place_order", {"product": 7, "quantity": 2}),
    )
    assert distill(chat).goals == {"find_product-1": ("place_order-1",)}


def test_the_last_read_is_kept_though_the_answer_repeats_nothing():
    chat = run(user("Any mail for u_1?"), call("list_mail", {"user": "u_1"}, []), reply("No, none."), user("Thanks"))
    case = distill(chat)
    assert (case.goals, keywords_of(case), case.user_prompts) == ({"list_mail-1": ("summarize",)}, [], ())


def test_a_fan_out_keeps_every_branch_and_joins():
    chat = run(
        user("Time off for all reports of boss1?"),
        call("get_reports", {"manager": "boss1"}, ["lee2", "kim3", "max4"]),
        together(
            *(
                ("get_leave", {"user": u}, d)
                for u, d in (("lee2", []), ("kim3", ["2025-01-05"]), ("max4", ["2025-02-01"]))
            )
        ),
        reply("lee2 has none, kim3 is off on January 5, 2025, and max4 on February 1, 2025."),
        user("Thanks"),
        reply("You are welcome."),
    )
    case = distill(chat)
    branches = ("get_leave-1", "get_leave-2", "get_leave-3")
    assert case.goals == {"get_reports-1": branches} | dict.fromkeys(branches, ("summarize",))
    assert keywords_of(case) == ["2025-01-05", "2025-02-01"]


@pytest.mark.parametrize(("follow_up", "kept"), [("And in Bern?", 4), ("Sorry, I meant Bern", 2)])
def test_an_earlier_answer_counts_unless_the_user_corrects_the_question(follow_up, kept):
    chat = run(
        user("Weather in Oslo?"),
        call("get_weather", {"city": "Oslo"}, {"celsius": 4}),
        reply("It is 4 degrees. Anything else?"),
        user(follow_up),
        call("get_weather", {"city": "Bern"}, {"celsius": 11}),
        reply("Bern has 11 degrees."),
    )
    assert len(goals_of(distill(chat))) == kept


@pytest.mark.parametrize("tools", [[], [Tool(name="transfer_to_human", effect="read")]])
def test_a_hand_over_that_ends_a_run_is_its_goal_whatever_its_summary(tools):
    def handing(summary):
        return run(user("Refund me"), call("get_order", {}, "O-12345"), call("transfer_to_human", {"summary": summary}))

    case = distill(handing("Wants a refund of O-12345"), tools)
    assert goals_of(case) == ["transfer_to_human-1"]
    assert passes(case, handing("Refund"))


@pytest.mark.parametrize(
    ("said", "other", "expected"),
    [
        ('Post "Lunch is at noon"', "Lunch is at one", False),
        ("Tell the team when we eat", "We eat at twelve", True),
    ],
)
def test_prose_is_compared_only_if_the_user_dictated_it(said, other, expected):
    case = distill(run(user(said), call("post_message", {"text": "Lunch is at noon"})))
    assert passes(case, run(user(said), call("post_message", {"text": other}))) == expected


def test_a_sub_agents_look_up_is_the_goal_and_its_wording_is_not():
    asked, answered = call("ask_billing", {"query": "the total of I-3"}, "Certainly! It comes to $240.98.")
    inner = [*user("the total of I-3"), *call("get_invoice", {"id": "I-3"}, "$240.98"), *reply(answered["content"])]
    inner = [
        m | {"agent": "billing"} | ({"internal": True} if m["content"] and m["role"] != "tool" else {}) for m in inner
    ]
    asked["tool_calls"][0]["id"] = answered["tool_call_id"] = "outer"
    case = distill(run(user("What is due on I-3?"), [asked, *inner, answered], reply("It is $240.98.")))
    assert (case.goals, keywords_of(case)) == ({"get_invoice-1": ("summarize",)}, ["240.98"])


def test_what_the_tools_declare_is_kept_in_the_case():
    schema = {"properties": {"reason": {"enum": ["by mistake", "too late"]}, "notify": {"default": True}}}
    tools = [Tool(name="undo", parameters=schema, effect="write")]
    case = distill(run(user("Oops"), call("undo", {"reason": "by mistake"})), tools)
    assert passes(case, run(call("undo", {"reason": "by mistake", "notify": True})))
    assert not passes(case, run(call("undo", {"reason": "too late"})))
    assert not passes(case, run(*[call("undo", {"reason": "by mistake"})] * 2))


def test_a_case_that_hello_would_pass_is_flagged():
    assert "Hello" in distill(run(user("Hi"), reply("Good day"))).goalpath.origin.notes[0]


def test_a_chat_in_which_nothing_happened_gives_no_case():
    with pytest.raises(InputError, match="gives no case"):
        distill(run(user("Hi"), call("pay", result="Error: down")))
