"""The arguments of a call that another correct run need not repeat."""

from typing import Any

from goalpath.audit.hearing import Hearing
from goalpath.audit.witnesses import witness_of
from goalpath.distill.kinds import is_filler, is_one_off, is_prose, is_query
from goalpath.schemas.matcher import FromResult, Matcher
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Verdict
from goalpath.text.values import Path, dotted, leaves, same
from goalpath.trajectory import Call


def free_values(hearing: Hearing, run: Run, verdict: Verdict, call: Call) -> dict[Path, Matcher | None]:
    """A binding for each value that an earlier write made up, and None for prose and ids that the agent did."""
    met = {(goal.message, goal.call): goal.name for goal in verdict.goals}
    earlier = [other for other in hearing.successful_calls(run) if other.message < call.message]
    writes = {met[w.message, w.position]: w for w in earlier if (w.message, w.position) in met and hearing.writes(w)}
    rules: dict[Path, Matcher | None] = {}
    for path, value in leaves(call.arguments or {}):
        if binding := _binding(value, writes, hearing, run):
            rules[path] = binding
        elif _is_composed(call, path, value) and not witness_of(value, hearing.case, run, call.message).weight:
            rules[path] = None
    return rules


def _binding(value: Any, writes: dict[str, Call], hearing: Hearing, run: Run) -> Matcher | None:
    if is_filler(value):
        return None
    for goal, write in writes.items():
        place = next((path for path, leaf in leaves(write.value) if same(leaf, value)), None)
        echoed = any(same(leaf, value) for _, leaf in leaves(write.arguments))
        if place is not None and not echoed and not witness_of(value, hearing.case, run, write.message).weight:
            return Matcher(from_result=FromResult(goal=goal, path=dotted(place)))
    return None


def _is_composed(call: Call, path: Path, value: Any) -> bool:
    return is_prose(path, value) or is_query(call.tool, path, value) or is_one_off(path, value)
