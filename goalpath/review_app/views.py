"""Cases, runs and history as the page shows them. Everything is masked here, before any text is cut."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from goalpath.audit.event_log import build_log
from goalpath.evaluator.dataset_scorer import ScoredRun
from goalpath.files.cases import dump_case
from goalpath.masking.case_secrets import CaseSecrets
from goalpath.masking.masker import Masker, mask, mask_case
from goalpath.report.case_summary import list_allowed_variations, list_demands
from goalpath.report.diagram import lay_out_goals, list_requirements
from goalpath.report.html_page import describe_run
from goalpath.report.transcript import build_transcript, mask_scored_run
from goalpath.review_app.edits import Edited, is_argument_free
from goalpath.review_app.marks import ReviewMark
from goalpath.review_app.workspace import OpenCase, Workspace
from goalpath.text.json_text import digest
from goalpath.text.values import format_path, leaves, to_text
from goalpath.versions.entries import Label

View = dict[str, Any]

_MAX_TEXT_LENGTH = 200_000
_MAX_STORY_LENGTH = 240
_MAX_CHANGES_SHOWN = 12


def list_cases(workspace: Workspace, search: str, state: str, limit: int) -> View:
    workspace.refresh()
    marks = workspace.marks.read()
    states: dict[str, Callable[[OpenCase], bool]] = {
        "All": lambda _: True,
        "To review": lambda one: (one.name, None, one.digest) not in marks,
        "Reviewed": lambda one: (one.name, None, one.digest) in marks,
        "With failed runs": lambda one: any(verdict.verdict != "pass" for verdict in one.verdicts.values()),
    }
    terms = search.casefold().split()
    found = [one for _, one in sorted(workspace.cases.items()) if all(term in one.search_text for term in terms)]
    shown = list(filter(states.get(state, states["All"]), found))
    rows = [
        {
            "name": one.name,
            "story": mask_case(one.case).story[:_MAX_STORY_LENGTH],
            "goals": len(one.case.goal_details),
            "reviewed": states["Reviewed"](one),
            "counts": Counter(verdict.verdict for verdict in one.verdicts.values()),
        }
        for one in shown[:limit]
    ]
    counts = {name: sum(map(is_in_state, found)) for name, is_in_state in states.items()}
    return {"cases": rows, "total": len(shown), "states": counts, "problems": workspace.problems}


def list_open_runs(workspace: Workspace, limit: int) -> View:
    """The runs that failed or could not be judged, and that nobody has called wrong."""
    workspace.refresh()
    marks = workspace.marks.read()
    marked = {(case, run) for case, run, _ in marks}
    runs = [
        {"case": name, "run": key, "verdict": verdict.verdict, "reason": next(iter(verdict.reasons), "")}
        for name, one in sorted(workspace.cases.items())
        for key, verdict in one.verdicts.items()
        if verdict.verdict != "pass" and not ((name, key) in marked and find_mark(workspace, one, key))
    ]
    has_runs = any(one.runs for one in workspace.cases.values())
    return {"runs": runs[:limit], "total": len(runs), "hasRuns": has_runs}


def digest_run_or_case(opened: OpenCase, run: str | None) -> str:
    return digest(opened.find_run(run).messages) if run else opened.digest


def find_mark(workspace: Workspace, opened: OpenCase, run: str | None) -> ReviewMark | None:
    return workspace.marks.read().get((opened.name, run, digest_run_or_case(opened, run)))


def show_case(opened: OpenCase, run: str | None) -> View:
    """A case beside one run: the one asked for, else one that it was made from, else one that passes."""
    passing = (key for key, verdict in opened.verdicts.items() if verdict.verdict == "pass")
    key = run or next(iter([*opened.own_runs, *passing, *opened.runs]), None)
    case = mask_case(opened.case)
    return {
        "story": case.story,
        "demands": list_demands(case),
        "freedoms": list_allowed_variations(case),
        "nodes": lay_out_goals(case),
        "rules": list_requirements(case),
        "goals": _show_goals(dump_case(case)),
        "runs": [{"key": one, "verdict": verdict.verdict} for one, verdict in opened.verdicts.items()],
        "run": key and show_run(opened, key),
    }


def show_run(opened: OpenCase, key: str) -> View:
    run = opened.find_run(key)
    scored = mask_scored_run(ScoredRun(opened.verdicts[key], run, opened.case), CaseSecrets(opened.case))
    turns = build_transcript(scored, _MAX_TEXT_LENGTH)
    return describe_run(scored) | {"key": key, "own": key in opened.own_runs, "turns": turns}


def _show_goals(label: Label) -> dict[str, View]:
    return {goal["name"]: _show_goal(goal) for goal in label["goal_details"] if "name" in goal}


def _show_goal(goal: dict[str, Any]) -> View:
    """What can be edited in a goal. Values are text, since JavaScript rounds long numbers."""
    settings = goal.get("goalpath", {})
    arguments = [
        {
            "place": format_path(path),
            "text": to_text(value),
            "required": not is_argument_free(goal, path, value),
            "hasRule": any(
                format_path(path[:length]) in settings.get("matchers", {}) for length in range(len(path) + 1)
            ),
        }
        for path, value in leaves(goal.get("args") or {})
    ]
    keywords = [
        {"text": to_text(keyword), "required": keyword not in settings.get("optional_keywords", ())}
        for keyword in goal.get("keywords") or ()
    ]
    is_required = not settings.get("optional") and settings.get("provides") is None
    is_reply = "tool_name" not in goal and goal["type"] != "interaction"
    return {"required": is_required, "arguments": arguments, "keywords": keywords, "isReply": is_reply}


def show_change(workspace: Workspace, name: str, before: Label, edited: Edited) -> View:
    """What differs, in words, and which runs would get another verdict."""
    lines = _describe_change(workspace, before, edited.label)
    if workspace.is_table:
        return {"lines": lines, "flips": [], "runs": 0}
    old, new = workspace.open(name, before), workspace.open(name, edited.label)
    flips = [
        {"run": key, "before": verdict.verdict, "after": new.verdicts[key].verdict}
        for key, verdict in old.verdicts.items()
        if verdict.verdict != new.verdicts[key].verdict
    ]
    return {"lines": edited.accepted or lines, "flips": flips, "runs": len(old.runs)}


def _describe_change(workspace: Workspace, before: Label, after: Label) -> list[str]:
    """In the editor's terms if these cover the whole change, else in the ledger's."""
    before, after = Masker().learn(before, after).mask([before, after])
    exact = [line for line in workspace.store.describe_change(before, after) if "format_version" not in line]
    if workspace.is_table:
        return exact
    old, new = (_list_settings(label) for label in (before, after))
    plain = []
    for subject in old | new:
        (old_text, was_required), (text, is_required) = (side.get(subject, (None, None)) for side in (old, new))
        if is_required != was_required:
            plain.append(
                f"{subject} is {'gone' if is_required is None else 'now required' if is_required else 'now free'}"
            )
        if None not in (old_text, text) and old_text != text:
            plain.append(f"{subject} changes from {old_text} to {text}")
    return plain if len(plain) >= len(exact) else exact


def _list_settings(label: Label) -> dict[str, tuple[str, bool]]:
    settings = {}
    for name, goal in _show_goals(label).items():
        settings[f"The goal {name}"] = "", goal["required"]
        settings |= {f"{name}: {one['place']}": (one["text"], one["required"]) for one in goal["arguments"]}
        settings |= {f"{name}: the keyword “{one['text']}”": ("", one["required"]) for one in goal["keywords"]}
    return settings


def show_history(workspace: Workspace, limit: int) -> View:
    """Versions and rulings, the latest first."""
    log = build_log(workspace.store)
    events = [event for event in reversed(log.events) if event.event != "challenge"]
    rows = []
    for event in events[:limit]:
        changes = () if event.event == "start" else event.changes
        lines = [
            (change.case, line)
            for change in changes[:_MAX_CHANGES_SHOWN]
            for line in (
                _describe_change(workspace, change.before, change.after)
                if change.before and change.after
                else change.change
            )
        ]
        rows.append(mask(event.model_dump(exclude={"changes"})) | {"lines": lines, "changed": len(event.changes)})
    return {"events": rows, "total": len(events), "version": log.dataset_version, "conflicts": mask(log.conflicts)}
