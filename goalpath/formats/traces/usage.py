"""The tokens, cost and time of a trace's requests to models, each request counted once."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import takewhile

from goalpath.formats.logged_usage import read_counts
from goalpath.formats.messages import first_value
from goalpath.formats.traces.spans import Span, parse_if_json
from goalpath.formats.traces.tree import SpanKind, SpanTree, identify_source
from goalpath.schemas.usage import ModelUsage

_PREFIXES = ("gen_ai.usage.", "llm.token_count.", "llm.usage.", "ai.usage.")
_OBJECTS = ("mlflow.chat.tokenUsage", "usage")
_MODELS = (
    *("gen_ai.response.model", "llm.model_name", "ai.response.model", "mlflow.llm.model"),
    *("gen_ai.request.model", "ai.model.id", "model"),
)
_COSTS = ("gen_ai.usage.cost", "llm.cost.total", "operation.cost")


@dataclass
class _Request:
    end: int
    usage: ModelUsage | None
    sources: set[Hashable]


def read_trace_usage(tree: SpanTree) -> list[ModelUsage]:
    """One for each request. One that states no tokens has no model either, so that the run's cost is unknown.

    An agent's span is not read, since it repeats the sum of its models' spans.
    """
    usages = {span: _read_span(span) for span in tree.of_kind(SpanKind.MODEL)}
    wrappers = {
        outer
        for span, usage in usages.items()
        if usage
        for outer in takewhile(lambda above: tree.kinds[above] is not SpanKind.TOOL, tree.ancestors(span))
    }
    requests: list[_Request] = []
    running: list[_Request] = []
    for span, usage in usages.items():
        if span in wrappers or (span.error is not None and not usage):
            continue
        source = identify_source(span)
        running = [request for request in running if request.end > span.start]
        same = (request for request in running if source not in request.sources and _agree(request.usage, usage))
        if request := next(same, None):
            request.usage = request.usage or usage
            request.sources.add(source)
        else:
            requests.append(request := _Request(span.end, usage, {source}))
            running.append(request)
    return [request.usage or ModelUsage() for request in requests]


def _agree(one: ModelUsage | None, other: ModelUsage | None) -> bool:
    """Whether two instrumentations may have counted the same request."""
    return not (one and other) or one.input_tokens == other.input_tokens or one.output_tokens == other.output_tokens


def _read_span(span: Span) -> ModelUsage | None:
    attributes = span.attributes
    counts = {
        key.removeprefix(prefix): value
        for key, value in attributes.items()
        for prefix in _PREFIXES
        if key.startswith(prefix)
    }
    return read_counts(
        counts or parse_if_json(first_value(attributes, _OBJECTS)),
        first_value(attributes, _MODELS),
        seconds=(span.end - span.start) / 1e9,
        cost=first_value(attributes, _COSTS),
    )
