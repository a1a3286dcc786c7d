"""What a span says about a model's messages or a tool's call, under each convention's attribute names.

A new convention's names go here.
"""

import re
from dataclasses import dataclass
from typing import Any

from goalpath.formats.gemini import from_contents
from goalpath.formats.langchain_messages import from_langchain, is_langchain
from goalpath.formats.messages import extract_text, first_value, system_messages
from goalpath.formats.part_messages import from_parts, unwrap_result
from goalpath.formats.traces.payloads import convert_span_messages, read_payload
from goalpath.formats.traces.spans import Attributes, CutShortError, Span, parse_if_json, unquote
from goalpath.formats.traces.tree import SpanKind, SpanTree, langchain_metadata, read_tool_name
from goalpath.schemas.run import Message
from goalpath.text import values as literals

_INPUTS = (
    *("input.value", "traceloop.entity.input", "langfuse.observation.input", "mlflow.spanInputs"),
    *("gen_ai.prompt", "input"),
)
_OUTPUTS = (
    *("output.value", "traceloop.entity.output", "langfuse.observation.output", "mlflow.spanOutputs"),
    *("gen_ai.completion", "output"),
)

_EVENT = re.compile(r"gen_ai\.\w+\.message")
_QUESTIONS = ("task", "input", "query", "question", "prompt", "message", "user_prompt")
_ADK_ARGUMENTS, _ADK_RESULT = "gcp.vertex.agent.tool_call_args", "gcp.vertex.agent.tool_response"
_CALL_ID = re.compile(r"(^|.*[._])tool[._]?(call[._]?)?id", re.IGNORECASE)
_ARGUMENTS = re.compile(r"(^|.*[._])tool[._]?(call[._]?)?(function\.)?(arguments|args|input)", re.IGNORECASE)
_RESULTS = re.compile(r"(^|.*[._])tool[._]?(call[._]?)?(result|response|output)", re.IGNORECASE)
# ADK sums up parallel calls in a span of its own. OpenAI's hand-offs repeat the call that the model made.
_NO_CALL = re.compile(r"\(merged( tools)?\)|handoff( to .*)?")


@dataclass(frozen=True, slots=True, eq=False)
class ModelCall:
    """One call of a model."""

    span: Span
    prompt: list[Message]
    output: list[Message]
    container: Span | None
    """The span inside which it ran out of the user's sight, if any. Calls with one container are one conversation."""
    agent: str | None
    error: str | None
    """Why messages that a verdict may depend on could not be read."""

    @property
    def instructions(self) -> list[str | None]:
        return [message["content"] for message in self.prompt if message["role"] == "system"]

    @property
    def uses_tools(self) -> bool:
        return any("tool_calls" in message or message["role"] == "tool" for message in self.prompt + self.output)


def read_prompt(span: Span, *, is_model: bool) -> list[Message]:
    """Empty if the span left it out. Raises one of `MALFORMED` if it is there but cannot be read."""
    attributes = span.attributes
    return (
        _gen_ai_prompt(span)
        or _adk_prompt(_decode_attribute(attributes, "gcp.vertex.agent.llm_request") or {})
        or _numbered_messages(attributes, "llm.input_messages.", "gen_ai.prompt.", "user")
        or convert_span_messages(
            [_event_message(name, fields) for name, fields in span.events if _EVENT.fullmatch(name)], "user"
        )
        or convert_span_messages(_decode_attribute(attributes, "ai.prompt.messages"), "user")
        or read_payload(first_value(attributes, _INPUTS), "user", is_model=is_model)
    )


def read_output(span: Span, *, is_model: bool) -> list[Message]:
    """As `read_prompt`."""
    attributes = span.attributes
    vercel = {
        "content": attributes.get("ai.response.text"),
        "tool_calls": _decode_attribute(attributes, "ai.response.toolCalls"),
    }
    choices = _decode_attribute(_with_events(span), "gen_ai.output.messages")
    messages = (
        convert_span_messages(choices[:1] if is_model and _are_choices(choices) else choices, "assistant")
        or from_contents((_decode_attribute(attributes, "gcp.vertex.agent.llm_response") or {}).get("content"))
        or _numbered_messages(attributes, "llm.output_messages.", "gen_ai.completion.", "assistant")
        or convert_span_messages(
            [_choice_message(fields) for name, fields in span.events if name == "gen_ai.choice"][:1], "assistant"
        )
        or convert_span_messages([vercel], "assistant")
        or read_payload(first_value(attributes, _OUTPUTS), "assistant", is_model=is_model)
    )
    parameters = parse_if_json(attributes.get("llm.invocation_parameters"))
    count = parameters.get("n") if isinstance(parameters, dict) else attributes.get("gen_ai.request.choice.count")
    return messages[:1] if int(count or 1) > 1 else messages


