"""What a `--tools` value names. Each kind's libraries are imported only when it is met."""

import os
import shlex
import shutil
from collections import Counter
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from goalpath.schemas.errors import InputError
from goalpath.schemas.files import StrPath
from goalpath.schemas.tool import Tool
from goalpath.tools.documents import DOCUMENT_SUFFIXES, open_document
from goalpath.tools.runner import Runner

DEFAULT_TIMEOUT = 30.0


def load_tools(source: StrPath) -> list[Tool]:
    """The tool definitions of a source. Python files are run, in another process, to get them.

    `source` is a Python file or folder; an OpenAPI document or a list of OpenAI, Anthropic, Gemini or MCP definitions,
    in JSON or YAML; the URL of an MCP server; or `mcp:` and the command that starts one.
    """
    with closing(open_runner(source, DEFAULT_TIMEOUT)) as runner:
        return runner.tools


def open_runner(source: StrPath, timeout: float) -> Runner:
    """The runner of a source that has at least one tool, and no name twice. The caller closes it."""
    runner = _runner(source, timeout)
    doubled = [name for name, count in Counter(tool.name for tool in runner.tools).items() if count > 1]
    if runner.tools and not doubled:
        return runner
    runner.close()
    if doubled:
        raise InputError(f"{source}: has more than one tool named {doubled[0]!r}. Give each its own name.")
    raise InputError(
        f"{source}: defines no tools. Give Python functions, an OpenAPI document, or a list of definitions such as "
        '[{"name": "get_order", "parameters": {...}}].'
    )


def _runner(source: StrPath, timeout: float) -> Runner:
    text = os.fspath(source)
    if text.lower().startswith(("http://", "https://")):
        if _url_path(text).lower().rstrip("/").endswith((*DOCUMENT_SUFFIXES, "/api-docs", "/openapi", "/swagger")):
            return open_document(text, timeout)
        return _mcp_server(text, timeout)
    if isinstance(source, str) and (command := _command(source)):
        return _mcp_server(command, timeout)
    path = Path(text)
    if path.suffix.lower() == ".py" or os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
        from goalpath.tools.python_process import PythonProcess

        return PythonProcess(path, timeout)
    return open_document(path, timeout)


def _url_path(url: str) -> str:
    try:
        return urlsplit(url).path
    except ValueError as error:
        raise InputError(f"{url}: is not a URL ({error}). Correct it.") from None


def _command(source: str) -> list[str] | None:
    """The words of `mcp:COMMAND`. The prefix may be left out where the text cannot be a mistyped path."""
    marked = source.startswith("mcp:")
    if not marked and (os.path.exists(source) or source.lower().endswith(DOCUMENT_SUFFIXES)):  # noqa: PTH110
        return None
    try:
        words = shlex.split(source.removeprefix("mcp:"), posix=os.name == "posix")
    except ValueError:
        words = []
    if marked and not words:
        raise InputError(f'{source}: is not a command. Write it as in a shell, such as "mcp:python server.py".')
    return words if marked or (len(words) > 1 and shutil.which(words[0])) else None


def _mcp_server(address: str | list[str], timeout: float) -> Runner:
    try:
        from goalpath.tools.mcp_server import McpServer
    except ImportError:
        raise InputError(
            "Talking to an MCP server needs the MCP SDK. In goalpath's checkout, run: pip install '.[mcp]'"
        ) from None
    return McpServer(address, timeout)
