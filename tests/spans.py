"""Small builders of traces, and a short way to write down a run."""

import json

from goalpath.trajectory import Call, timeline


def span(name, start, end, attributes=None, *, parent="", trace="t1", **fields):
    times = {"start_time": start, "end_time": end}
    ids = {"trace_id": trace, "span_id": name, "parent_span_id": parent}
    return {"name": name, "attributes": attributes or {}} | ids | times | fields


def text(role, content):
    return {"role": role, "parts": [{"type": "text", "content": content}]}


def asks(tool, arguments, call_id="c1"):
    return {"role": "assistant", "parts": [{"type": "tool_call", "id": call_id, "name": tool, "arguments": arguments}]}


def returns(response, call_id="c1"):
    return {"role": "tool", "parts": [{"type": "tool_call_response", "id": call_id, "response": response}]}


def chat(start, prompt, output, more=None, **fields):
    attributes = {"gen_ai.input.messages": json.dumps(prompt), "gen_ai.output.messages": json.dumps([output])}
    return span(
        f"chat{start}", start, start + 1, {"gen_ai.operation.name": "chat"} | attributes | (more or {}), **fields
    )


def execution(start, tool, arguments=None, result=None, *, end=None, **fields):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool, "gen_ai.tool.call.result": result}
    attributes["gen_ai.tool.call.arguments"] = None if arguments is None else json.dumps(arguments)
    return span(f"{tool}{start}", start, end or start + 1, attributes, **fields)


def calls(run):
    """Each call's tool and arguments. Unknown arguments are None."""
    return [(call.tool, None if call.arguments_unknown else call.arguments) for call in made(run)]


def made(run):
    return [event for event in timeline(run.messages) if isinstance(event, Call)]


def owners(run):
    return [run.messages[call.message].get("agent") for call in made(run)]


def replies(run):
    return [event.text for event in timeline(run.messages) if not isinstance(event, Call)]


def user_turns(run):
    return [message["content"] for message in run.messages if message["role"] == "user" and "internal" not in message]
