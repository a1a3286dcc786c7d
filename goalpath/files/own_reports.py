"""Telling the report files that goalpath wrote from other files of the same names."""

import re
from pathlib import Path

_HEAD_BYTES = 4096
_SIGNATURES = {
    "results.json": re.compile(rb'\A\s*\{\s*"format_version":\s*\d+,\s*"summary":'),
    "junit.xml": re.compile(rb'<testsuites name="goalpath"'),
    "report.html": re.compile(rb"goalpath</title>"),
}
_METRICS = "summary_metrics.csv"

REPORT_NAMES = (*_SIGNATURES, _METRICS)


def is_own_report(path: Path) -> bool:
    """Whether `path` is a report that goalpath wrote, going by its name and how it starts."""
    if path.name == _METRICS:
        # Orchestrate writes a file with the same name and columns, so this one is known by the reports beside it.
        has_siblings = any(is_own_report(path.with_name(name)) for name in _SIGNATURES)
        return has_siblings and _read_head(path).startswith((b"dataset_name,run_idx,", b"row,key,verdict,score,"))
    return path.name in _SIGNATURES and bool(_SIGNATURES[path.name].search(_read_head(path)))


def _read_head(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(_HEAD_BYTES)
    except OSError:
        return b""
