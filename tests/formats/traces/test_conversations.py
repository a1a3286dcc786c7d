import json
import random

import pytest

from goalpath import Run
from goalpath.formats.logs import convert_log
from tests.spans import asks, calls, chat, execution, made, owners, replies, returns, span, text, user_turns

PAY = text("user", "Pay invoice 7")
PAYMENT = [
    chat(1, [PAY], asks("pay", {"id": 7})),
    execution(3, "pay", {"id": 7}, "paid"),
    chat(5, [PAY, asks("pay", {"id": 7}), returns("paid")], text("assistant", "Done")),
]


def runs(*spans):
    return [Run(**fields | {"id": fields["id"] or "alone"}) for fields in convert_log(list(spans))]


def agent(name, start, end, more=None, **fields):
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name} | (more or {})
    return span(name, start, end, attributes, **fields)


def test_a_call_that_three_spans_mention_is_one_call_in_any_order_of_the_file():
    for seed in range(6):
        [run] = runs(*random.Random(seed).sample(PAYMENT * 2, 6))
        assert (calls(run), made(run)[0].result, replies(run)) == ([("pay", {"id": 7})], "paid", ["Done"])


def test_a_tool_that_is_quicker_than_the_clock_is_still_one_call():
    [run] = runs(PAYMENT[0], execution(5, "pay", {"id": 7}, "paid", end=5), PAYMENT[2])
    assert [message["role"] for message in run.messages] == ["user", "assistant", "tool", "assistant"]


def test_a_call_that_only_the_next_prompt_shows_is_joined_to_its_span():
    without_output = chat(1, [PAY], None, {"gen_ai.output.messages": None})
    [run] = runs(without_output, execution(3, "pay"), PAYMENT[2])
    assert (calls(run), made(run)[0].result) == ([("pay", {"id": 7})], "paid")


def test_tools_that_are_only_offered_are_not_calls():
    offered = {"gen_ai.tool.definitions": '[{"name": "wipe"}]', "llm.tools.0.tool.name": "wipe"}
    [run] = runs(span("chat", 1, 2, offered), execution(3, "pay", {"id": 7}))
    assert calls(run) == [("pay", {"id": 7})]


@pytest.mark.parametrize(
    "attributes",
    [
        {"ai.toolCall.name": "pay", "ai.toolCall.args": '{"id": 7}', "ai.toolCall.result": "paid"},
        {"acme.tool_name": "pay", "acme.tool_input": '{"id": 7}', "acme.tool_output": "paid"},
        {"mlflow.spanType": '"TOOL"', "mlflow.spanInputs": '{"id": 7}', "mlflow.spanOutputs": '"paid"'},
        {"traceloop.span.kind": "tool", "traceloop.entity.input": '{"args": [], "kwargs": {"id": 7}}'}
        | {"traceloop.entity.output": '"paid"'},
    ],
)
def test_other_attribute_names_still_give_the_call(attributes):
    [run] = runs(span("pay", 1, 2, attributes))
    assert (calls(run), made(run)[0].result) == ([("pay", {"id": 7})], "paid")


def test_spans_in_which_nothing_is_recognised_are_refused():
    with pytest.raises(ValueError, match="contains spans, but no tool call or message"):
        runs(span("GET /", 1, 2, {"http.method": "GET"}))


@pytest.mark.parametrize(
    ("attributes", "arguments"),
    [
        ({}, None),
        ({"input.value": "__REDACTED__"}, None),
        ({"input.value": '{"id": "cut sh'}, None),
        ({"input.value": '{"args": [7], "kwargs": {}}'}, None),
        ({"gcp.vertex.agent.tool_call_args": "{}", "gcp.vertex.agent.tool_response": "{}"}, None),
        ({"input.value": "{}"}, {}),
        ({"input.value": '{"args": [7], "kwargs": {}}', "tool.parameters": '{"id": {}}'}, {"id": 7}),
    ],
)
def test_arguments_that_were_left_out_are_unknown_not_empty(attributes, arguments):
    [run] = runs(span("pay", 1, 2, {"tool.name": "pay"} | attributes))
    assert calls(run) == [("pay", arguments)]


def test_arguments_come_from_whichever_span_has_them():
    [by_model] = runs(chat(1, [PAY], asks("pay", {"id": 7})), execution(3, "pay"))
    [by_tool] = runs(chat(1, [PAY], asks("pay", None)), execution(3, "pay", {"id": 7}))
    assert calls(by_model) == calls(by_tool) == [("pay", {"id": 7})]


def test_a_repeated_write_stays_two_calls():
    [run] = runs(execution(1, "pay", {"id": 7}), execution(3, "pay", {"id": 7}))
    assert len({call.message for call in made(run)}) == 2


def test_a_result_comes_before_a_call_that_starts_as_it_ends():
    [run] = runs(execution(1, "find", {}, "7"), execution(2, "pay", {"id": 7}))
    assert [message["role"] for message in run.messages] == ["assistant", "tool", "assistant"]


def test_a_servers_span_inside_the_clients_is_the_same_call():
    [run] = runs(execution(1, "pay", {"id": 7}, end=9), execution(2, "pay", parent="pay1"))
    assert calls(run) == [("pay", {"id": 7})]


