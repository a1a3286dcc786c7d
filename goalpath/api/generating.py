"""Generating cases from user stories."""

import os
from collections.abc import Callable
from pathlib import Path

from goalpath.api.inputs import ModelInput, ToolsInput, resolve_tools
from goalpath.files.disk import StrPath
from goalpath.files.stories import read_stories
from goalpath.generator.job import Generated, generate_cases
from goalpath.llm.client import Client, Usage, connect
from goalpath.masking.masker import mask
from goalpath.schemas.errors import InputError


def generate(
    stories: StrPath,
    tools: ToolsInput,
    output_dir: StrPath,
    *,
    model: ModelInput,
    api_base: str | None = None,
    variants: int = 2,
    jobs: int = 4,
    allow_writes: bool = False,
    overwrite: bool = False,
    timeout: float = 300,
    tool_timeout: float = 30,
    progress: Callable[[int, int], None] | None = None,
) -> Generated:
    """Write `variants` verified cases for each story to `output_dir/cases`, and their runs to `output_dir/runs`.

    This runs the tools, unless they are given as `Tool` definitions. `progress` gets the number of stories done and the
    total. Returns each story's cases or the reason for its refusal. Raises `ModelError` if the model cannot be reached.
    """
    if variants < 1 or jobs < 1:
        raise InputError("variants and jobs must be at least 1.")
    folder = Path(output_dir)
    if isinstance(model, str):
        model = connect(model, api_base=api_base, cache_dir=folder / ".cache", timeout=timeout)
    outcomes = generate_cases(
        read_stories(stories),
        tools if isinstance(tools, str | os.PathLike) else resolve_tools(tools),
        folder,
        model,
        variants=variants,
        jobs=jobs,
        allow_writes=allow_writes,
        overwrite=overwrite,
        tool_timeout=tool_timeout,
        progress=progress,
    )
    usage = model.usage if isinstance(model, Client) else Usage()
    return Generated(
        stories=mask(outcomes),
        requests=usage.calls,
        cached_replies=usage.cached,
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        cost=usage.cost,
    )
