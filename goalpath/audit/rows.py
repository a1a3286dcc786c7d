"""One row of a table with the outputs that answer it, and the challenger of rows that needs no model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from goalpath.audit.proposal import Harvest, Proposal
from goalpath.audit.store import located
from goalpath.audit.table_store import TableStore, as_cell, output_name
from goalpath.grader.mapping import as_text
from goalpath.grader.matching import exact_match, fuzzy_match
from goalpath.grader.outputs import read_outputs
from goalpath.grader.reference import plain
from goalpath.grader.settings import Settings
from goalpath.grader.templates import template_named
from goalpath.schemas.verdict import Outcome
from goalpath.text.values import shown
from goalpath.versions.entries import Challenge, Evidence, Flip, Label, RoundInputs


@dataclass(frozen=True)
class Row:
    name: str
    label: Label
    outputs: Mapping[str, Any]
    """By name. None is empty."""
    store: TableStore
    inputs: RoundInputs

    def verdict(self, expected: Any, output: Any) -> Outcome:
        return (exact_match if self.inputs.template == "exact_match" else fuzzy_match)(expected, output).verdict

    def argue(self, harvest: Harvest, answer: Any, rationale: str, evidence: Sequence[Evidence], **fields: Any) -> None:
        """Take in a challenger's view that `answer` is the correct one, whether or not the row says so too."""
        expected = self.label["expected"]
        runs = tuple(name for name, output in self.outputs.items() if self.verdict(answer, output) == "pass")
        challenge = Challenge(
            case=self.name, runs=runs, rationale=rationale, evidence=tuple(evidence), before=self.label, **fields
        )
        if plain(answer) == plain(expected):
            harvest.upheld.append(challenge)
            return
        after = self.label | {"expected": as_cell(answer)}
        # A judge is shown the explanation, so the old one must not outlive the answer that it explains.
        if after.get("explanation"):
            after["explanation"] = rationale
        verdicts = ((name, self.verdict(expected, o), self.verdict(answer, o)) for name, o in self.outputs.items())
        flips = tuple(Flip(run=name, before=old, after=new) for name, old, new in verdicts if old != new)
        update = {"after": after, "change": tuple(self.store.describe_change(self.label, after)), "flips": flips}
        harvest.proposals.append(Proposal.on_its_evidence(challenge.model_copy(update=update)))


def rows_of(store: TableStore, labels: Mapping[str, Label], inputs: RoundInputs, harvest: Harvest) -> list[Row]:
    reference = store.holding(labels, store.reference)
    names = {row.number: name for name, row in store.rows.items()}
    outputs: dict[str, dict[str, Any]] = defaultdict(dict)
    if inputs.runs is not None:
        settings = Settings(output_mapping=inputs.output_mapping)
        table, joined = read_outputs(located(store, inputs.runs), template_named(inputs.template), reference, settings)
        strays = [f"{table.path}, row {pair.number}: {pair.fault}" for pair in joined.pairs if pair.fault]
        harvest.set_aside(strays, others=len(strays) < len(joined.pairs))
        for pair in joined.pairs:
            for own in pair.own if pair.values["output"] != "" and not pair.fault else ():
                outputs[names.get(own.number, own.key)][output_name(pair.number)] = pair.values["output"]
    return [Row(name, label, outputs[name], store, inputs) for name, label in labels.items()]


def argue_from_outputs(row: Row, harvest: Harvest) -> None:
    """For the answer that most of a row's outputs give, if they are at least two."""
    groups: dict[str, list[str]] = defaultdict(list)
    for name, output in row.outputs.items():
        groups[plain(output).rstrip(".!")].append(name)
    names = max(groups.values(), key=len, default=[])
    passing = sum(row.verdict(row.label["expected"], output) == "pass" for output in row.outputs.values())
    if len(names) < 2:
        return
    answer = row.outputs[names[0]]
    agrees = row.verdict(row.label["expected"], answer) == "pass"
    if agrees or len(names) > passing:
        rationale = f"{len(names)} of {len(row.outputs)} outputs agree on {shown(answer)}."
        evidence = [Evidence(source=name, text=as_text(answer)) for name in names]
        answer = row.label["expected"] if agrees else answer
        row.argue(harvest, answer, rationale, evidence, strength=len(names) - passing / 2, challenger="outputs")
