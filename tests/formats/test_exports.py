"""Files that other tools export.

Those in `recorded/` were written by the tool itself, run against a scripted model, less fields that no reader looks at.
Langfuse's observations are its SDK's spans, put into the rows that its API documents. Those in `samples/` are made up.
"""

import json
import zipfile
from pathlib import Path

import pytest
from pydantic.alias_generators import to_snake

from goalpath import InputError, Run, load_runs
from goalpath.formats.logs import LOG_FORMATS, convert_log
from goalpath.formats.message_lists import MESSAGE_FORMATS
from tests.spans import calls, made, owners, replies, user_turns

HERE = Path(__file__).parent
ASKED, ANSWERED, ORDER = "Cancel order 5521.", "Order 5521 is cancelled.", {"order_id": 5521}
CANCELLED = ([ASKED], [("cancel_order", ORDER)], [ANSWERED])
CALL = json.dumps({"name": "cancel_order", "arguments": ORDER})


def outline(run):
    return user_turns(run), calls(run), replies(run)


def rows(name):
    return [json.loads(line) for line in (HERE / name).read_text().splitlines()]


def only_run(value):
    [fields] = convert_log(value)
    return Run(**fields | {"id": fields.get("id") or "run"})


@pytest.mark.parametrize(
    "name",
    [
        *("samples/adk_older_evalset.json", "samples/claude_code_session.jsonl", "samples/edited_arguments.json"),
        *("samples/inspect_log.json", "samples/langfuse_export.json", "samples/mlflow_wrapper_span.json"),
        *("samples/sharegpt.json", "samples/two_instrumentors.json", "recorded/langfuse.jsonl"),
        *("recorded/langsmith.jsonl", "recorded/langsmith_edited.jsonl", "recorded/mlflow_langgraph.json"),
    ],
)
def test_each_export_gives_the_same_run(name):
    [run] = load_runs(HERE / name)
    assert outline(run) == CANCELLED


@pytest.mark.parametrize("name", ["inspect.json", "inspect.eval", "pydantic_ai.json"])
def test_a_failed_call_and_its_retry_are_both_kept(name):
    [run] = load_runs(HERE / "recorded" / name)
    assert outline(run) == ([ASKED], [("cancel_order", {"order_id": 5512}), ("cancel_order", ORDER)], [ANSWERED])
    assert [(call.is_error, call.value) for call in made(run)] == [
        (True, "No such order"),
        (False, {"status": "cancelled"}),
    ]


def test_each_epoch_of_an_inspect_archive_is_a_trial_and_a_crash_is_an_error(tmp_path):
    [sample] = rows("samples/inspect_log.json")[0]["samples"]
    with zipfile.ZipFile(tmp_path / "log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("samples/1_epoch_1.json", json.dumps(sample))
        archive.writestr("samples/1_epoch_2.json", json.dumps(sample | {"epoch": 2, "error": {"message": "429"}}))
    found = [(run.id, run.case, run.trial, run.error) for run in load_runs(tmp_path)]
    assert found == [("1", "1", 1, None), ("1-epoch-2", "1", 2, "429")]


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("log.eval", (HERE / "recorded/inspect.eval").read_bytes()[:999], "not a complete Inspect log"),
        ("trace.json", b"\n\xb1\x02\n\x1a\n\x18\n\x0cservice.name\x12\x06\n\x04shop", "is OTLP protobuf.*OTLP JSON"),
        ("runs.parquet", b"PAR1\x15\x04", "is Parquet"),
    ],
    ids=["eval", "protobuf", "parquet"],
)
def test_a_binary_file_is_told_what_it_is(tmp_path, name, content, fault):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=fault):
        load_runs(tmp_path / name)


def test_a_refusal_names_every_format_and_so_does_the_manual():
    with pytest.raises(ValueError, match="is not a run") as refusal:
        convert_log({"log": 5})
    manual = (HERE.parents[1] / "docs/inputs.md").read_text(encoding="utf-8")
    for known in (*LOG_FORMATS, *MESSAGE_FORMATS):
        assert known.name in str(refusal.value)
        assert known.name.split()[0] in manual


def test_in_a_tau_simulation_the_users_tools_and_stop_word_are_left_out():
    [simulation] = rows("samples/tau2_results.json")[0]["simulations"]
    simulation["messages"][3]["error"] = True
    simulation["messages"] += [
        {"role": "user", "tool_calls": [{"id": "u", "name": "reboot", "arguments": {}, "requestor": "user"}]},
        {"role": "tool", "tool_messages": [{"id": "u", "role": "tool", "content": "ok", "requestor": "user"}]},
        {"role": "user", "content": "###STOP###"},
    ]
    run = only_run({"simulations": [simulation]})
    assert outline(run) == (*CANCELLED[:2], ["How can I help?", ANSWERED])
    assert (run.case, run.trial, run.error, made(run)[0].is_error, len(run.messages)) == ("0", 1, None, True, 5)
    assert (
        "infrastructure"
        in only_run(simulation | {"termination_reason": "infrastructure_error", "reward_info": None}).error
    )


