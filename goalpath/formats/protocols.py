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
from goalpath.formats.wire import WireProtocol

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
