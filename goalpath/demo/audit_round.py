"""One round of audit for the demo: a wrong label, the challenge that the runs raise, and the ruling."""

from pathlib import Path

from goalpath.audit.case_edits import with_arguments
from goalpath.audit.challenges import audit_challenge
from goalpath.audit.planting import other_value
from goalpath.audit.rulings import audit_rule
from goalpath.files.cases import dump_case
from goalpath.files.disk import write_json
from goalpath.report.audit_report import print_challenge, print_ruled
from goalpath.schemas.case import Case
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.verdict import Difference


def audit_a_round(folder: Path, case: Case) -> None:
    goal = next(g for g in case.named_goals if isinstance(g, ToolGoal) and g.tool_name == "notify_manager")
    slip = Difference(path="manager_id", actual=other_value((goal.args or {})["manager_id"]))
    cases = folder / "audited"
    write_json(cases / f"{case.name}.json", with_arguments(dump_case(case), goal.name, [slip]))
    challenge = audit_challenge(cases, folder / "trials").challenges[0]
    print_challenge(challenge)
    print_ruled(audit_rule(cases, challenge.id, accept=True, by="demo", reason="The look-up gives this id."))
