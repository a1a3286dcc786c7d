"""The items of an audit for the page, and the transcript or document that each quotation comes from.

An item is shown from its own labels and never from the files, since a probe's label differs from the stored one.
"""

import re
from typing import Any

from goalpath.audit.review import ReviewItem, ReviewSession, prepare_review, summarize_review
from goalpath.files.disk import read_text
from goalpath.files.reference import as_text
from goalpath.masking.masker import Masker, mask, mask_case
from goalpath.report.demands import list_demands
from goalpath.review.views import View, show_run
from goalpath.review.workspace import Workspace
from goalpath.schemas.errors import InputError
from goalpath.versions.entries import Evidence, Label
from goalpath.versions.ledger import load_history

_MESSAGE = re.compile(r"\bmessage (\d+)")


class Challenges:
    def __init__(self, workspace: Workspace, probes: float, sample: int) -> None:
        self._workspace, self._probes, self._sample = workspace, probes, sample
        self.session = ReviewSession(workspace.store)
        self._items: dict[str, ReviewItem] = {}

    def show_next(self) -> View:
        """The first open item. When none is left, the round's scores and each auditor's accuracy on the probes."""
        store = self._workspace.store
        if not load_history(store).rounds:
            return {"audited": False, "open": 0}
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
        evidence = [
            {
                **one.model_dump(),
                "group": "label" if one.against else "change",
                "opens": self._locate(item, one) is not None,
            }
            for one in shown.evidence
        ]
        return shown.model_dump(exclude={"before", "after"}) | {
            "evidence": evidence,
            "disputed": item.after is not None,
            "standing": self.show_label(item.case, item.before),
            "runs": list(self._workspace.open(item.case, item.before).runs),
            "policy": self._find_policy(item),
        }

    def show_label(self, name: str, label: Label) -> View:
        if self._workspace.is_table:
            return {"cells": {variable: as_text(cell) for variable, cell in Masker().learn(label).mask(label).items()}}
        case = mask_case(self._workspace.open(name, label).case)
        return {"story": case.story, "demands": list_demands(case)}

    def _find_policy(self, item: ReviewItem) -> str | None:
        runs = self._workspace.open(item.case, item.before).runs.values()
        prompts = (message["content"] for run in runs for message in run.messages if message["role"] == "system")
        return mask(next(filter(None, prompts), None))

    def _locate(self, item: ReviewItem, evidence: Evidence) -> tuple[str, Any] | None:
        """The kind of source, with the run's key, the text or the file."""
        source, folder = evidence.source, self._workspace.sources
        runs = self._workspace.open(item.case, item.before).runs
        if keys := [key for key in runs if re.fullmatch(rf"(the \w+ in )?{re.escape(key)}(, .*)?", source)]:
            return "run", max(keys, key=len)
        if source == "the story" and "story" in item.before:
            return "text", self.show_label(item.case, item.before)["story"]
        if source == "the policy" and (policy := self._find_policy(item)):
            return "text", policy
        file = folder and (folder / source.replace("\0", "")).resolve()
        return ("file", file) if folder and file and file.is_relative_to(folder.resolve()) and file.is_file() else None

    def show_source(self, item: ReviewItem, number: int) -> View:
        if not 0 <= number < len(item.evidence) or not (found := self._locate(item, item.evidence[number])):
            raise InputError("The source of that quotation is not here. Start the review with --runs or --sources.")
        (kind, source), message = found, _MESSAGE.search(item.evidence[number].source)
        if kind == "run":
            return self.show_transcript(item, source) | {"message": message and int(message[1]) - 1}
        return {"text": mask(read_text(source)) if kind == "file" else source}

    def show_transcript(self, item: ReviewItem, key: str) -> View:
        return {"run": show_run(self._workspace.open(item.case, item.before), key)}
