"""The wire protocols that the recorder understands."""

from goalpath.formats import (
    anthropic,
    bedrock,
    gemini,
    gemini_interactions,
    ollama,
    openai_chat,
    openai_responses,
    orchestrate_runs,
)
from goalpath.formats.sse import Event
from goalpath.formats.wire import Exchange, WireProtocol, WireRequest

# The first that recognises a request reads it. Orchestrate leads, since its v2 stream also passes for OpenAI's.
WIRE_PROTOCOLS: tuple[WireProtocol, ...] = (
    orchestrate_runs,
    openai_chat,
    anthropic,
    gemini,
    openai_responses,
    gemini_interactions,
    bedrock,
    ollama,
)


def read_exchange(request: WireRequest, events: list[Event]) -> Exchange | None:
    """None if this is no chat in a known protocol. May raise any of `messages.MALFORMED`."""
    for wire in WIRE_PROTOCOLS:
        if wire.recognises(request, events):
            return wire.read(request, events)
    return None
