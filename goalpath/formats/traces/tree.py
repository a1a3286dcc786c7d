"""What each span of a trace is, and for which agent it works."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import takewhile
from typing import Any

from goalpath.formats.messages import first_value
from goalpath.formats.traces.spans import Span, parse_if_json


class SpanKind(Enum):
    MODEL = auto()
    TOOL = auto()
    AGENT = auto()
    GUARD = auto()
    OTHER = auto()


_KIND_KEYS = (
    *("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind", "langsmith.span.kind"),
    *("langfuse.observation.type", "mlflow.spanType", "llm.request.type", "ai.operationId"),
)
_KINDS = {
    SpanKind.MODEL: (
        r"llm|chat|chat_model|chat\.completions|(text_)?completion|generation|generate_content|ai\.\w+\.do\w+"
    ),
    SpanKind.TOOL: r"tool|execute_tool|ai\.toolcall",
    SpanKind.AGENT: r"agent|invoke_agent|ai\.(generate|stream)text",
    SpanKind.GUARD: r"guardrail|evaluator",
}
_MODEL_KEYS = (
    *("gcp.vertex.agent.llm_request", "gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.prompt.0.content"),
    *("gen_ai.request.model", "llm.input_messages.0.message.role", "llm.output_messages.0.message.role"),
)
_TOOL_NAME = re.compile(r"(^|^\D*[._])(tool[._]?(call[._]?)?|tool_call\.function\.)name$", re.IGNORECASE)
_AGENT_NAMES = ("gen_ai.agent.name", "agent.name", "agent_name", "graph.node.id", "ai.telemetry.functionId")


def read_tool_name(span: Span) -> str | None:
    """The name under any framework's `…tool.name`. A numbered key belongs to a list of tools, and names no call."""
    names = (value for key, value in span.attributes.items() if isinstance(value, str) and _TOOL_NAME.match(key))
    return first_value(span.attributes, ("gen_ai.tool.name", "tool.name")) or next(names, None)


def langchain_metadata(span: Span) -> dict[str, Any]:
    """What LangChain says about a step."""
    found = parse_if_json(span.attributes.get("metadata"))
    return found if isinstance(found, dict) else {}


def identify_source(span: Span) -> tuple[str, ...]:
    """What the spans that one instrumentation writes for equal events have in common: their name and convention."""
    return span.name, *(key for key in _KIND_KEYS if key in span.attributes)


def _classify(span: Span) -> SpanKind:
    declared = [str(span.attributes[key]).strip('"').lower() for key in _KIND_KEYS if key in span.attributes]
    for kind, pattern in _KINDS.items():
        if any(re.fullmatch(pattern, word) for word in declared):
            return kind
    if declared:
        return SpanKind.OTHER
    if read_tool_name(span) or span.name.startswith("execute_tool "):
        return SpanKind.TOOL
    return SpanKind.MODEL if any(key in span.attributes for key in _MODEL_KEYS) else SpanKind.OTHER


class SpanTree:
    """The spans of one trace, the earliest first."""

    def __init__(self, spans: list[Span]) -> None:
        self.spans = spans
        self._by_id = {span.id: span for span in spans}
        self.kinds = {span: _classify(span) for span in spans}
        # In LangGraph the agent is the graph, though a node that is called `agent` gets marked as one.
        for node in (span for span in spans if langchain_metadata(span).get("langgraph_node") == span.name):
            if self.kinds[node] is SpanKind.AGENT:
                self.kinds[node] = SpanKind.OTHER
            if (
                (graph := self._by_id.get(node.parent))
                and self.kinds[graph] is SpanKind.OTHER
                and graph.name != node.name
            ):
                self.kinds[graph] = SpanKind.AGENT
        self._tools = self.of_kind(SpanKind.TOOL)
        self._containers = {agent: self._find_enclosing_tool(agent) for agent in self.of_kind(SpanKind.AGENT)}

    def of_kind(self, kind: SpanKind) -> list[Span]:
        return [span for span in self.spans if self.kinds[span] is kind]

    def ancestors(self, span: Span) -> Iterator[Span]:
        """The nearest first."""
        seen = {span}
        while (parent := self._by_id.get(span.parent)) and parent not in seen:
            seen.add(span := parent)
            yield parent

    def container(self, span: Span) -> Span | None:
        """The tool call or guardrail inside which this span ran, out of the user's sight."""
        above = list(self.ancestors(span))
        tools = (ancestor for ancestor in above if self.kinds[ancestor] in (SpanKind.TOOL, SpanKind.GUARD))
        return next(tools, None) or next(filter(None, map(self._containers.get, (span, *above))), None)

    def agent(self, span: Span) -> str | None:
        """The name of the nearest agent. Inside a tool, one without a name of its own takes the tool's."""
        lineage = (span, *self.ancestors(span))
        if not (container := self.container(span)):
            return next(self._agent_names(lineage), None)
        inherited = next(self._agent_names((container, *self.ancestors(container))), None)
        inside = self._agent_names(takewhile(lambda outer: outer is not container, lineage))
        return next((name for name in inside if name != inherited), read_tool_name(container) or container.name)

    def _agent_names(self, spans: Iterable[Span]) -> Iterator[str]:
        for span in spans:
            if name := first_value(span.attributes, _AGENT_NAMES):
                yield str(name)
            elif self.kinds[span] is SpanKind.AGENT:
                yield re.sub(r"^(invoke_agent|agent_run) \[?|\]$|\.(run|agent)$", "", span.name)

    def _find_enclosing_tool(self, agent: Span) -> Span | None:
        """A sub-agent's span may be a sibling of the tool that started it. Only the times show that it ran inside."""
        around = (tool for tool in reversed(self._tools) if tool.start < agent.start and agent.end <= tool.end)
        return next((tool for tool in around if agent not in self.ancestors(tool)), None)
