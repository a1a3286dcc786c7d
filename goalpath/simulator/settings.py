"""The settings of an evaluation, which may also stand under `[tool.goalpath]` in a `pyproject.toml`."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, ValidationError

from goalpath.schemas.base import Frozen
from goalpath.schemas.errors import InputError, did_you_mean, faults_of
from goalpath.schemas.files import read_text
from goalpath.simulator.users_code import file_in

Seconds = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]


class AgentSettings(Frozen):
    agent: Any
    """`KIND:ADDRESS`, or the function or runnable itself."""
    agent_name: str | None = None
    tools: str | Path | None = None
    system_prompt: Path | None = None
    allow_writes: bool = False
    api_base: str | None = None
    upstream: str | None = None
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    turn_timeout: Seconds = 300
    folder: Path = Field(default_factory=Path.cwd)
    """Where modules are looked for, and what the paths inside `agent` and `setup` start from."""


class Settings(AgentSettings):
    test_paths: Path
    dataset_version: Count | None = None
    tags: Annotated[tuple[str, ...], BeforeValidator(lambda tags: [tags] if isinstance(tags, str) else tags)] = ()
    runs: Count = 1
    user_model: str | None = None
    user_api_base: str | None = None
    judge: str | None = None
    judge_api_base: str | None = None
    setup: Any = None
    """`FILE:NAME`, `MODULE:NAME`, or the function itself."""
    jobs: Count = 4
    parallel_writes: bool = False
    max_turns: Count = 25
    run_timeout: Seconds = 1800
    cluster: str | None = None


class _Project(Settings):
    """The keys of `[tool.goalpath]`: the long flags of `evaluate`. None is required."""

    agent: str | None = None
    test_paths: Path | None = None  # type: ignore[assignment]
    setup: str | None = None
    output_dir: Path | None = None
    min_pass_rate: Annotated[float, Field(ge=0, le=1)] | None = None


_SYNONYMS = {"tag": "tags", "tools_path": "tools"}


Kind = TypeVar("Kind", bound=AgentSettings)


def checked(kind: type[Kind], given: Mapping[str, Any]) -> Kind:
    """The settings in `given`, where None stands for the default."""
    try:
        return kind.model_validate({key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        raise InputError("\n".join(f"The setting {fault}" for fault in faults_of(error))) from None


def with_absolute_paths(settings: Settings) -> Settings:
    """For a process that has another working folder."""
    paths = {key: getattr(settings, key) for key in ("tools", "system_prompt") if getattr(settings, key)}
    return settings.model_copy(update={key: _anchored(key, path, settings.folder) for key, path in paths.items()})


def project_settings(start: Path) -> dict[str, Any]:
    """What the nearest `pyproject.toml` at or above `start` says, with its paths counted from its own folder."""
    file = next((file for folder in (start, *start.parents) if (file := folder / "pyproject.toml").is_file()), None)
    if file is None or "goalpath" not in (text := read_text(file)):
        return {}
    try:
        table = tomllib.loads(text).get("tool", {}).get("goalpath", {})
        keys = {key: _SYNONYMS.get(name := key.replace("-", "_"), name) for key in table.keys()}  # noqa: SIM118
    except (tomllib.TOMLDecodeError, AttributeError) as error:
        raise InputError(f"{file}: has no readable [tool.goalpath] table ({error}). Correct it.") from None
    known = _Project.model_fields.keys() - {"folder"}
    for key in (key for key, name in keys.items() if name not in known):
        hint = did_you_mean(key, sorted(name.replace("_", "-") for name in known))
        raise InputError(f"{file}: [tool.goalpath] has no setting named {key!r}. Correct or remove it.{hint}")
    try:
        values = _Project.model_validate({keys[key]: table[key] for key in table}).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise InputError("\n".join(f"{file}: [tool.goalpath] {fault}" for fault in faults_of(error))) from None
    return {key: _anchored(key, value, file.parent) for key, value in values.items()}


def _anchored(key: str, value: Any, folder: Path) -> Any:
    if isinstance(value, Path) or (key == "tools" and os.path.exists(folder / value)):  # noqa: PTH110
        return folder / value
    kind = "python:" if key == "agent" else ""
    if key in ("agent", "setup") and value.startswith(kind) and file_in(reference := value.removeprefix(kind)):
        return f"{kind}{folder / reference}"
    return value