def _are_choices(output: Any) -> bool:
    """Whether output messages are alternatives, as OpenTelemetry specifies.

    Some instrumentation writes each call of one response as a message, so messages with different calls are not.
    """
    if not (isinstance(output, list) and all("finish_reason" in message for message in output)):
        return False
    messages = convert_span_messages(output, "assistant")
    calls = [[call["function"] for call in message.get("tool_calls", ())] for message in messages]
    return len(messages) == len(output) > 1 and all(own == calls[0] for own in calls)


def read_question(span: Span) -> str | None:
    """What an agent or a chain was asked, if the span has it as plain text."""
    value = parse_if_json(unquote(first_value(span.attributes, _INPUTS)))
    if isinstance(value, dict) and value.keys() == {"args", "kwargs"}:  # A decorator recorded a function's call.
        value = value["args"][0] if isinstance(value["args"], list) and value["args"] else value["kwargs"]
    value = first_value(value, _QUESTIONS) if isinstance(value, dict) else value
    return value if isinstance(value, str) and value.strip() else None


def read_answer(span: Span) -> str | None:
    """What an agent or a chain answered, if the span has it as plain text."""
    value = parse_if_json(unquote(first_value(span.attributes, ("final_result", *_OUTPUTS))))
    value = first_value(value, ("output", "answer", "raw")) if isinstance(value, dict) else value
    return value if isinstance(value, str) and value.strip() else None


def _decode_attribute(attributes: Attributes, key: str) -> Any:
    value = parse_if_json(attributes.get(key))
    if isinstance(value, str) and value:
        raise CutShortError(key)
    return [parse_if_json(item) for item in value] if isinstance(value, list) else value


def _with_events(span: Span) -> Attributes:
    return {key: value for _, attributes in span.events for key, value in attributes.items()} | span.attributes


def _gen_ai_prompt(span: Span) -> list[Message]:
    attributes = _with_events(span)
    instructions = parse_if_json(attributes.get("gen_ai.system_instructions"))
    prompt = convert_span_messages(_decode_attribute(attributes, "gen_ai.input.messages"), "user")
    if prompt and instructions and prompt[0]["role"] != "system":
        prompt[:0] = from_parts([{"role": "system", "parts": instructions}])
    return prompt


def _adk_prompt(request: dict[str, Any]) -> list[Message]:
    instruction = extract_text((request.get("config") or {}).get("system_instruction"))
    return system_messages(instruction) + from_contents(request.get("contents"))


def _numbered_items(attributes: Attributes, prefix: str, inner: str = "") -> list[Attributes]:
    """The attributes of each item of a list that is spelled as `prefix.0.inner.key`."""
    items: dict[int, Attributes] = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            number, _, rest = key.removeprefix(prefix).partition(".")
            if number.isdecimal() and rest:
                items.setdefault(int(number), {})[rest.removeprefix(inner)] = value
    return [items[number] for number in sorted(items)]


def _numbered_messages(attributes: Attributes, openinference: str, older: str, role: str) -> list[Message]:
    items = _numbered_items(attributes, openinference, "message.") or _numbered_items(attributes, older)
    return convert_span_messages([_numbered_message(item) for item in items], role)


def _numbered_message(item: Attributes) -> dict[str, Any]:
    calls = [
        {key.removeprefix("function."): value for key, value in call.items()}
        for call in _numbered_items(item, "tool_calls.", "tool_call.")
    ]
    if name := first_value(item, ("function_call_name", "function_call.name")):
        arguments = first_value(item, ("function_call_arguments_json", "function_call.arguments"))
        calls = calls or [{"name": name, "arguments": arguments}]
    parts = [
        part for part in _numbered_items(item, "contents.", "message_content.") if part.get("type", "text") == "text"
    ]
    content = item.get("content") if item.get("role") == "tool" else _parse_content(item.get("content"))
    return item | {"content": content or parts or None, "tool_calls": calls}


def _parse_content(value: Any) -> Any:
    """A list of parts that was stored as JSON, else the text as it is."""
    parts = parse_if_json(value)
    kinds = {"type", "text", "toolUse", "toolResult", "reasoningContent"}
    is_parts = isinstance(parts, list) and parts and all(isinstance(part, dict) and kinds & {*part} for part in parts)
    return parts if is_parts else extract_text(value)


