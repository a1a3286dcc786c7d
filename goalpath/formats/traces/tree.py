"""What each span of a trace is, and for which agent it works."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import takewhile
from typing import Any

from goalpath.formats.part_messages import first_of
from goalpath.formats.traces.spans import Span, parsed


class Kind(Enum):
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
    Kind.MODEL: r"llm|chat|chat_model|chat\.completions|(text_)?completion|generation|generate_content|ai\.\w+\.do\w+",
    Kind.TOOL: r"tool|execute_tool|ai\.toolcall",
    Kind.AGENT: r"agent|invoke_agent|ai\.(generate|stream)text",
    Kind.GUARD: r"guardrail|evaluator",
}
_MODEL_KEYS = (
    *("gcp.vertex.agent.llm_request", "gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.prompt.0.content"),
    *("gen_ai.request.model", "llm.input_messages.0.message.role", "llm.output_messages.0.message.role"),
)
_TOOL_NAME = re.compile(r"(^|^\D*[._])(tool[._]?(call[._]?)?|tool_call\.function\.)name$", re.IGNORECASE)
_AGENT_NAMES = ("gen_ai.agent.name", "agent.name", "agent_name", "graph.node.id", "ai.telemetry.functionId")


def tool_name(span: Span) -> str | None:
    """The name under any framework's `…tool.name`. A numbered key belongs to a list of tools, and names no call."""
    names = (value for key, value in span.attributes.items() if isinstance(value, str) and _TOOL_NAME.match(key))
    return first_of(span.attributes, ("gen_ai.tool.name", "tool.name")) or next(names, None)


def metadata(span: Span) -> dict[str, Any]:
    """What LangChain says about a step."""
    found = parsed(span.attributes.get("metadata"))
    return found if isinstance(found, dict) else {}


def _kind(span: Span) -> Kind:
    declared = [str(span.attributes[key]).strip('"').lower() for key in _KIND_KEYS if key in span.attributes]
    for kind, pattern in _KINDS.items():
        if any(re.fullmatch(pattern, word) for word in declared):
            return kind
    if declared:
        return Kind.OTHER
    if tool_name(span) or span.name.startswith("execute_tool "):
        return Kind.TOOL
    return Kind.MODEL if any(key in span.attributes for key in _MODEL_KEYS) else Kind.OTHER


class Tree:
    """The spans of one trace, the earliest first."""

    def __init__(self, spans: list[Span]) -> None:
        self.spans = spans
        self._by_id = {span.id: span for span in spans}
        self.kinds = {span: _kind(span) for span in spans}
        # In LangGraph the agent is the graph, though a node that is called `agent` gets marked as one.
        for node in (span for span in spans if metadata(span).get("langgraph_node") == span.name):
            if self.kinds[node] is Kind.AGENT:
                self.kinds[node] = Kind.OTHER
            if (graph := self._by_id.get(node.parent)) and self.kinds[graph] is Kind.OTHER and graph.name != node.name:
                self.kinds[graph] = Kind.AGENT
        self._tools = self.of_kind(Kind.TOOL)
        self._hosts = {agent: self._tool_around(agent) for agent in self.of_kind(Kind.AGENT)}

    def of_kind(self, kind: Kind) -> list[Span]:
        return [span for span in self.spans if self.kinds[span] is kind]

    def ancestors(self, span: Span) -> Iterator[Span]:
        """The nearest first."""
        seen = {span}
        while (parent := self._by_id.get(span.parent)) and parent not in seen:
            seen.add(span := parent)
            yield parent

    def host(self, span: Span) -> Span | None:
        """The tool call or guardrail inside which this span ran, and so out of the user's sight."""
        above = list(self.ancestors(span))
        tools = (ancestor for ancestor in above if self.kinds[ancestor] in (Kind.TOOL, Kind.GUARD))
        return next(tools, None) or next(filter(None, map(self._hosts.get, (span, *above))), None)

    def agent(self, span: Span) -> str | None:
        """The name of the nearest agent. Inside a tool, one without a name of its own takes the tool's."""
        holders = (span, *self.ancestors(span))
        if not (host := self.host(span)):
            return next(self._names(holders), None)
        inherited = next(self._names((host, *self.ancestors(host))), None)
        inside = self._names(takewhile(lambda holder: holder is not host, holders))
        return next((name for name in inside if name != inherited), tool_name(host) or host.name)

    def _names(self, spans: Iterable[Span]) -> Iterator[str]:
        for span in spans:
            if name := first_of(span.attributes, _AGENT_NAMES):
                yield str(name)
            elif self.kinds[span] is Kind.AGENT:
                yield re.sub(r"^(invoke_agent|agent_run) \[?|\]$|\.(run|agent)$", "", span.name)

    def _tool_around(self, agent: Span) -> Span | None:
        """Some frameworks hang a sub-agent beside the tool that started it. Only the times show that it ran inside."""
        around = (tool for tool in reversed(self._tools) if tool.start < agent.start and agent.end <= tool.end)
        return next((tool for tool in around if agent not in self.ancestors(tool)), None)
