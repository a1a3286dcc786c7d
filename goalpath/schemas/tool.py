"""A tool's definition."""

from typing import Any, Literal

from goalpath.schemas.base import NoExtraKeysModel

Effect = Literal["read", "write"]


class Tool(NoExtraKeysModel):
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