def test_calls_that_overlap_are_simultaneous():
    [run] = runs(execution(1, "a", {}, end=5), execution(2, "b", {}, end=4), execution(6, "c", {}))
    assert [call.message for call in made(run)] == [0, 0, 1]


def test_a_span_that_ended_in_error_is_a_failed_call():
    [run] = runs(execution(1, "pay", {}, status={"code": 2, "message": "declined"}))
    assert (made(run)[0].is_error, made(run)[0].result) == (True, "declined")


def test_a_call_inside_a_sub_agent_is_kept_with_its_owner():
    [run] = runs(
        agent("shop", 0, 20),
        execution(1, "ask_billing", {}, end=10, parent="shop"),
        agent("billing", 2, 9, parent="ask_billing1"),
        execution(3, "invoice", {"n": 3}, parent="billing"),
        chat(5, [text("user", "Invoice 3")], text("assistant", "40 EUR"), parent="billing"),
    )
    assert (owners(run), replies(run), user_turns(run)) == ([None, "billing"], [], [])


def test_a_guardrails_verdict_is_not_a_reply():
    [run] = runs(chat(-5, [text("system", "Is it safe?"), PAY], text("assistant", "safe")), *PAYMENT)
    assert (user_turns(run), replies(run)) == (["Pay invoice 7"], ["Done"])


def test_a_title_that_is_written_after_the_answer_is_not_a_reply():
    title = chat(8, [text("system", "Give a title"), text("user", "Chat: pay")], text("assistant", "Payment"))
    [run] = runs(agent("shop", 0, 20, {"output.value": "Done"}), *PAYMENT, title)
    assert (user_turns(run), replies(run)) == (["Pay invoice 7"], ["Done"])


def test_a_user_may_say_the_same_twice_where_the_server_keeps_the_history():
    session, yes = {"gen_ai.conversation.id": "s"}, [text("user", "Yes")]
    [run] = runs(
        chat(1, yes, text("assistant", "Sure?"), session), chat(5, yes, text("assistant", "Done"), session, trace="t2")
    )
    assert (user_turns(run), replies(run)) == (["Yes", "Yes"], ["Sure?", "Done"])


def test_conversations_with_the_same_opening_stay_apart_and_name_their_case():
    first, second = runs(*PAYMENT, chat(2, [PAY], text("assistant", "No"), {"goalpath.case": "pay"}, trace="t2"))
    assert (first.id, replies(first)) == ("t1", ["Done"])
    assert (second.id, second.case, replies(second)) == ("t2", "pay", ["No"])


def test_an_output_that_was_cut_short_makes_only_its_own_run_an_error():
    cut = chat(2, [PAY], None, {"gen_ai.output.messages": '[{"role": "assis'}, trace="t2")
    whole, broken = runs(*PAYMENT, cut)
    assert whole.error is None
    assert "gen_ai.output.messages is not complete JSON" in broken.error


def test_an_agent_that_made_no_call_is_not_dropped_from_the_count():
    talker = agent("shop", 1, 2, {"input.value": "Pay", "output.value": "No"}, trace="t2")
    _, talked, silent = runs(*PAYMENT, talker, agent("shop", 3, 4, trace="t3"), span("GET /", 5, 6, trace="t4"))
    assert (user_turns(talked), replies(talked)) == (["Pay"], ["No"])
    assert "no message and no call" in silent.error


def otlp(attributes):
    return [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]


TOOL = {"gen_ai.tool.name": "pay", "gen_ai.tool.call.arguments": '{"id": 7}'}
SECONDS = 1_736_069_400
OTLP_SPAN = {"traceId": "a", "spanId": "b", "startTimeUnixNano": f"{SECONDS}000000000", "attributes": otlp(TOOL)}
JAEGER_SPAN = {"traceID": "a", "spanID": "b", "startTime": SECONDS * 10**6, "duration": 5}
JAEGER_SPAN["tags"] = [{"key": key, "type": "string", "value": value} for key, value in TOOL.items()]
PHOENIX_ROW = {"context.trace_id": "a", "context.span_id": "b", "start_time": SECONDS * 1000, "span_kind": "TOOL"}


@pytest.mark.parametrize(
    "document",
    [
        {"resourceSpans": [{"scopeSpans": [{"spans": [OTLP_SPAN]}]}]},
        {"batches": [{"instrumentationLibrarySpans": [{"spans": [OTLP_SPAN]}]}]},
        {"data": [{"traceID": "a", "spans": [JAEGER_SPAN]}]},
        [{"traceId": "a", "id": "b", "timestamp": SECONDS * 10**6, "duration": 5, "tags": TOOL}],
        [PHOENIX_ROW | {"attributes.tool.name": "pay", "attributes.input.value": '{"id": 7}'}],
        [PHOENIX_ROW | {"attributes": {"tool": {"name": "pay"}, "input": {"value": '{"id": 7}'}}}],
    ],
)
def test_each_envelope_gives_the_call_and_the_time(document):
    [run] = runs(document)
    assert (calls(run), run.started_at) == ([("pay", {"id": 7})], "2025-01-05T09:30:00+00:00")