def test_an_older_adk_evalset_has_a_run_for_each_name():
    [turns] = rows("samples/adk_older_evalset.json")
    runs = [Run(**fields) for fields in convert_log([{"name": name, "data": turns} for name in "ab"])]
    assert [(run.id, outline(run)) for run in runs] == [("a", CANCELLED), ("b", CANCELLED)]


OBSERVATIONS = rows("recorded/langfuse.jsonl")
TRACE = {"id": OBSERVATIONS[0]["traceId"], "timestamp": OBSERVATIONS[0]["startTime"], "name": "a", "projectId": "p"}


@pytest.mark.parametrize(
    "export",
    [
        {"data": OBSERVATIONS, "meta": {}},
        TRACE | {"observations": OBSERVATIONS},
        {"trace": TRACE | {"observations": OBSERVATIONS}, "observations": OBSERVATIONS},
        {"traces": [TRACE | {"observations": OBSERVATIONS}], "comments": []},
        [TRACE, *({to_snake(key): value for key, value in row.items()} for row in OBSERVATIONS)],
        [row | {"type": "SPAN"} if row["type"] != "GENERATION" else row for row in OBSERVATIONS],
        [row for row in OBSERVATIONS if row["type"] != "GENERATION"],
    ],
)
def test_each_langfuse_envelope_gives_the_same_run(export):
    run = only_run(export)
    assert (outline(run), made(run)[0].value) == (CANCELLED, {"status": "cancelled"})


def test_a_trace_exported_without_its_steps_is_read_only_if_it_has_the_whole_history():
    [root] = (run for run in rows("recorded/langsmith.jsonl") if not run["parent_run_id"])
    assert outline(only_run(root)) == outline(only_run(TRACE | {"output": root["outputs"]})) == CANCELLED
    with pytest.raises(ValueError, match="with all its spans, observations or child runs"):
        convert_log({"data": [TRACE | {"input": ASKED, "output": ANSWERED, "observations": ["o1"]}]})


def test_langsmith_runs_may_be_nested_and_have_arguments_in_pythons_syntax():
    times = {"start_time": "2026-02-02 10:00:01", "end_time": "2026-02-02 10:00:02"}
    tool = {"id": "t", "name": "cancel_order", "run_type": "tool", "inputs": {"input": repr(ORDER)}, "error": "No"}
    root = {"id": "r", "name": "AgentExecutor", "run_type": "chain", "child_runs": [tool | times]}
    run = only_run(root | times | {"inputs": {"input": ASKED}, "outputs": {"output": ANSWERED}})
    assert (outline(run), made(run)[0].is_error) == (CANCELLED, True)


def test_mlflows_quoted_reply_is_decoded():
    assert replies(load_runs(HERE / "samples/mlflow_reply_escaped.json")[0]) == ["Seats left on K7:\n12"]


def test_a_managers_brief_and_its_helpers_answer_stay_between_them():
    [run] = load_runs(HERE / "samples/subagent_as_user.json")
    assert (user_turns(run), replies(run)) == (["When does the museum open?"], ["It opens at 09:30."])
    assert owners(run) == ["sub-agent"]


def test_claude_codes_parallel_calls_are_one_message_and_its_copies_of_requests_are_none():
    [run] = load_runs(HERE / "recorded/claude_code.jsonl")
    first, second = made(run)
    assert (user_turns(run), replies(run)) == (["Which orders shipped?"], ["Looking.", "One shipped."])
    assert (first.message, first.result.split()[1], second.result.split()[1]) == (second.message, "shipped", "open")


