"""The items of an audit for the page, and the transcript or document that each quotation comes from.

An item is shown from its own labels and never from the files, since a probe's label differs from the stored one.
"""

from dataclasses import replace
from pathlib import Path

from goalpath.audit.review_session import ReviewItem, ReviewSession, prepare_review, summarize_review
from goalpath.audit.rounds import from_stored_path
from goalpath.files.documents import read_document
from goalpath.files.reference import as_text
from goalpath.masking.masker import Masker, mask, mask_case
from goalpath.report.case_summary import list_demands
from goalpath.review_app.views import View, show_run
from goalpath.review_app.workspace import OpenCase, Workspace
from goalpath.schemas.errors import InputError
from goalpath.versions.entries import Evidence, Label, RoundInputs
from goalpath.versions.ledger import load_history


class Challenges:
    def __init__(self, workspace: Workspace, probes: float, sample: int) -> None:
        self._workspace, self._probes, self._sample = workspace, probes, sample
        self.session = ReviewSession(workspace.store)
        self._inputs = RoundInputs()
        self._items: dict[str, ReviewItem] = {}

    def show_next(self) -> View:
        """The first open item. When none is left, the round's scores and each auditor's accuracy on the probes."""
        store = self._workspace.store
        if not (rounds := load_history(store).rounds):
            return {"audited": False, "open": 0}
        if rounds[-1].inputs != self._inputs:
            self._inputs, self.session = rounds[-1].inputs, ReviewSession(store)
        notes = prepare_review(store, self._probes, self._sample)
        items = self.session.list_items()
        self._items |= {item.id: item for item in items}
        if not items:
            return {"audited": True, "open": 0, **summarize_review(store, notes).model_dump(exclude={"items"})}
        return {"audited": True, "open": len(items), "notes": notes, "item": self._show_item(items[0])}

    def find(self, challenge_id: str) -> ReviewItem:
        if challenge_id not in self._items:
            raise InputError(f"Challenge {challenge_id} is not open. Reload the page.")
        return self._items[challenge_id]

    def _show_item(self, item: ReviewItem) -> View:
        shown = mask(item)
        groups = ["agreement" if one.agreement else "label" if one.against else "change" for one in item.evidence]
        groups += ["basis"] * len(item.basis)
        evidence = [
            {"source": one.source, "text": one.text, "group": group, "opens": self._can_open(item, one)}
            for one, group in zip((*shown.evidence, *shown.basis), groups, strict=True)
        ]
        return shown.model_dump(exclude={"before", "after", "basis"}) | {
            "evidence": evidence,
            "disputed": item.after is not None,
            "standing": self.show_label(item.case, item.before),
            "runs": [] if self._workspace.is_table else list(self._open_case(item).runs),
            "policy": self.session.context(item).policy,
        }

    def show_label(self, name: str, label: Label) -> View:
        if self._workspace.is_table:
            return {"cells": {variable: as_text(cell) for variable, cell in Masker().learn(label).mask(label).items()}}
        case = mask_case(self._workspace.open(name, label).case)
        return {"story": case.story, "demands": list_demands(case)}

    def show_source(self, item: ReviewItem, number: int) -> View:
        """`number` counts through the item's evidence, and on through its basis."""
        evidence = dict(enumerate((*item.evidence, *item.basis))).get(number)
        if evidence is None or not self._can_open(item, evidence):
            raise InputError("The source of that quotation is gone. Run `goalpath audit challenge` again.")
        if found := self.session.context(item).locate(evidence):
            return self.show_transcript(item, found[0].id) | {"message": found[1]}
        file = self._find_document(evidence)
        return {"text": mask(read_document(file)) if file else self._list_texts(item)[evidence.source]}

    def show_transcript(self, item: ReviewItem, key: str) -> View:
        return {"run": show_run(self._open_case(item), key)}

    def _open_case(self, item: ReviewItem) -> OpenCase:
        opened = self._workspace.open(item.case, item.before)
        return replace(opened, runs=opened.runs | {run.id: run for run in self.session.context(item).runs})

    def _can_open(self, item: ReviewItem, evidence: Evidence) -> bool:
        run = self.session.context(item).locate(evidence)
        return bool(run or self._list_texts(item).get(evidence.source) or self._find_document(evidence))

    def _list_texts(self, item: ReviewItem) -> dict[str, str]:
        return {"the story": mask(item).before.get("story", ""), "the policy": self.session.context(item).policy}

    def _find_document(self, evidence: Evidence) -> Path | None:
        """Only a file inside the round's sources, whatever a ledger names."""
        if not self._inputs.sources:
            return None
        folder = from_stored_path(self._workspace.store, self._inputs.sources)
        return next(
            (file for file in folder.rglob("*") if file.relative_to(folder).as_posix() == evidence.source), None
        )
