"""Challenges, rulings and the ledger in the terminal."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from goalpath.audit.challenges import Challenges
from goalpath.audit.log import Accuracy, Event, Log
from goalpath.audit.rulings import Ruled
from goalpath.audit.scores import RoundScores, Score
from goalpath.report.console import counted, say
from goalpath.report.words import clipped, percent
from goalpath.versions.entries import Challenge, Evidence, Flip

_LINE = 400
_LISTED = 10
_DONE = {
    "start": "Started",
    "edit": "Edited by hand",
    "restore": "Restored",
    "challenge": "Challenge",
    "accept": "Accepted",
    "reject": "Rejected",
    "skip": "Skipped",
}


def evidence_line(evidence: Evidence) -> str:
    return f"{'For the label' if evidence.against else 'For the change'}, {evidence.source}: {evidence.text}"


def flip_lines(flips: Iterable[Flip]) -> list[str]:
    runs: dict[str, list[str]] = {}
    for flip in flips:
        runs.setdefault(f"{flip.before} → {flip.after}", []).append(flip.run)
    return [f"{way}: {', '.join(_at_most(names))}" for way, names in runs.items()]


def print_challenge(challenge: Challenge) -> None:
    say((challenge.id, "bold cyan"), "  ", (challenge.case, "bold"))
    for line in challenge.change:
        say("  ", (clipped(line, _LINE), "yellow"))
    say(f"  {challenge.rationale}")
    for line in _at_most([evidence_line(evidence) for evidence in challenge.evidence]):
        say("    ", (clipped(line, _LINE), "dim"))
    for line in flip_lines(challenge.flips):
        say(f"  {line}")


def print_challenges(found: Challenges, labels: Path) -> None:
    for challenge in found.challenges:
        print_challenge(challenge)
        say()
    count = counted(len(found.challenges), "challenge")
    say(f"Round {found.round}: {count} to dataset version {found.dataset_version}. Nothing has changed.")
    if found.challenges:
        say(f"Next: goalpath audit review {shlex.quote(str(labels))}")


def print_ruled(ruled: Ruled) -> None:
    outcome = f"This makes dataset version {ruled.version}." if ruled.change else "Nothing has changed."
    probe = f" It was a probe, a {ruled.probe.replace('_', ' ')}." if ruled.probe else ""
    say((_DONE[ruled.decision], "bold"), f" {ruled.id} on {ruled.case}.{probe} {outcome}")
    for line in ruled.change:
        say(f"  {clipped(line, _LINE)}")
    print_scores(ruled.scores)


def print_scores(scores: RoundScores | None) -> None:
    if scores is None:
        say("No scores: the round has no runs that can be read.")
    elif scores.before.version == scores.after.version:
        say(f"Round {scores.round}: {_passes(scores.after)}.")
    else:
        say(f"Before round {scores.round}: {_passes(scores.before)}. After: {_passes(scores.after)}.")
        say(("An accepted challenge favours the runs that raised it, so confirm a gain on fresh runs.", "dim"))


def print_accuracy(rows: Sequence[Accuracy]) -> None:
    if rows:
        say(("Accuracy on hidden probes", "bold"))
    for row in rows:
        who = f"{row.by} (model)" if row.role == "model" else row.by
        share = percent(row.right / row.total)
        say(f"  Round {row.round}, {who}, {row.probe.replace('_', ' ')}s: {row.right} of {row.total} ({share})")


def print_log(log: Log) -> None:
    for event in log.events:
        _print_event(event)
    say(f"Dataset version {log.dataset_version}." if log.dataset_version else "There has been no audit yet.")
    print_accuracy(log.accuracy)


def _print_event(event: Event) -> None:
    what = " ".join(filter(None, [_DONE[event.event], event.id, event.case and f"on {event.case}"]))
    who = f" by {event.by}{' (model)' * (event.role == 'model')}" if event.by else ""
    remark = event.remark or event.status
    version = f"v{event.version}" if event.version else ""
    say((f"{version:<5}", "bold cyan"), (f"{event.at}  ", "dim"), what, who, f" ({remark})" if remark else "")
    if event.event == "start":
        say(f"       {counted(len(event.changes), 'label')}")
        return
    changes = [line if event.case else f"{c.case}: {line}" for c in event.changes for line in c.change]
    for line in (event.reason, *_at_most(changes)):
        if line:
            say(f"       {clipped(line, _LINE)}")


def _passes(score: Score) -> str:
    errors = f" ({counted(score.errors, 'error')})" if score.errors else ""
    return f"{score.passed} of {score.total} pass{errors} under version {score.version}"


def _at_most(lines: list[str]) -> list[str]:
    return lines if len(lines) <= _LISTED else [*lines[:_LISTED], f"and {len(lines) - _LISTED:,} more"]