def _event_message(name: str, fields: Attributes) -> dict[str, Any]:
    parts = {"content": _parse_content(fields.get("content")), "tool_calls": parse_if_json(fields.get("tool_calls"))}
    return fields | parts | {"role": name.split(".")[1]}


def _choice_message(fields: Attributes) -> Any:
    message = parse_if_json(fields.get("message"))
    is_whole = isinstance(message, dict) and not {"role", "content", "tool_calls"}.isdisjoint(message)
    return message if is_whole else {"content": _parse_content(fields.get("message"))}


@dataclass(frozen=True, slots=True)
class ToolExecution:
    span: Span
    tool: str
    call_id: str
    arguments: Any
    """The arguments as an object. LangChain keeps only the value of a lone one, and many traces keep nothing."""
    result: str | None
    failed: bool
    container: Span | None
    agent: str | None


def find_executions(tree: SpanTree) -> list[ToolExecution]:
    """Each call once, though a client and a server may both have a span for it."""
    found = []
    for span in tree.of_kind(SpanKind.TOOL):
        above = next((outer for outer in tree.ancestors(span) if tree.kinds[outer] is not SpanKind.OTHER), None)
        repeats = above and tree.kinds[above] is SpanKind.TOOL and _executed_tool(above) == _executed_tool(span)
        if not repeats and not _NO_CALL.fullmatch(_executed_tool(span)):
            found.append(_read_execution(span, tree))
    return found


def _executed_tool(span: Span) -> str:
    return str(read_tool_name(span) or re.sub(r"^(execute_tool|tools/call) |\.tool$", "", span.name))


def _find_attribute(span: Span, pattern: re.Pattern[str], others: tuple[str, ...] = ()) -> Any:
    keys = [key for key in span.attributes if pattern.fullmatch(key)]
    return first_value(span.attributes, (*keys, *others))


def _read_execution(span: Span, tree: SpanTree) -> ToolExecution:
    events = dict(span.events)
    arguments = _find_attribute(span, _ARGUMENTS, _INPUTS)
    arguments = parse_if_json(events.get("gen_ai.tool.message", {}).get("content") if arguments is None else arguments)
    if isinstance(arguments, str) and arguments.startswith("{"):
        arguments = literals.parse(arguments)  # LangChain writes them in Python's syntax.
    value = _find_attribute(span, _RESULTS, _OUTPUTS)
    value = events.get("gen_ai.choice", {}).get("message") if value is None else value
    call_id = _find_attribute(span, _CALL_ID) or langchain_metadata(span).get("lc_tool_call_id")
    failed = span.error is not None or span.attributes.get("gen_ai.tool.status") == "error"
    decoded = parse_if_json(value)
    if isinstance(decoded, dict) and decoded.keys() == {"output", "kwargs"}:
        decoded = value = decoded["output"]
    if span.attributes.get(_ADK_ARGUMENTS) == span.attributes.get(_ADK_RESULT) == "{}" and value == "{}":
        arguments = text = None  # This is what ADK writes when it is told to keep no content.
    elif is_langchain(decoded):
        message = from_langchain([decoded])[0]
        text, call_id = message["content"], call_id or message.get("tool_call_id")
        failed = failed or message.get("is_error", False)
    elif _ADK_RESULT in span.attributes and value is not None:
        text = from_contents({"parts": [{"function_response": {"response": decoded}}]})[0]["content"]
    else:
        text = unquote(unwrap_result(decoded if isinstance(decoded, list) else value))
    arguments = _unwrap_arguments(arguments, parse_if_json(span.attributes.get("tool.parameters")))
    return ToolExecution(
        span, _executed_tool(span), str(call_id or ""), arguments, text, failed, tree.container(span), tree.agent(span)
    )


def _unwrap_arguments(arguments: Any, parameters: Any) -> Any:
    """The arguments, where instrumentation recorded the Python call that carried them."""
    if not isinstance(arguments, dict):
        return arguments
    if "input_str" in arguments and "kwargs" in arguments:
        return arguments.get("inputs") or parse_if_json(arguments["input_str"])
    if not (isinstance(arguments.get("args"), list) and isinstance(arguments.get("kwargs"), dict)):
        return arguments
    names = list(parameters.get("properties", parameters)) if isinstance(parameters, dict) else []
    match arguments["args"]:
        case [dict() as whole] if not arguments["kwargs"] and whole.keys() <= set(names or whole):
            return whole
        case values if len(values) <= len(names):
            return dict(zip(names, values, strict=False)) | arguments["kwargs"]
    return None
