"""Reading and writing cases and datasets."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from goalpath.files.disk import StrPath, read_json, reading, write_json
from goalpath.files.own_reports import is_own_report
from goalpath.schemas.base import CASE_FORMAT_VERSION
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError, describe_faults
from goalpath.text.json_text import MAX_NESTING, digest

_CASE_KEYS = frozenset({"goals", "goal_details", "story", "starting_sentence", "goalpath"})
_AGENT_KEYS = frozenset(
    {"spec_version", "kind", "name", "description", "instructions", "llm", "model", "style", "tools", "collaborators"}
)

_DEEPEST_SEARCH = 3
_FILES_SAMPLED = 10
_LARGEST_SAMPLE = 2**20

_FORMAT_1_KEYS = frozenset(
    """format_version effects allowed forbidden failures origin optional note matchers extra_args defaults
    result_contains expect_failure bound_keywords""".split()
)
"""A case with only these keys under `goalpath` is written as format 1, so that its file and its hash stay the same."""


@dataclass(frozen=True)
class Dataset:
    cases: dict[str, Case]
    """By name."""
    unreadable: dict[str, str]
    """By name, why each of the other files did not load."""


def parse_case(data: object, name: str, where: str) -> Case:
    """The case in a JSON value. The error has one line per fault, each starting with `where`."""
    if not isinstance(data, dict):
        raise InputError(
            f"{where}: is not a case, which is an object with goals, goal_details and story. Move it away."
        )
    # A case that is made in memory must not be deeper than one that can be loaded.
    if _is_deeper_than(MAX_NESTING, data):
        raise InputError(f"{where}: the case is nested more than {MAX_NESTING} levels deep. Flatten its arguments.")
    try:
        return Case.model_validate(data).named(name)
    except ValidationError as error:
        raise InputError("\n".join(f"{where}: {fault}" for fault in describe_faults(error))) from None


def _is_deeper_than(levels: int, value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return any(levels == 0 or _is_deeper_than(levels - 1, item) for item in items)
    return False


def load_case(path: StrPath) -> Case:
    """The case in a file, named by the file's stem."""
    file = Path(path)
    return parse_case(read_json(file), file.stem, str(file))


def find_dataset_folder(cases: Path) -> Path:
    """A folder of cases itself, or the folder that a single case file is in."""
    return cases if cases.is_dir() else cases.parent


def list_case_files(path: StrPath) -> list[Path]:
    """The file at `path`, or that folder's `*.json` files other than agent definitions and reports."""
    place = Path(path)
    with reading(place):
        place.stat()
        if not place.is_dir():
            return [place]
        files = [file for file in sorted(place.iterdir()) if file.suffix.lower() == ".json" and file.is_file()]
    files = [file for file in files if not file.name.startswith(".") and not _is_other_file(file)]
    if not files:
        hint = f"Did you mean {place / 'cases'}?" if (place / "cases").is_dir() else "Name a folder of *.json cases."
        raise InputError(f"{place}: contains no cases. {hint}")
    return files


def _is_other_file(file: Path) -> bool:
    """Whether a JSON file in a dataset is an agent's definition or a report.

    Anything that may be a case counts as one, so that a broken case is reported and not skipped.
    """
    try:
        data = read_json(file)
    except InputError:
        return False
    if not isinstance(data, dict) or not _CASE_KEYS.isdisjoint(data):
        return False
    if file.stem.lower().endswith("agent"):
        is_agent = not _AGENT_KEYS.isdisjoint(data)
    else:
        is_agent = "name" in data and not {"spec_version", "instructions", "llm", "collaborators"}.isdisjoint(data)
    return is_agent or is_own_report(file)


def find_nested_cases(path: StrPath) -> dict[str, str]:
    """By sub-folder with cases, a message that says so. A dataset is flat, so they would never be tested.

    Folders whose names start with `.` or `_` are left alone. Only a folder's first files are read, since it may be one
    of many runs.
    """
    nested = {}
    for parent, folders, names in os.walk(path):
        folder = Path(parent)
        depth = len(folder.relative_to(path).parts)
        folders[:] = sorted(name for name in folders if depth < _DEEPEST_SEARCH and not name.startswith((".", "_")))
        files = [folder / name for name in sorted(names) if name.lower().endswith(".json")] if depth else []
        if any(map(_is_small_case_file, files[:_FILES_SAMPLED])):
            nested[f"{folder.relative_to(path).as_posix()}/"] = (
                f"{folder}: has cases, and sub-folders are not read. Move them up and tell them apart by tags, or "
                f"rename the folder to _{folder.name} to leave them out."
            )
    return nested


def _is_small_case_file(file: Path) -> bool:
    with suppress(OSError, InputError):
        if file.is_file() and file.stat().st_size < _LARGEST_SAMPLE:
            return looks_like_case(read_json(file))
    return False


def looks_like_case(data: object) -> bool:
    """Whether a JSON value is meant as a case, valid or not. `goals` alone is not enough: a verdict has them too."""
    return isinstance(data, dict) and ("goal_details" in data or {"goals", "story"} <= data.keys())


def load_dataset(path: StrPath) -> Dataset:
    """The cases in a file or folder. One bad file does not hide the others."""
    dataset = Dataset({}, find_nested_cases(path))
    for file in list_case_files(path):
        try:
            dataset.cases[file.stem] = load_case(file)
        except InputError as error:
            dataset.unreadable[file.stem] = str(error)
    return dataset


def dump_case(case: Case) -> dict[str, Any]:
    """The JSON value of a case's file: what it was given and no more, in a stable order."""
    data = case.model_dump(mode="json", exclude_unset=True)
    data["goal_details"] = [
        {key: goal[key] for key in ("type", "name") if key in goal} | goal for goal in data["goal_details"]
    ]
    settings = [data.get("goalpath", {}), *(goal.get("goalpath", {}) for goal in data["goal_details"])]
    settings += [
        pattern.get("goalpath", {}) for key in ("allowed", "forbidden") for pattern in settings[0].get(key, ())
    ]
    if not all(map(_FORMAT_1_KEYS.issuperset, settings)):
        data["goalpath"] = {"format_version": None} | data.pop("goalpath", {}) | {"format_version": CASE_FORMAT_VERSION}
    elif "goalpath" in data:
        data["goalpath"] = {"format_version": 1} | data.pop("goalpath")
    return data


def save_case(case: Case, path: StrPath) -> None:
    """Write a case atomically, with the keys of other tools that it was loaded with."""
    write_json(Path(path), dump_case(case))


def case_hash(case: Case) -> str:
    """Changes with a case's content, and not with its file's spacing, key order or encoding."""
    return digest(dump_case(case))
