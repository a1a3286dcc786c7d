"""Options that several commands share."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)

tools = click.option(
    "-t",
    "--tools",
    "--tools-path",
    "tools",
    metavar="SOURCE",
    help="Tool definitions: a Python file or folder, an OpenAPI, OpenAI or MCP list, or an MCP server.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
api_base = click.option(
    "--api-base", metavar="URL", help="Where the model is served, such as http://127.0.0.1:8080/v1."
)


def output_dir(purpose: str, *, required: bool = True) -> Callable[[Command], Command]:
    return click.option("-o", "--output-dir", type=PATH, metavar="DIR", required=required, help=purpose)


def _load_env_file(_context: click.Context, _option: click.Parameter, path: Path | None) -> None:
    if path is not None:
        from dotenv import dotenv_values

        from goalpath.schemas.files import read_text

        values = dotenv_values(stream=io.StringIO(read_text(path)))
        os.environ.update({name: value for name, value in values.items() if value is not None})


env_file = click.option(
    "--env-file",
    type=PATH,
    metavar="FILE",
    callback=_load_env_file,
    expose_value=False,
    help="NAME=VALUE lines, such as a provider's key, that are set in the environment first.",
)
