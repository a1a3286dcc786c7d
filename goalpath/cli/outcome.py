"""How `score` and `evaluate` end: a summary or JSON, the report files, and an exit status."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from goalpath.evaluator.batch import Scored, Scorer
from goalpath.report.console import say, warn
from goalpath.report.terminal import Digest, print_digest
from goalpath.schemas.verdict import Summary, Verdict

_PROBLEMS_SHOWN = 50


def present(
    scored: Iterable[Scored],
    scorer: Scorer,
    *,
    output_dir: Path | None,
    as_json: bool,
    min_pass_rate: float | None = None,
) -> int:
    """Consume `scored` as a stream, and give the exit status."""
    digest, document = Digest(), _JsonDocument()
    watched = _watched(scored, document.add if as_json else digest.add)
    if output_dir:
        from goalpath.report.files import write_reports

        write_reports(output_dir, watched, scorer.results)
    else:
        for _ in watched:
            pass
    results = scorer.results()
    problems = results.summary.problems
    for problem in problems[:_PROBLEMS_SHOWN]:
        warn(problem)
    if len(problems) > _PROBLEMS_SHOWN:
        warn(f"… and {len(problems) - _PROBLEMS_SHOWN:,} more. --json gives them all.")
    if as_json:
        document.end(results.model_dump_json(exclude={"runs"}))
    else:
        print_digest(digest, results.summary, results.dataset_version)
        if output_dir:
            say(f"Report: {output_dir / 'report.html'}")
    return exit_status(results.summary, min_pass_rate)


def exit_status(summary: Summary, min_pass_rate: float | None = None) -> int:
    if summary.errors or summary.problems or not summary.total:
        return 2
    if min_pass_rate is None:
        return int(summary.failed > 0)
    return int(summary.passed / summary.total < min_pass_rate)


def _watched(scored: Iterable[Scored], watch: Callable[[Verdict], None]) -> Iterator[Scored]:
    for one in scored:
        watch(one.verdict)
        yield one


class _JsonDocument:
    """Goes out run by run, in UTF-8 whatever the terminal's encoding."""

    def __init__(self) -> None:
        self._started = False

    def add(self, verdict: Verdict) -> None:
        sys.stdout.buffer.write(b",\n" if self._started else b'{"runs":[\n')
        sys.stdout.buffer.write(verdict.model_dump_json().encode())
        self._started = True

    def end(self, rest: str) -> None:
        opening = "\n" if self._started else '{"runs":['
        sys.stdout.buffer.write(f"{opening}],{rest.removeprefix('{')}\n".encode())
        sys.stdout.buffer.flush()