def test_messages_may_appear_in_log_records_beside_their_span():
    def record(name, body):
        return {"traceId": "t1", "spanId": "chat", "eventName": name, "body": {"stringValue": json.dumps(body)}}

    records = [
        record("gen_ai.user.message", {"content": "Hi"}),
        record("gen_ai.choice", {"message": {"content": "Hello"}}),
    ]
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}
    [run] = runs(span("chat", 1, 2, {"gen_ai.operation.name": "chat"}), logs)
    assert (user_turns(run), replies(run)) == (["Hi"], ["Hello"])


def as_client(original):
    """The span that a second instrumentation writes for the same event."""
    return original | {"name": "client", "span_id": f"client-{original['span_id']}"}


@pytest.mark.parametrize("trace", ["t1", "another trace"])
def test_two_instrumentations_give_each_call_once(trace):
    [run] = runs(*PAYMENT, *(as_client(one) | {"trace_id": trace} for one in PAYMENT))
    assert (calls(run), replies(run)) == ([("pay", {"id": 7})], ["Done"])


def test_equal_spans_of_one_instrumentation_are_separate_calls():
    [run] = runs(PAYMENT[1], PAYMENT[1] | {"span_id": "twin"})
    assert calls(run) == [("pay", {"id": 7})] * 2


@pytest.mark.parametrize(
    ("asked", "ran", "is_edit"),
    [
        ({"id": 7, "to": "A"}, {"id": 8, "to": "A"}, True),
        ({"id": 7, "to": "A"}, {"id": 7}, True),
        ({"id": "007"}, {"id": "7"}, True),
        ({"to": ["A", "B"]}, {"to": ["A"]}, True),
        ({"id": "7", "on": "2026-01-05"}, {"id": 7.0, "on": "2026-01-05T00:00:00", "default": 1}, False),
        ({"note": "A long text", "key": "abc"}, {"note": "A lo...", "key": "[REDACTED]"}, False),
        ({"id": 7}, {"request": {"id": 7}}, False),
    ],
)
def test_a_call_has_the_arguments_that_ran_if_they_were_edited(asked, ran, is_edit):
    [run] = runs(chat(1, [PAY], asks("pay", asked)), execution(3, "pay", ran))
    assert calls(run) == [("pay", ran if is_edit else asked)]


def test_a_reviewer_may_change_a_lone_argument_or_the_tool():
    request = chat(1, [PAY], asks("pay", {"id": 7}))
    [lone] = runs(request, span("pay", 3, 4, {"tool.name": "pay", "input.value": "8"}))
    [other] = runs(request, span("hold", 3, 4, {"tool.name": "hold", "tool.id": "c1", "input.value": "{'id': 7}"}))
    assert (calls(lone), calls(other)) == ([("pay", {"id": 8})], [("hold", {"id": 7})])


def test_a_brief_is_not_the_users_request_when_the_worker_has_the_last_word():
    request = text("user", "Settle my bill")
    [planned] = runs(chat(-5, [text("system", "Plan"), request], text("assistant", "Pay invoice 7")), *PAYMENT)
    [nested] = runs(
        agent("boss", -1, 9, {"input.value": "Settle my bill"}),
        agent("clerk", 0, 8, parent="boss"),
        *(one | {"parent_span_id": "clerk"} for one in PAYMENT),
    )
    for run in (planned, nested):
        assert (user_turns(run), replies(run)) == (["Settle my bill"], ["Done"])


@pytest.mark.parametrize(
    ("output", "more", "tools", "said"),
    [
        ([text("assistant", "A"), text("assistant", "B")], {}, [], ["A"]),
        ([asks("pay", {}), asks("hold", {}, "c2")], {"gen_ai.request.choice.count": 2}, ["pay"], []),
        ([asks("pay", {}), asks("hold", {}, "c2")], {}, ["pay", "hold"], []),
    ],
)
def test_only_the_first_of_several_choices_counts(output, more, tools, said):
    choices = json.dumps([message | {"finish_reason": "stop"} for message in output])
    [run] = runs(chat(1, [PAY], None, {"gen_ai.output.messages": choices} | more))
    assert ([tool for tool, _ in calls(run)], replies(run)) == (tools, said)


def test_a_models_bare_text_is_its_reply_and_unknown_calls_are_an_error():
    model = {"openinference.span.kind": "LLM", "input.value": "Pay"}
    [plain] = runs(span("llm", 1, 2, model | {"output.value": '"Done"'}))
    [unknown] = runs(span("llm", 1, 2, model | {"output.value": '{"step": {"toolCalls": [{"do": "pay"}]}}'}))
    assert (user_turns(plain), replies(plain)) == (["Pay"], ["Done"])
    assert "calls in a format" in unknown.error


def test_a_prompt_that_is_not_understood_is_an_error():
    card = {"role": "user", "parts": [{"type": "card", "title": "Pay invoice 7"}]}
    [run] = runs(chat(1, [card], asks("pay", {"id": 7})), PAYMENT[1])
    assert "a part of the type 'card'" in run.error
