"""The settings of an evaluation or chat, and the `[tool.goalpath]` table of a `pyproject.toml` that can supply them."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError

from goalpath.files.disk import read_text
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.errors import InputError, describe_faults, did_you_mean
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.simulator.user_code import parse_file_reference

DEFAULT_JOBS = 4
DEFAULT_MAX_TURNS = 25
DEFAULT_TURN_TIMEOUT = 300
DEFAULT_RUN_TIMEOUT = 1800

_Seconds = Annotated[float, Field(gt=0)]
_Count = Annotated[int, Field(ge=1)]
_Names = Annotated[tuple[str, ...], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]
_KEY_ALIASES = {"tag": "tags", "live_tool": "live_tools", "tools_path": "tools"}


class AgentConfig(NoExtraKeysModel):
    """How to reach the agent. The fields are the parameters of the same name in `goalpath.evaluate`."""

    agent: Any
    """`KIND:ADDRESS`, or the function or runnable itself."""
    agent_name: str | None = None
    tools: str | Path | list[Tool] | None = None
    """Where the tools come from. Definitions cannot be run, so they are kept only for a replay."""
    system_prompt: Path | None = None
    allow_writes: bool = False
    api_base: str | None = None
    upstream: str | None = None
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    turn_timeout: _Seconds = DEFAULT_TURN_TIMEOUT
    working_dir: Path = Field(default_factory=Path.cwd)
    """Where modules are looked for, and the base of relative paths in `agent` and `setup`."""

    @classmethod
    def from_arguments(cls, **arguments: object) -> Self:
        """Validate the arguments, of which None means the default. Raises `InputError`."""
        try:
            return cls.model_validate({name: value for name, value in arguments.items() if value is not None})
        except ValidationError as error:
            raise InputError("\n".join(f"The setting {fault}" for fault in describe_faults(error))) from None

    def with_absolute_paths(self) -> Self:
        """A copy for a process that has another working folder."""
        paths = {key: path for key in ("tools", "system_prompt", "replay") if (path := getattr(self, key, None))}
        return self.model_copy(update={key: _make_absolute(key, path, self.working_dir) for key, path in paths.items()})


class EvaluationConfig(AgentConfig):
    """The agent, and which trials are played against it in what way."""

    dataset_version: _Count | None = None
    tags: _Names = ()
    runs: _Count = 1
    user_model: Any = None
    """A litellm name, or a `Model`."""
    user_api_base: str | None = None
    setup: Any = None
    """`FILE:NAME`, `MODULE:NAME`, or the function itself."""
    jobs: _Count = DEFAULT_JOBS
    parallel_writes: bool = False
    max_turns: _Count = DEFAULT_MAX_TURNS
    run_timeout: _Seconds = DEFAULT_RUN_TIMEOUT
    cluster: str | None = None
    min_pass_rate: Annotated[float, Field(ge=0, le=1)] | None = None
    replay: Path | tuple[Run, ...] | None = None
    live_tools: _Names = ()
    cassette: Path | None = None
    offline: bool = False
    max_cost: Annotated[float, Field(gt=0)] | None = None


class _ProjectTable(EvaluationConfig):
    """The keys of `[tool.goalpath]`, which are the long flags of `evaluate`. None is required."""

    agent: str | None = None
    tools: str | None = None
    replay: Path | None = None
    user_model: str | None = None
    setup: str | None = None
    test_paths: Path | None = None
    output_dir: Path | None = None
    judge: str | None = None
    judge_api_base: str | None = None


def read_project_settings(start: Path) -> dict[str, Any]:
    """Read the nearest `pyproject.toml` at or above `start`. Its paths are relative to its own folder."""
    file = next((file for folder in (start, *start.parents) if (file := folder / "pyproject.toml").is_file()), None)
    if file is None or "goalpath" not in (text := read_text(file)):
        return {}
    try:
        table = tomllib.loads(text).get("tool", {}).get("goalpath", {})
        values = {_find_field(key, file): value for key, value in table.items()}
    except (tomllib.TOMLDecodeError, AttributeError) as error:
        raise InputError(f"{file}: cannot read the [tool.goalpath] table ({error}). Correct it.") from None
    try:
        settings = _ProjectTable.model_validate(values).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise InputError("\n".join(f"{file}: [tool.goalpath] {fault}" for fault in describe_faults(error))) from None
    return {key: _make_absolute(key, value, file.parent) for key, value in settings.items()}


def _find_field(key: str, file: Path) -> str:
    known = _ProjectTable.model_fields.keys() - {"working_dir"}
    name = key.replace("-", "_")
    name = _KEY_ALIASES.get(name, name)
    if name not in known:
        hint = did_you_mean(key, sorted(field.replace("_", "-") for field in known))
        raise InputError(f"{file}: [tool.goalpath] has no setting named {key!r}. Correct or remove it.{hint}")
    return name


def _make_absolute(key: str, value: Any, folder: Path) -> Any:
    """Resolve the setting against `folder` if it names a file. Modules, servers and other values are unchanged."""
    # Unlike `Path.exists`, this accepts a command line that is too long to be a file name.
    if isinstance(value, Path) or (key == "tools" and isinstance(value, str) and os.path.exists(folder / value)):  # noqa: PTH110
        return folder / value
    prefix = "python:" if key == "agent" else ""
    if key in ("agent", "setup") and value.startswith(prefix):
        reference = value.removeprefix(prefix)
        if parse_file_reference(reference):
            return f"{prefix}{folder / reference}"
    return value
