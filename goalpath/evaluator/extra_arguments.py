"""Arguments that a write may add to those of its goal without changing anything that the task determined."""

from typing import Any

from goalpath.evaluator.agent_context import AgentContext
from goalpath.schemas.tool import Tool
from goalpath.tools.argument_kinds import creates_record, is_generated_id, is_placeholder, is_prose, schema_at
from goalpath.trajectory import Call


def is_harmless_extra(call: Call, key: str, tool: Tool | None, context: AgentContext) -> bool:
    """Whether an argument is the agent's own words, a request id, empty in a new record, or restated unchanged."""
    value: Any = (call.arguments or {})[key]
    if creates_record(call.tool):
        is_free = (
            value in ("", [], {})
            or is_placeholder(value)
            or (is_prose((key,), value) and "enum" not in schema_at(tool, (key,)))
        )
        return is_free or is_generated_id((key,), "")
    # To an update, new words are a change, unless they only explain it.
    return key in ("reason", "comment", "note") or is_generated_id((key,), "") or context.restates(call, key)
