"""Clear the reports of an earlier command, so that they cannot be taken for those of one that died."""

import re
from collections.abc import Iterable
from pathlib import Path

from goalpath.schemas.errors import InputError
from goalpath.schemas.files import reading, write_text

_HEAD_BYTES = 2048
_SIGNATURES = {
    "junit.xml": rb'<\?xml [^>]*>\s*<testsuites name="goalpath"',
    "results.json": rb'\{\s*("format_version": \d+,\s*"(summary|runs)"|"runs":\[\n\{"id":)',
    "report.html": rb"(?s)<!doctype html>.* goalpath</title>",
    "summary_metrics.csv": rb"dataset_name,run_idx,total_steps,llm_steps,total_tool_calls,expected_tool_calls,",
}
_UNFINISHED_JUNIT = """\
<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="goalpath" tests="1" failures="0" errors="1">
  <testsuite name="goalpath" tests="1" failures="0" errors="1" skipped="0">
    <testcase classname="goalpath" name="finished">
      <error type="unfinished" message="goalpath did not finish. Its output says why."/>
    </testcase>
  </testsuite>
</testsuites>
"""


def clear_reports(folder: Path, *, inputs: Iterable[Path] = (), overwrite: bool = False) -> None:
    """Delete goalpath's earlier reports in `folder`. An earlier `junit.xml` becomes one that says "did not finish".

    Call it before any work that can fail. Reports are recognised by their content, and no other file is touched.
    Raises `InputError` if a new report would replace one of `inputs` or, without `overwrite`, someone else's file.
    """
    heads = {folder / name: head for name in _SIGNATURES if (head := _read_head(folder / name))}
    existing_inputs = [source for source in inputs if source.exists()]
    used = [path for path in heads if any(path.samefile(source) for source in existing_inputs)]
    own = [path for path, head in heads.items() if re.match(_SIGNATURES[path.name], head)]
    if own == [folder / "summary_metrics.csv"]:
        own = []  # Orchestrate writes a file of this name with these columns.
    for path in own:
        if path not in used:
            _clear(path)
    if used:
        raise InputError(f"{used[0]}: is an input, and a report would replace it. Choose another output folder.")
    if not overwrite and (foreign := [path for path in heads if path not in own]):
        raise InputError(
            f"{foreign[0]}: was not written by goalpath, and a report would replace it. "
            "Choose another output folder, or pass --overwrite."
        )


def _read_head(path: Path) -> bytes:
    with reading(path):
        if not path.is_file():
            return b""
        with path.open("rb") as stream:
            return stream.read(_HEAD_BYTES)


def _clear(path: Path) -> None:
    if path.name == "junit.xml":
        write_text(path, _UNFINISHED_JUNIT)
        return
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be replaced ({error.strerror}). Choose another output folder.") from None
