"""A tool's definition."""

from pathlib import Path
from typing import Any, Literal

from goalpath.schemas.base import FORMAT_VERSION, Frozen
from goalpath.schemas.files import write_json

Effect = Literal["read", "write"]


class Tool(Frozen):
    """A tool that an agent may call."""

    name: str
    description: str = ""
    parameters: dict[str, Any] = {"type": "object"}
    """The JSON Schema of the arguments."""
    returns: dict[str, Any] | None = None
    """The JSON Schema of the result."""
    effect: Effect | None = None
    """Set only where the tool's author wrote it out."""

    @property
    def properties(self) -> dict[str, Any]:
        properties = self.parameters.get("properties")
        return properties if isinstance(properties, dict) else {}

    @property
    def defaults(self) -> dict[str, Any]:
        schemas = self.properties.items()
        return {key: schema["default"] for key, schema in schemas if isinstance(schema, dict) and "default" in schema}


def save_tools(tools: list[Tool], path: Path) -> None:
    """Write a tools file, in the shape of an MCP tool list."""
    listed = []
    for tool in tools:
        entry: dict[str, Any] = {"name": tool.name, "description": tool.description, "inputSchema": tool.parameters}
        if tool.returns:
            entry["outputSchema"] = tool.returns
        if tool.effect:
            entry["annotations"] = {"readOnlyHint": tool.effect == "read"}
        listed.append(entry)
    write_json(path, {"format_version": FORMAT_VERSION, "tools": listed})
