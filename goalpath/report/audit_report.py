"""Challenges, rulings and the ledger in the terminal."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from goalpath.audit.challenges import ChallengeResults
from goalpath.audit.event_log import AuditEvent, AuditLog, ProbeAccuracy
from goalpath.audit.rounds import RoundScores, VersionScore
from goalpath.audit.rulings import RulingResult
from goalpath.masking.masker import mask
from goalpath.report.console import format_percent, pluralize, say, truncate
from goalpath.versions.entries import Challenge, Evidence, Flip

_MAX_LINE_LENGTH = 400
_MAX_LISTED = 10
_EVENT_LABELS = {
    "start": "Started",
    "edit": "Edited by hand",
    "restore": "Restored",
    "challenge": "Challenge",
    "accept": "Accepted",
    "reject": "Rejected",
    "skip": "Skipped",
}


def evidence_line(evidence: Evidence) -> str:
    return f"{evidence.side}, {evidence.source}: {evidence.text}"


def flip_lines(flips: Iterable[Flip]) -> list[str]:
    runs: dict[str, list[str]] = {}
    for flip in flips:
        runs.setdefault(f"{flip.before} → {flip.after}", []).append(flip.run)
    return [f"{transition}: {', '.join(_limit_lines(names))}" for transition, names in runs.items()]


def print_challenge(challenge: Challenge) -> None:
    say((challenge.id, "bold cyan"), "  ", (challenge.case, "bold"))
    for line in challenge.change:
        say("  ", (_shorten(line), "yellow"))
    say(f"  {challenge.rationale}")
    if challenge.dissent:
        say(f"  Dissent: {challenge.dissent}")
    for line in _limit_lines([evidence_line(evidence) for evidence in challenge.evidence]):
        say("    ", (_shorten(line), "dim"))
    for line in flip_lines(challenge.flips):
        say(f"  {line}")


def print_challenges(found: ChallengeResults, labels: Path) -> None:
    for challenge in found.challenges:
        print_challenge(challenge)
        say()
    count = pluralize(len(found.challenges), "challenge")
    say(f"Round {found.round}: {count} to dataset version {found.dataset_version}. Nothing has changed.")
    if found.challenges:
        say(f"Next: goalpath audit review {shlex.quote(str(labels))}")


def print_ruled(ruled: RulingResult) -> None:
    outcome = f"This makes dataset version {ruled.version}." if ruled.change else "Nothing has changed."
    probe = f" It was a probe, a {ruled.probe.replace('_', ' ')}." if ruled.probe else ""
    say((_EVENT_LABELS[ruled.decision], "bold"), f" {ruled.id} on {ruled.case}.{probe} {outcome}")
    for line in ruled.change:
        say(f"  {_shorten(line)}")
    print_scores(ruled.scores)


def print_scores(scores: RoundScores | None) -> None:
    if scores is None:
        say("No scores: the round has no runs that can be read.")
    elif scores.before.version == scores.after.version:
        say(f"Round {scores.round}: {_format_score(scores.after)}.")
    else:
        say(f"Before round {scores.round}: {_format_score(scores.before)}. After: {_format_score(scores.after)}.")
        say(("An accepted challenge favours the runs that raised it, so confirm a gain on fresh runs.", "dim"))


def print_accuracy(rows: Sequence[ProbeAccuracy]) -> None:
    if rows:
        say(("Accuracy on hidden probes", "bold"))
    for row in rows:
        who = f"{row.by} (model)" if row.role == "model" else row.by
        share = format_percent(row.right / row.total)
        say(f"  Round {row.round}, {who}, {row.probe.replace('_', ' ')}s: {row.right} of {row.total} ({share})")


def print_log(log: AuditLog) -> None:
    for event in log.events:
        _print_event(event)
    say(f"Dataset version {log.dataset_version}." if log.dataset_version else "There has been no audit yet.")
    print_accuracy(log.accuracy)


def _print_event(event: AuditEvent) -> None:
    label = "Edited" if event.event == "edit" and event.by else _EVENT_LABELS[event.event]
    what = " ".join(filter(None, [label, event.id, event.case and f"on {event.case}"]))
    who = f" by {event.by}{' (model)' * (event.role == 'model')}" if event.by else ""
    remark = event.remark or event.status
    version = f"v{event.version}" if event.version else ""
    say((f"{version:<5}", "bold cyan"), (f"{event.at}  ", "dim"), what, who, f" ({remark})" if remark else "")
    if event.event == "start":
        say(f"       {pluralize(len(event.changes), 'label')}")
        return
    changes = [line if event.case else f"{c.case}: {line}" for c in event.changes for line in c.change]
    for line in (event.reason, *_limit_lines(changes)):
        if line:
            say(f"       {_shorten(line)}")


def _format_score(score: VersionScore) -> str:
    errors = f" ({pluralize(score.errors, 'error')})" if score.errors else ""
    return f"{score.passed} of {score.total} pass{errors} under version {score.version}"


def _limit_lines(lines: list[str]) -> list[str]:
    return lines if len(lines) <= _MAX_LISTED else [*lines[:_MAX_LISTED], f"and {len(lines) - _MAX_LISTED:,} more"]


def _shorten(line: str) -> str:
    return truncate(mask(line), _MAX_LINE_LENGTH)


def print_how_to_undo(cases: Path, version: int) -> None:
    """Name the command that undoes a version, and all after it."""
    command = shlex.join(["goalpath", "audit", "restore", str(cases), str(version - 1)])
    say((f"To undo: {command} --by NAME --reason TEXT", "dim"))
