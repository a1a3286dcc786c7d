"""Opening the source that a `--tools` value names, and writing `tools.json`.

The libraries for each kind of source are imported on first use.
"""

import os
import shlex
import shutil
from collections import Counter
from contextlib import ExitStack, closing
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

from goalpath.files.disk import StrPath, read_text, write_json
from goalpath.formats.openapi import is_openapi, parse_operations
from goalpath.formats.tool_lists import has_nameless_tool, parse_tools
from goalpath.masking.masker import mask
from goalpath.schemas.base import FORMAT_VERSION
from goalpath.schemas.errors import InputError
from goalpath.schemas.tool import Tool
from goalpath.text.json_text import parse_json
from goalpath.tools.credentials import read_headers
from goalpath.tools.mcp_config import McpServer, parse_mcp_servers
from goalpath.tools.openapi_runner import DocumentHost, OpenApiRunner
from goalpath.tools.runner import CombinedRunner, DefinitionsOnly, Runner

DEFAULT_TIMEOUT = 30.0
_DOCUMENT_SUFFIXES = (".json", ".yaml", ".yml")


def load_tools(source: StrPath) -> list[Tool]:
    """The tool definitions of a source. Python files are run, in another process, to get them.

    `source` is a Python file or folder; an OpenAPI document or a list of OpenAI, Anthropic, Gemini or MCP definitions,
    in JSON or YAML; the URL of an MCP server; `mcp:` and the command that starts one; or an `mcpServers` file.
    """
    with closing(open_runner(source, DEFAULT_TIMEOUT)) as runner:
        return runner.tools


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


def open_runner(source: StrPath | list[Tool], timeout: float) -> Runner:
    """The runner of a source that has at least one tool, and no duplicate names. The caller closes it."""
    if isinstance(source, list):
        return DefinitionsOnly(source)
    runner = _open(source, timeout)
    duplicates = [name for name, count in Counter(tool.name for tool in runner.tools).items() if count > 1]
    if runner.tools and not duplicates:
        return runner
    runner.close()
    if duplicates:
        raise InputError(f"{source}: has more than one tool named {duplicates[0]!r}. Give each its own name.")
    raise InputError(
        f"{source}: defines no tools. Give Python functions, an OpenAPI document, or a list of definitions such as "
        '[{"name": "get_order", "parameters": {...}}].'
    )


def _open(source: StrPath, timeout: float) -> Runner:
    text = os.fspath(source)
    if text.lower().startswith(("http://", "https://")):
        if _url_path(text).lower().rstrip("/").endswith((*_DOCUMENT_SUFFIXES, "/api-docs", "/openapi", "/swagger")):
            return _open_document(text, timeout)
        return _open_mcp_server(McpServer.at_url(text, read_headers()), timeout)
    if isinstance(source, str) and (command := _parse_mcp_command(source)):
        return _open_mcp_server(McpServer(shlex.join(command), command=command, env=dict(os.environ)), timeout)
    path = Path(text)
    if path.suffix.lower() == ".py" or os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
        from goalpath.tools.python.process import PythonRunner

        return PythonRunner(path, timeout)
    return _open_document(path, timeout)


def _url_path(url: str) -> str:
    try:
        return urlsplit(url).path
    except ValueError as error:
        raise InputError(f"{url}: is not a URL ({error}). Correct it.") from None


def _parse_mcp_command(source: str) -> list[str] | None:
    """The words of `mcp:COMMAND`. The prefix may be left out where the text cannot be a mistyped path."""
    marked = source.startswith("mcp:")
    if not marked and (os.path.exists(source) or source.lower().endswith(_DOCUMENT_SUFFIXES)):  # noqa: PTH110
        return None
    try:
        words = shlex.split(source.removeprefix("mcp:"), posix=os.name == "posix")
    except ValueError:
        words = []
    if marked and not words:
        raise InputError(f'{source}: is not a command. Write it as in a shell, such as "mcp:python server.py".')
    return words if marked or (len(words) > 1 and shutil.which(words[0])) else None


def _open_mcp_server(server: McpServer, timeout: float) -> Runner:
    try:
        from goalpath.tools.mcp_runner import McpRunner
    except ImportError as error:
        raise InputError(_explain_missing_sdk(error)) from None
    return McpRunner(server, timeout)


def _explain_missing_sdk(error: ImportError) -> str:
    try:
        version = metadata.version("mcp")
    except metadata.PackageNotFoundError:
        return "Talking to an MCP server needs the MCP SDK. In goalpath's checkout, run: pip install '.[mcp]'"
    return f"The MCP SDK {version} is installed, but cannot be used ({error}). Run: pip install 'mcp>=1.24'"


def _open_mcp_servers(servers: list[McpServer], timeout: float) -> Runner:
    with ExitStack() as opened:
        runners = [opened.enter_context(closing(_open_mcp_server(server, timeout))) for server in servers]
        opened.pop_all()
    return CombinedRunner(runners)


def _open_document(location: Path | str, timeout: float) -> Runner:
    """The tools of a file, or of a document at a URL."""
    host = DocumentHost(location if isinstance(location, str) else "", timeout)

    @cache
    def documents(relative: str) -> Any:
        if isinstance(location, str):
            url = urljoin(location, relative)
            return _parse_document(host.download(url), url)
        path = location.parent / relative if relative else location
        return _parse_document(read_text(path), str(path))

    main = documents("")
    if is_openapi(main):
        try:
            return OpenApiRunner(parse_operations(documents), host, timeout)
        except InputError as error:
            raise InputError(f"{location}: {error}") from None
    # Only a file of the user's own may name commands to run and variables to send.
    if isinstance(location, Path) and (servers := parse_mcp_servers(main, str(location))):
        return _open_mcp_servers(servers, timeout)
    version = main.get("format_version") if isinstance(main, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(f"{location}: is format {version}, newer than this goalpath reads. Upgrade goalpath.")
    if has_nameless_tool(main):
        raise InputError(f'{location}: a definition has no name. Give each its "name".')
    return DefinitionsOnly(parse_tools(main))


def _parse_document(text: str, where: str) -> Any:
    name = where.lower()
    if name.endswith((".jsonl", ".ndjson")):
        lines = enumerate(text.split("\n"), 1)
        return [parse_json(line, f"{where}: line {number}") for number, line in lines if line.strip()]
    if name.endswith(".json") or (text.lstrip().startswith(("{", "[")) and not name.endswith((".yaml", ".yml"))):
        return parse_json(text, where)
    from goalpath.formats.yaml_text import parse_yaml

    return parse_yaml(text, where)
