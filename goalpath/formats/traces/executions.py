"""What a tool's span says about its call, under each convention's attribute names."""

import json
import re
from dataclasses import dataclass
from typing import Any

from goalpath.formats.gemini import from_contents
from goalpath.formats.langchain_messages import from_langchain, is_langchain
from goalpath.formats.part_messages import first_of, result_text
from goalpath.formats.traces.prompts import INPUTS, OUTPUTS
from goalpath.formats.traces.spans import Span, parsed
from goalpath.formats.traces.tree import Kind, Tree, metadata, tool_name
from goalpath.formats.wire import is_json

_ADK_ARGUMENTS, _ADK_RESULT = "gcp.vertex.agent.tool_call_args", "gcp.vertex.agent.tool_response"
_IDS = re.compile(r"(^|.*[._])tool[._]?(call[._]?)?id", re.IGNORECASE)
_ARGUMENTS = re.compile(r"(^|.*[._])tool[._]?(call[._]?)?(function\.)?(arguments|args|input)", re.IGNORECASE)
_RESULTS = re.compile(r"(^|.*[._])tool[._]?(call[._]?)?(result|response|output)", re.IGNORECASE)
# ADK sums up parallel calls in a span of its own. OpenAI's hand-offs repeat the call that the model made.
_NO_CALL = re.compile(r"\(merged( tools)?\)|handoff( to .*)?")


@dataclass(frozen=True, slots=True)
class Execution:
    span: Span
    tool: str
    call_id: str
    given: Any
    """The arguments as an object. LangChain keeps only the value of a lone one, and many traces keep nothing."""
    result: str | None
    failed: bool
    host: Span | None
    agent: str | None


def executions_in(tree: Tree) -> list[Execution]:
    """Each call once, though a client and a server may both have a span for it."""
    found = []
    for span in tree.of_kind(Kind.TOOL):
        above = next((outer for outer in tree.ancestors(span) if tree.kinds[outer] is not Kind.OTHER), None)
        repeats = above and tree.kinds[above] is Kind.TOOL and _name(above) == _name(span)
        if not repeats and not _NO_CALL.fullmatch(_name(span)):
            found.append(_execution(span, tree))
    return found


def _name(span: Span) -> str:
    return str(tool_name(span) or re.sub(r"^(execute_tool|tools/call) |\.tool$", "", span.name))


def _attribute(span: Span, pattern: re.Pattern[str], others: tuple[str, ...] = ()) -> Any:
    keys = [key for key in span.attributes if pattern.fullmatch(key)]
    return first_of(span.attributes, (*keys, *others))


def _execution(span: Span, tree: Tree) -> Execution:
    events = dict(span.events)
    given = _attribute(span, _ARGUMENTS, INPUTS)
    given = parsed(events.get("gen_ai.tool.message", {}).get("content") if given is None else given)
    value = _attribute(span, _RESULTS, OUTPUTS)
    value = events.get("gen_ai.choice", {}).get("message") if value is None else value
    call_id = _attribute(span, _IDS) or metadata(span).get("lc_tool_call_id")
    failed = span.error is not None or span.attributes.get("gen_ai.tool.status") == "error"
    held = parsed(value)
    if isinstance(held, dict) and held.keys() == {"output", "kwargs"}:
        held = value = held["output"]
    if span.attributes.get(_ADK_ARGUMENTS) == span.attributes.get(_ADK_RESULT) == "{}" and value == "{}":
        given = text = None  # This is what ADK writes when it is told to keep no content.
    elif is_langchain(held):
        message = from_langchain([held])[0]
        text, call_id = message["content"], call_id or message.get("tool_call_id")
        failed = failed or message.get("is_error", False)
    elif _ADK_RESULT in span.attributes and value is not None:
        text = from_contents({"parts": [{"function_response": {"response": held}}]})[0]["content"]
    else:
        text = _unquoted(result_text(held if isinstance(held, list) else value))
    arguments = _unwrapped(given, parsed(span.attributes.get("tool.parameters")))
    return Execution(span, _name(span), str(call_id or ""), arguments, text, failed, tree.host(span), tree.agent(span))


def _unquoted(text: str | None) -> str | None:
    """Some instrumentation writes every result as JSON, even one that is text already."""
    return str(json.loads(text)) if text and text.startswith('"') and is_json(text) else text


def _unwrapped(given: Any, parameters: Any) -> Any:
    """The arguments, where instrumentation recorded the Python call that carried them."""
    if not isinstance(given, dict):
        return given
    if "input_str" in given and "kwargs" in given:
        return given.get("inputs") or parsed(given["input_str"])
    if not (isinstance(given.get("args"), list) and isinstance(given.get("kwargs"), dict)):
        return given
    names = list(parameters.get("properties", parameters)) if isinstance(parameters, dict) else []
    match given["args"]:
        case [dict() as whole] if not given["kwargs"] and whole.keys() <= set(names or whole):
            return whole
        case values if len(values) <= len(names):
            return dict(zip(names, values, strict=False)) | given["kwargs"]
    return None