def test_a_claude_code_session_has_only_what_the_user_and_the_agents_said(tmp_path):
    def entry(uuid, parent, kind, content, response=None, **more):
        message = {"role": kind, "content": content, "id": response}
        return {"type": kind, "uuid": uuid, "parentUuid": parent, "message": message} | more

    def uses(name):
        return [{"type": "tool_use", "id": name, "name": name, "input": {}}]

    def returns(name):
        return [{"type": "tool_result", "tool_use_id": name, "content": f"{name} done"}]

    entries = [
        {"type": "summary", "summary": "Earlier work", "leafUuid": "x"},
        {"type": "file-history-snapshot", "messageId": "a", "snapshot": {}},
        entry("a", None, "user", "Caveat: local commands follow", isMeta=True),
        entry("b", "a", "user", "<command-name>/model</command-name><command-args></command-args>"),
        entry("c", "b", "user", "<local-command-stdout>Set model</local-command-stdout>"),
        entry("d", "c", "user", "A prompt that was replaced"),
        entry("e", "d", "assistant", uses("Write"), "m0"),
        entry("f", "c", "user", "<ide_opened_file>a.py</ide_opened_file>Fix it"),
        entry("g", "f", "assistant", [{"type": "thinking", "thinking": "hm"}], "m1"),
        entry("h", "g", "assistant", uses("Read"), "m1"),
        entry("i", "h", "user", returns("Read")),
        entry("j", "h", "assistant", uses("Task"), "m1"),
        entry("k", None, "user", "Find the bug", isSidechain=True, agentId="a1"),
        entry("l", "k", "assistant", uses("Grep"), "m2", isSidechain=True, agentId="a1"),
        entry("m", "l", "assistant", "Line 3", "m3", isSidechain=True, agentId="a1"),
        entry("n", "j", "user", returns("Task")),
        {"type": "system", "subtype": "compact_boundary", "uuid": "o", "parentUuid": None},
        entry("p", "o", "user", "This session is being continued", isCompactSummary=True),
        entry("q", "p", "user", "<command-name>/review</command-name>\n<command-args>a.py</command-args>"),
        entry("r", "q", "assistant", "Fixed", "m4"),
        entry("s", "r", "assistant", "API Error: 529", "m5", isApiErrorMessage=True),
    ]
    (tmp_path / "session.jsonl").write_text("\n".join(map(json.dumps, entries)))
    [run] = load_runs(tmp_path / "session.jsonl")
    assert outline(run) == (["Fix it", "/review a.py"], [("Read", {}), ("Task", {}), ("Grep", {})], ["Fixed"])
    read, task, _ = made(run)
    assert (read.message, task.result, owners(run)) == (task.message, "Task done", [None, None, "a1"])
    assert run.error == "API Error: 529"


def sharegpt(*steps):
    turns = [("human", ASKED), *steps, ("gpt", ANSWERED)]
    return {"conversations": [{"from": role, "value": text} for role, text in turns]}


@pytest.mark.parametrize(
    ("call", "result"),
    [
        (("function_call", f"[{CALL}]"), ("observation", "ok")),
        (("function-call", """{"name": "cancel_order", "arguments": '{"order_id": 5521}'}"""), ("function", "ok")),
        (("gpt", f"<functioncall> {CALL} <|endoftext|>"), ("function-response", "ok")),
        (
            ("gpt", f"<think>hm</think>\n<tool_call>\n{json.loads(CALL)}\n</tool_call>"),
            ("tool", '<tool_response>\n{"name": "cancel_order", "content": "ok"}\n</tool_response>'),
        ),
        (("assistant", 'Thought: hm\nAction: cancel_order\nAction Input: {"order_id": 5521}'), ("function", "ok")),
    ],
)
def test_each_sharegpt_dialect_gives_the_call(call, result):
    run = only_run(sharegpt(call, result))
    assert (outline(run), made(run)[0].result) == (CANCELLED, "ok")


def test_parallel_sharegpt_calls_share_a_list_of_results():
    run = only_run(sharegpt(("function_call", f"[{CALL}, {CALL}]"), ("observation", '["a", "b"]')))
    assert [call.result for call in made(run)] == ["a", "b"]


@pytest.mark.parametrize(
    ("steps", "fault"),
    [
        ([("gpt", "[cancel_order(order_id=5521)]"), ("tool", "ok")], r"messages\[2\] is a result, but no call"),
        ([("function_call", "cancel it")], r"messages\[1\] has a call that is not JSON"),
    ],
)
def test_a_sharegpt_call_in_another_dialect_is_refused(steps, fault):
    with pytest.raises(ValueError, match=fault):
        convert_log(sharegpt(*steps))


def test_only_a_call_that_was_approved_ran():
    runs = load_runs(HERE / "recorded/vercel_approvals.jsonl")
    assert {run.id: [call.is_error for call in made(run)] for run in runs} == {
        "approved": [False],
        "denied": [True],
        "waiting": [True],
    }


@pytest.mark.parametrize(
    ("state", "failed"),
    [
        ({"state": "output-available", "output": "ok"}, False),
        ({"state": "output-error", "errorText": "no"}, True),
        ({"state": "output-denied", "approval": {"id": "p", "approved": False}}, True),
        ({"state": "approval-responded", "approval": {"id": "p", "approved": False}}, True),
        ({"state": "approval-requested", "approval": {"id": "p"}}, True),
    ],
)
def test_a_vercel_ui_message_has_each_call_with_its_outcome(state, failed):
    step, tool = {"type": "step-start"}, {"type": "tool-cancel_order", "toolCallId": "c", "input": ORDER} | state
    run = only_run(
        [
            {"role": "user", "parts": [{"type": "text", "text": ASKED}]},
            {"role": "assistant", "parts": [step, tool, step, {"type": "text", "text": ANSWERED, "state": "done"}]},
        ]
    )
    assert (outline(run), made(run)[0].is_error, run.messages[-1]["content"]) == (CANCELLED, failed, ANSWERED)
