"""Tools that a JSON or YAML document defines."""

from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from goalpath.formats.openapi import is_openapi, operations_in
from goalpath.formats.tool_lists import has_nameless_tool, tools_in
from goalpath.schemas.base import FORMAT_VERSION
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import parse_json, read_text
from goalpath.tools.http_server import HttpServer, download
from goalpath.tools.runner import Definitions, Runner

DOCUMENT_SUFFIXES = (".json", ".yaml", ".yml")


def open_document(location: Path | str, timeout: float) -> Runner:
    """The tools of a file, or of a document at a URL."""

    @cache
    def documents(relative: str) -> Any:
        if isinstance(location, str):
            url = urljoin(location, relative)
            return _parse(download(url, timeout), url)
        path = location.parent / relative if relative else location
        return _parse(read_text(path), str(path))

    main = documents("")
    if is_openapi(main):
        try:
            return HttpServer(operations_in(documents), location if isinstance(location, str) else "", timeout)
        except InputError as error:
            raise InputError(f"{location}: {error}") from None
    version = main.get("format_version") if isinstance(main, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(f"{location}: is format {version}, newer than this goalpath reads. Upgrade goalpath.")
    if has_nameless_tool(main):
        raise InputError(f'{location}: a definition has no name. Give each its "name".')
    return Definitions(tools_in(main))


def _parse(text: str, where: str) -> Any:
    name = where.lower()
    if name.endswith((".jsonl", ".ndjson")):
        lines = enumerate(text.split("\n"), 1)
        return [parse_json(line, f"{where}: line {number}") for number, line in lines if line.strip()]
    if name.endswith(".json") or (text.lstrip().startswith(("{", "[")) and not name.endswith((".yaml", ".yml"))):
        return parse_json(text, where)
    from goalpath.formats.yaml_text import parse_yaml

    return parse_yaml(text, where)
