"""Options and behaviour that several commands share."""

import inspect
import io
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from goalpath.schemas.errors import InputError

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)


class ReportingCommand(click.Command):
    """A command that writes reports. A wrong option or `--env-file` must not leave the earlier ones in place."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except (click.UsageError, InputError):
            from goalpath.report.report_files import clear_reports

            lenient = click.Context(self, resilient_parsing=True, ignore_unknown_options=True)
            super().parse_args(lenient, args)
            if folder := lenient.params.pop("output_dir", None):
                with suppress(InputError):  # The first error is the one to show.
                    clear_reports(folder, inputs=list(lenient.params.values()))
            raise


tools = click.option(
    "-t",
    "--tools",
    "--tools-path",
    "tools",
    metavar="SOURCE",
    help="Tool definitions: a Python file or folder, an OpenAPI, OpenAI or MCP list, or an MCP server.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
dataset_version = click.option(
    "--dataset-version",
    type=click.IntRange(min=1),
    metavar="N",
    help="Use this version of audited ground truth, in place of the latest.",
)
min_pass_rate = click.option(
    "--min-pass-rate",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Exit with 1 only if fewer runs than this pass, from 0 to 1.",
)
redact = click.option(
    "--redact", is_flag=True, help="Store placeholders for e-mail addresses, phone numbers and card numbers."
)
redact_pattern = click.option(
    "--redact-pattern",
    "redact_patterns",
    multiple=True,
    metavar="REGEX",
    help="Also store placeholders for what this matches. Implies --redact; may be repeated.",
)
api_base = click.option(
    "--api-base", metavar="URL", help="Where the model is served, such as http://127.0.0.1:8080/v1."
)


def output_dir(purpose: str, *, required: bool = True) -> Callable[[Command], Command]:
    return click.option("-o", "--output-dir", type=PATH, metavar="DIR", required=required, help=purpose)


def _load_env_file(_context: click.Context, _option: click.Parameter, path: Path | None) -> None:
    if path is not None:
        from dotenv import dotenv_values

        from goalpath.files.disk import read_text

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


def _as_mapping(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs:
        variable, _, column = (part.strip() for part in pair.partition("="))
        if not (variable and column):
            raise click.BadParameter(f"{pair!r} is not VARIABLE=COLUMN, such as input=Question.")
        if mapping.setdefault(variable.lower(), column) != column:
            raise click.BadParameter(f"{variable!r} is given two columns. Keep one.")
    return mapping


def column_map(flag: str, name: str, purpose: str) -> Callable[[Command], Command]:
    return click.option(flag, name, multiple=True, metavar="VARIABLE=COLUMN", callback=_as_mapping, help=purpose)


_GROUNDING = {
    "reference": click.option(
        "--reference", type=PATH, metavar="TABLE", help="A table of inputs and correct outputs. Grounds the judge."
    ),
    "mapping": column_map(
        "--map", "mapping", "Which column of the reference has a variable, such as input=Question or expected=Answer."
    ),
    "examples": click.option(
        "--examples",
        type=click.IntRange(min=0),
        default=3,
        show_default=True,
        metavar="N",
        help="How many of the most similar reference rows the judge is shown.",
    ),
    "embedder": click.option(
        "--embedder", metavar="MODEL", help="An embedding model by its litellm name, in place of the local one."
    ),
    "embedder_api_base": click.option(
        "--embedder-api-base", metavar="URL", help="Where that model is served, if not beside the judge."
    ),
}


def embedder(command: Command) -> Command:
    return _GROUNDING["embedder"](_GROUNDING["embedder_api_base"](command))


def reference_options(command: Command) -> Command:
    for option in reversed(_GROUNDING.values()):
        command = option(command)
    return command


def judge_options(command: Command) -> Command:
    """Adds `--judge` and its options. A command without an `--api-base` of its own takes that as the judge's."""
    address = ["--judge-api-base"] + ([] if "api_base" in inspect.signature(command).parameters else ["--api-base"])
    model = click.option(
        "--judge", metavar="MODEL", help="A model that checks the meaning of replies, and assert_llm goals."
    )
    return model(
        click.option(*address, "judge_api_base", metavar="URL", help="Where the judge is served.")(
            reference_options(command)
        )
    )
