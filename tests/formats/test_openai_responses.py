import json
import random

from goalpath.formats import openai_responses
from tests.formats.streams import any_calls, any_text, calls_in, pieces, read


def exchange(events, rng=None, **body):
    return read(openai_responses, "/v1/responses", {"input": "Hi"} | body, events, rng)


def event(kind, index=None, **fields):
    return {"type": f"response.{kind}", "output_index": index, **fields}


def test_arguments_are_found_in_whichever_events_contain_them():
    rng = random.Random(0)
    for _ in range(300):
        text, calls = any_text(rng), any_calls(rng)
        places = rng.sample(["deltas", "done", "item", "final"], rng.randint(1, 4))
        output = [
            {"type": "message", "id": "m", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        ]
        events = [event("output_item.added", 0, item=output[0] | {"content": []})]
        events += [event("output_text.delta", 0, delta=piece) for piece in pieces(text, rng)]
        for index, (name, arguments) in enumerate(calls, 1):
            item = {"type": "function_call", "id": f"fc{index}", "call_id": f"c{index}", "name": name}
            held = {place: json.dumps(arguments) for place in places}
            events.append(event("output_item.added", index, item=item | {"arguments": ""}))
            events += [
                event("function_call_arguments.delta", index, delta=p) for p in pieces(held.get("deltas", ""), rng)
            ]
            events.append(event("function_call_arguments.done", index, arguments=held.get("done", "")))
            events.append(event("output_item.done", index, item=item | {"arguments": held.get("item", "")}))
            output.append(item | {"arguments": held.get("final", "")})
        final = {"id": "r", "status": "completed", "output": output if "final" in places or rng.random() < 0.5 else []}
        reply = exchange([*events, event("completed", response=final)], rng).reply
        assert (reply[0]["content"], calls_in(reply)) == (text, calls)


def test_history_on_the_server_is_named():
    done = [{"id": "r2", "object": "response", "status": "completed", "output": []}]
    assert exchange(done, previous_response_id="r1").continues == "r1"
    assert exchange(done, conversation={"id": "conv"}).known_as == ("r2", "conv")
    items = [
        {"role": "user", "content": "Old"},
        {"type": "item_reference", "id": "msg_1"},
        {"role": "user", "content": "New"},
    ]
    referring = exchange(done, input=items)
    assert (referring.continues, referring.sent) == ("msg_1", items[2:])


def test_tools_that_the_client_runs_are_calls_and_those_that_the_provider_runs_are_not():
    messages = openai_responses.from_items(
        [
            {"type": "web_search_call", "id": "w"},
            {"type": "shell_call", "call_id": "a", "action": {"commands": ["ls"]}},
            {"type": "custom_tool_call", "call_id": "b", "name": "sql", "input": "SELECT 1"},
            {"type": "shell_call_output", "call_id": "a", "output": [{"stdout": "x"}]},
        ]
    )
    assert calls_in(messages) == [("shell", {"commands": ["ls"]}), ("sql", {"input": "SELECT 1"})]
    assert messages[1:] == [{"role": "tool", "content": '[{"stdout": "x"}]', "tool_call_id": "a"}]


def test_a_failed_response_is_a_failure():
    assert exchange([event("failed", response={"status": "failed"})]).failed
    assert exchange([{"type": "error", "message": "overloaded"}]).failed
