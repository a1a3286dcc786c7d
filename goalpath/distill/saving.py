"""The folder that `record`, `chat`, `import` and `generate` write."""

from pathlib import Path

from goalpath.files.cases import save_case
from goalpath.files.disk import StrPath, safe_name
from goalpath.files.runs import save_run
from goalpath.schemas.case import Case
from goalpath.schemas.run import Run


def case_path(folder: StrPath, name: str) -> Path:
    return Path(folder) / "cases" / f"{safe_name(name)}.json"


def run_path(folder: StrPath, run_id: str) -> Path:
    return Path(folder) / "runs" / f"{safe_name(run_id)}.json"


def save_pair(case: Case, run: Run, folder: StrPath) -> Path:
    """Write a case, and a run that names it. Gives the case's path."""
    path = case_path(folder, case.name)
    save_run(run.model_copy(update={"case": path.stem}), run_path(folder, run.id))
    save_case(case, path)
    return path
