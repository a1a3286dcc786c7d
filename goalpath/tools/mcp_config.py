"""How to reach an MCP server, and the `mcpServers` files in which MCP clients keep that."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from goalpath.masking.masker import Masker
from goalpath.schemas.errors import InputError
from goalpath.tools.credentials import REMEDY

_VARIABLE = re.compile(r"\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}")


@dataclass(frozen=True, repr=False)
class McpServer:
    """A server at `url`, or a `command` that speaks MCP on its standard streams."""

    label: str
    """Its name in messages."""
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    transport: str = ""
    command: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    """The SDK adds a few basic variables, such as PATH and HOME."""
    cwd: str | None = None
    credentials_remedy: str = REMEDY

    @classmethod
    def at_url(cls, url: str, headers: dict[str, str]) -> "McpServer":
        return cls(url.partition("?")[0], url, headers)

    @property
    def uses_sse(self) -> bool:
        return self.transport == "sse" if self.transport else urlsplit(self.url).path.rstrip("/").endswith("/sse")

    @property
    def secrets(self) -> list[str]:
        """What looks secret in its address or command."""
        query = dict(parse_qsl(self.url.partition("?")[2]))
        return list(Masker().learn(query, self.url, " ".join(self.command)).values)


class _Entry(BaseModel, coerce_numbers_to_str=True):
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, str] = {}
    transport: str = Field("", validation_alias=AliasChoices("type", "transport"))
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    disabled: bool = False


def parse_mcp_servers(document: Any, where: str) -> list[McpServer]:
    """The enabled servers under `mcpServers`, or under VS Code's `servers`. Any other document has none."""
    entries = document.get("mcpServers", document.get("servers")) if isinstance(document, dict) else None
    if not isinstance(entries, dict):
        return []
    servers = (_convert_entry(entry, f"{where}: server {name!r}") for name, entry in entries.items())
    return [server for server in servers if server]


def _convert_entry(data: Any, label: str) -> McpServer | None:
    try:
        entry = _Entry.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]  # Its value is not quoted, since it may be a credential.
        raise InputError(f"{': '.join([label, *map(str, fault['loc']), fault['msg']])}. Correct it.") from None
    if entry.disabled:
        return None

    def expand(text: str) -> str:
        return _VARIABLE.sub(lambda match: _read_variable(match[1], match[2], label), text)

    url = expand(entry.url)
    if not entry.command and not url.lower().startswith(("http://", "https://")):
        raise InputError(f'{label}: cannot be reached. Give it a "command", or a "url" that starts with http.')
    return McpServer(
        label,
        url,
        headers={name: expand(value).strip() for name, value in entry.headers.items()},
        transport=entry.transport,
        command=[expand(word) for word in (entry.command, *entry.args)] if entry.command else [],
        env={name: expand(value) for name, value in entry.env.items()},
        cwd=expand(entry.cwd) or None,
        credentials_remedy='Put valid credentials in its "headers".',
    )


def _read_variable(name: str, default: str | None, label: str) -> str:
    value = {"workspaceFolder": str(Path.cwd()), **os.environ}.get(name, default)
    if value is None:
        remedy = "Name an environment variable in its place" if ":" in name else "Set that environment variable"
        raise InputError(f"{label}: ${{{name}}} has no value. {remedy}.")
    return value
