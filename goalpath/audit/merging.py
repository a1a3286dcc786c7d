"""One goal for runs that make the same extra write but for a single argument."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from goalpath.audit.case_edits import goal_in, with_free_arguments
from goalpath.audit.hearing import Hearing
from goalpath.audit.repairs import Repair
from goalpath.audit.witnesses import witness_of
from goalpath.schemas.matcher import Matcher
from goalpath.versions.diffs import describe_case_change
from goalpath.versions.entries import Label, digest


def merged_writes(hearing: Hearing, repairs: Sequence[Repair]) -> Iterator[Repair]:
    """A repair for each such run, which takes any of their values, unless one of these is better borne out."""
    alike: dict[tuple[str, ...], list[Repair]] = defaultdict(list)
    for repair in repairs:
        if [step.kind for step in repair.steps] == ["add"]:
            goal = goal_in(repair.label, _added(hearing, repair))
            compared = [key for key in goal["args"] if key not in goal.get("arg_matching", ())]
            for key in compared if len(compared) > 1 else ():
                rest = describe_case_change(hearing.label, _with_rule(hearing, repair, key, None))
                alike[key, *rest].append(repair)
    for (key, *_), group in alike.items():
        values = [goal_in(repair.label, _added(hearing, repair))["args"][key] for repair in group]
        if not 1 < len(group) == len(set(map(digest, values))):
            continue
        places = ((repair.run, repair.steps[0].finding.message or 0) for repair in group)
        if len({witness_of(v, hearing.case, *place).weight for v, place in zip(values, places, strict=True)}) == 1:
            label = _with_rule(hearing, group[0], key, Matcher(one_of=tuple(values)))
            yield from (Repair(repair.run, (repair.steps[0]._replace(label=label, loosens=True),)) for repair in group)


def _added(hearing: Hearing, repair: Repair) -> str:
    return str(next(name for name in repair.label["goals"] if name not in hearing.label["goals"]))


def _with_rule(hearing: Hearing, repair: Repair, key: str, matcher: Matcher | None) -> Label:
    return with_free_arguments(repair.label, _added(hearing, repair), {(key,): matcher})
