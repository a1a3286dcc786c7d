"""The review app, for reading and correcting ground truth in a browser."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from goalpath.api.auditing import open_store
from goalpath.api.inputs import RunsInput, ToolsInput, resolve_runs, resolve_tools
from goalpath.audit.review_session import DEFAULT_PROBE_SHARE, DEFAULT_SAMPLE
from goalpath.audit.rounds import from_stored_path
from goalpath.files.cases import find_dataset_folder
from goalpath.files.disk import StrPath
from goalpath.files.rules import load_rules_beside
from goalpath.files.runs import list_run_files, runs_folder_beside
from goalpath.review_app.challenges import Challenges
from goalpath.review_app.server import build_app, serve
from goalpath.review_app.workspace import Workspace
from goalpath.schemas.errors import InputError
from goalpath.threads import run_in_background
from goalpath.versions.entries import RoundInputs, resolve_author
from goalpath.versions.ledger import load_history


@contextmanager
def serve_review(
    labels: StrPath,
    runs: RunsInput | None = None,
    *,
    tools: ToolsInput | None = None,
    by: str | None = None,
    probes: float = DEFAULT_PROBE_SHARE,
    sample: int = DEFAULT_SAMPLE,
    port: int = 0,
) -> Iterator[str]:
    """Serve the review app on loopback for the length of a `with` block, which gets its address.

    `labels` is a folder of cases, one case or a reference table. The `runs` folder beside the cases is read too, and
    so are the runs and tools of the audit's last round. `by` is the name that the page offers for each change. The
    other parameters are the flags of `goalpath review`. Raises `InputError` if a path or the port cannot be used.
    """
    store = open_store(labels)
    rounds = load_history(store).rounds
    last = rounds[-1].inputs if rounds else RoundInputs()
    workspace = Workspace(store, last.tools if tools is None else resolve_tools(tools), load_rules_beside(labels))
    if workspace.is_table and runs is not None:
        raise InputError(f"{store.path}: is a table, but --runs is for cases. Leave it out.")
    if not workspace.is_table:
        if isinstance(runs, str | Path):
            list_run_files(Path(runs))  # A wrong path stops the command, as it would not stop the others below.
        beside = runs_folder_beside(find_dataset_folder(store.path).resolve())
        usual = dict.fromkeys([beside, *([from_stored_path(store, last.runs)] if last.runs else [])])
        given = Path(runs).resolve() if isinstance(runs, str | Path) else None
        found = resolve_runs([path for path in usual if path.exists() and path != given], lambda _: None)
        workspace.add_runs(found, report=False)
        workspace.add_runs(resolve_runs(() if runs is None else runs, workspace.run_problems.append), report=True)
    app = build_app(workspace, Challenges(workspace, probes, sample), resolve_author(by))
    with run_in_background(serve(app, port)) as address:
        yield address
