"""Ground truth for tool-using agents.

The names exported here are the public API; everything in the sub-packages may change. Each is imported on first use,
so `import goalpath` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "Case": "schemas.case",
    "Comparison": "schemas.comparison",
    "Grades": "grader.grades",
    "InputError": "schemas.errors",
    "Results": "schemas.verdict",
    "Run": "schemas.run",
    "Tool": "schemas.tool",
    "Verdict": "schemas.verdict",
    "assert_passes": "simulator.assertion",
    "audit_challenge": "audit.challenges",
    "audit_export": "audit.export",
    "audit_log": "audit.log",
    "audit_propose": "audit.from_person",
    "audit_restore": "audit.restore",
    "audit_review": "audit.review",
    "audit_rule": "audit.rulings",
    "chat": "simulator.chat",
    "check": "evaluator.checking",
    "compare": "evaluator.comparison",
    "evaluate": "api.evaluating",
    "generate": "api.generating",
    "grade": "grader.grading",
    "import_runs": "distill.importing",
    "load_case": "files.cases",
    "load_runs": "files.runs",
    "load_tools": "tools.sources",
    "record": "recorder.recording",
    "save_case": "files.cases",
    "save_run": "files.runs",
    "score": "api.scoring",
    "score_run": "evaluator.scoring",
    "to_mermaid": "report.mermaid",
}

__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from goalpath.api.evaluating import evaluate as evaluate
    from goalpath.api.generating import generate as generate
    from goalpath.api.importing import import_runs as import_runs
    from goalpath.api.scoring import check as check
    from goalpath.api.scoring import compare as compare
    from goalpath.api.scoring import score as score
    from goalpath.audit.challenges import audit_challenge as audit_challenge
    from goalpath.audit.export import audit_export as audit_export
    from goalpath.audit.from_person import audit_propose as audit_propose
    from goalpath.audit.log import audit_log as audit_log
    from goalpath.audit.restore import audit_restore as audit_restore
    from goalpath.audit.review import audit_review as audit_review
    from goalpath.audit.rulings import audit_rule as audit_rule
    from goalpath.evaluator.run_scorer import score_run as score_run
    from goalpath.files.cases import load_case as load_case
    from goalpath.files.cases import save_case as save_case
    from goalpath.files.runs import load_runs as load_runs
    from goalpath.files.runs import save_run as save_run
    from goalpath.grader.grades import Grades as Grades
    from goalpath.grader.grading import grade as grade
    from goalpath.recorder.recording import record as record
    from goalpath.report.mermaid import to_mermaid as to_mermaid
    from goalpath.schemas.case import Case as Case
    from goalpath.schemas.comparison import Comparison as Comparison
    from goalpath.schemas.errors import InputError as InputError
    from goalpath.schemas.run import Run as Run
    from goalpath.schemas.tool import Tool as Tool
    from goalpath.schemas.verdict import Results as Results
    from goalpath.schemas.verdict import Verdict as Verdict
    from goalpath.simulator.assertion import assert_passes as assert_passes
    from goalpath.simulator.chat import chat as chat
    from goalpath.tools.sources import load_tools as load_tools
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'goalpath' has no attribute {name!r}")
        return getattr(import_module(f"goalpath.{_HOMES[name]}"), name)
