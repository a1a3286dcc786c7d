"""Generating cases from user stories."""

import os
from collections.abc import Callable
from pathlib import Path

from goalpath.api.inputs import ModelInput, ToolsInput, resolve_tools
from goalpath.distill.writer import DatasetWriter
from goalpath.files.disk import StrPath
from goalpath.files.policy import read_policy
from goalpath.files.stories import read_stories
from goalpath.generator.job import Generated, Job
from goalpath.llm.client import Client, connect
from goalpath.llm.meter import Meter
from goalpath.masking.masker import mask
from goalpath.schemas.errors import InputError
from goalpath.schemas.usage import Usage


def generate(
    stories: StrPath,
    tools: ToolsInput,
    output_dir: StrPath,
    *,
    model: ModelInput,
    api_base: str | None = None,
    policy: StrPath | None = None,
    variants: int = 2,
    jobs: int = 4,
    allow_writes: bool = False,
    overwrite: bool = False,
    max_cost: float | None = None,
    timeout: float = 300,
    tool_timeout: float = 30,
    progress: Callable[[int, int], None] | None = None,
) -> Generated:
    """Write `variants` verified cases for each story to `output_dir/cases`, and their runs to `output_dir/runs`.

    This runs the tools, unless they are given as `Tool` definitions. `policy` is a file with the agent's instructions.
    No request is started once `max_cost` US dollars are spent. `progress` gets the stories done and their total.
    Returns each story's cases or the reason for its refusal. Raises `ModelError` if the model cannot be reached.
    """
    if variants < 1 or jobs < 1:
        raise InputError("variants and jobs must be at least 1.")
    if max_cost is not None and not max_cost > 0:
        raise InputError("max_cost must be above 0.")
    rows, folder = read_stories(stories), Path(output_dir)
    if isinstance(model, str):
        model = connect(model, api_base=api_base, cache_dir=folder / ".cache", timeout=timeout, meter=Meter(max_cost))
    elif max_cost is not None:
        raise InputError("max_cost needs a model that is given by name, since the price of another is not known.")
    job = Job(
        tools if isinstance(tools, str | os.PathLike) else resolve_tools(tools),
        DatasetWriter(folder),
        model,
        policy="" if policy is None else read_policy(policy),
        variants=variants,
        allow_writes=allow_writes,
        overwrite=overwrite,
        tool_timeout=tool_timeout,
    )
    outcomes = job.run(rows, jobs, progress or (lambda done, total: None))
    usage = model.usage if isinstance(model, Client) else Usage(cost=None)
    return Generated(
        stories=mask(outcomes),
        requests=usage.requests,
        cached_replies=usage.cached_replies,
        prompt_tokens=usage.input_tokens,
        completion_tokens=usage.output_tokens,
        cost=usage.cost,
    )
