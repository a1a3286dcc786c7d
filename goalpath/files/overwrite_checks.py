"""Checks that a command makes before it starts, so that its output destroys nothing.

Each takes the caller's arguments as they came, and ignores those that are objects and not paths.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from goalpath.files.disk import StrPath, reading
from goalpath.files.own_reports import REPORT_NAMES, is_own_report
from goalpath.files.runs import find_runs_folder
from goalpath.schemas.errors import InputError


def check_report_folder(
    output_dir: StrPath,
    *,
    cases: object = None,
    runs: object = None,
    inputs: Iterable[object] = (),
    overwrite: bool = False,
) -> None:
    """Raise `InputError` if reports would land among the cases or runs, or replace anything but earlier reports."""
    if overwrite:
        return
    folder = Path(output_dir)
    if any(is_same_file(folder, path) for path in list_paths(cases)):
        raise InputError(f"{folder}: is the folder of cases, where reports do not belong. Choose another folder.")
    for path in list_paths(runs):
        if is_read_as_runs(folder, path):
            raise InputError(f"{folder}: reports here would be among the runs in {path}. Choose another folder.")
    for name in REPORT_NAMES:
        check_output_file(folder / name, inputs=(cases, runs, *inputs), replaceable=is_own_report(folder / name))


def check_output_file(
    output: StrPath, *, inputs: Iterable[object] = (), replaceable: bool = False, overwrite: bool = False
) -> None:
    """Raise `InputError` if `output` is one of the inputs, or has content that the caller may not replace."""
    if overwrite:
        return
    target = Path(output)
    remedy = "Choose another place, or pass --overwrite to replace it."
    if any(is_same_file(target, path) for given in inputs for path in list_paths(given)):
        raise InputError(f"{target}: is also an input. {remedy}")
    with reading(target):
        has_content = target.is_file() and target.stat().st_size > 0
    if has_content and not replaceable:
        raise InputError(f"{target}: already exists, and its content would be lost. {remedy}")


def is_read_as_runs(folder: Path, runs: Path) -> bool:
    """Whether a JSON file in `folder`, which need not exist yet, would be read along with the runs at `runs`."""
    with reading(runs):
        if not runs.is_dir():
            return False
        root = find_runs_folder(runs)
    real = Path(os.path.realpath(folder))
    for ancestor in (real, *real.parents):
        if is_same_file(ancestor, root):
            return True
        if ancestor.name.startswith("."):
            break
    return False


def is_same_file(first: Path, second: Path) -> bool:
    """True through links, relative paths and file systems that ignore letter case. False if either is missing."""
    try:
        return Path(os.path.realpath(first)).samefile(second)
    except (OSError, ValueError):
        return False


def list_paths(given: object) -> list[Path]:
    """The paths in an argument that takes a path, an object, or a collection of those."""
    items = given if isinstance(given, list | tuple | set) else [given]
    return [Path(item) for item in items if isinstance(item, str | os.PathLike)]
