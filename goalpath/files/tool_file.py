"""Writing `tools.json`. `goalpath.tools.sources` reads it, like every other source of tools."""

from pathlib import Path
from typing import Any

from goalpath.files.disk import write_json
from goalpath.masking.masker import mask
from goalpath.schemas.base import FORMAT_VERSION
from goalpath.schemas.tool import Tool


def save_tools(tools: list[Tool], path: Path) -> None:
    """Write a tools file, in the shape of an MCP tool list, with secrets masked."""
    listed = []
    for tool in tools:
        entry: dict[str, Any] = {"name": tool.name, "description": tool.description, "inputSchema": tool.parameters}
        if tool.returns:
            entry["outputSchema"] = tool.returns
        if tool.effect:
            entry["annotations"] = {"readOnlyHint": tool.effect == "read"}
        listed.append(entry)
    write_json(path, mask({"format_version": FORMAT_VERSION, "tools": listed}))
