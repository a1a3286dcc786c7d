"""The public functions take paths and names, or the objects that those load to. This module resolves both."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from goalpath.files.cases import Dataset
from goalpath.files.disk import StrPath
from goalpath.files.runs import read_runs
from goalpath.llm.model import Model
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.tools.sources import load_tools
from goalpath.versions.datasets import VersionedDataset, open_dataset

CasesInput = StrPath | Case | Iterable[Case]
RunsInput = StrPath | Run | Iterable[StrPath | Run]
ToolsInput = StrPath | Iterable[Tool]
ModelInput = str | Model

_Item = TypeVar("_Item")


def resolve_cases(cases: CasesInput, version: int | None = None) -> VersionedDataset:
    """The dataset, and its version if it is a folder that has been audited."""
    if isinstance(cases, str | os.PathLike):
        return open_dataset(cases, version)
    if version is not None:
        raise InputError("dataset_version applies to a folder of cases. Pass the folder, or leave the version out.")
    listed = _list_of(Case, cases, "cases")
    for name, count in Counter(case.name for case in listed).items():
        if count > 1:
            raise InputError(f"cases: {count} cases are named {name!r}. Give each its own name with case.named(NAME).")
    return VersionedDataset(Dataset({case.name: case for case in listed}, {}), None)


def resolve_runs(runs: RunsInput, on_problem: Callable[[str], None]) -> Iterator[tuple[Run, Path | None]]:
    """Each run with the file that it was read from. What cannot be read is reported, and the rest is still read."""
    for source in [runs] if isinstance(runs, str | os.PathLike | Run) else runs:
        if isinstance(source, Run):
            yield source, None
        elif isinstance(source, str | os.PathLike):
            yield from ((run, record.path) for run, record in read_runs(source, on_problem))
        else:
            raise InputError(f"runs: expected a path or a goalpath.Run, got {type(source).__name__}.")


def resolve_tools(tools: ToolsInput | None) -> list[Tool]:
    if isinstance(tools, str | os.PathLike):
        return load_tools(tools)
    return _list_of(Tool, () if tools is None else tools, "tools")


def resolve_model(model: ModelInput, api_base: str | None = None) -> Model:
    """A name is a litellm model, served at `api_base` if that is given. Anything else is the caller's own `Model`."""
    if not isinstance(model, str):
        return model
    from goalpath.llm.client import connect

    return connect(model, api_base=api_base)


def require_path(given: object, parameter: str, alternative: type) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(
            f"{parameter}: expected a path or goalpath.{alternative.__name__}, got {type(given).__name__}."
        )
    return Path(given)


def _list_of(kind: type[_Item], given: _Item | Iterable[_Item], parameter: str) -> list[_Item]:
    items = [given] if isinstance(given, kind) or not isinstance(given, Iterable) else list(given)
    for item in items:
        if not isinstance(item, kind):
            raise InputError(f"{parameter}: expected a path or goalpath.{kind.__name__}, got {type(item).__name__}.")
    return [item for item in items if isinstance(item, kind)]
