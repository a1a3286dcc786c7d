"""What `score` and `evaluate` print: a summary, or one JSON document."""

import sys
from collections.abc import Iterable
from pathlib import Path

from goalpath.evaluator.dataset_scorer import DatasetScorer, ScoredRun
from goalpath.report.console import say, warn
from goalpath.report.terminal import Digest, print_digest
from goalpath.schemas.verdict import Results, Summary, Verdict

_PROBLEMS_SHOWN = 50


class OutcomePrinter:
    """Takes verdicts one by one, so that they need not be kept, and prints the outcome at the end."""

    def __init__(self, as_json: bool) -> None:
        self._output = _JsonDocument() if as_json else Digest()

    def add(self, verdict: Verdict) -> None:
        self._output.add(verdict)

    def finish(self, results: Results, output_dir: Path | None) -> int:
        """Print the problems and the summary, and return the exit status."""
        problems = results.summary.problems
        for problem in problems[:_PROBLEMS_SHOWN]:
            warn(problem)
        if len(problems) > _PROBLEMS_SHOWN:
            warn(f"… and {len(problems) - _PROBLEMS_SHOWN:,} more. --json gives them all.")
        if isinstance(self._output, _JsonDocument):
            self._output.end(results.model_dump_json(exclude={"runs"}))
        else:
            print_digest(self._output, results.summary, results.dataset_version)
            if output_dir:
                say(f"Report: {output_dir / 'report.html'}")
        return results.exit_status


class _JsonDocument:
    """Written run by run, in UTF-8 whatever the terminal's encoding."""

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


def present(
    scored: Iterable[ScoredRun],
    scorer: DatasetScorer,
    *,
    output_dir: Path,
    as_json: bool,
    min_pass_rate: float | None = None,
) -> int:
    from goalpath.report.report_files import write_reports

    printer, runs = OutcomePrinter(as_json), list(scored)
    for one in runs:
        printer.add(one.verdict)
    scorer.min_pass_rate, scorer.allow_missing = min_pass_rate, True
    write_reports(output_dir, runs, scorer.results)
    return printer.finish(scorer.results(), output_dir)


def exit_status(summary: Summary, min_pass_rate: float | None = None) -> int:
    return summary.model_copy(update={"min_pass_rate": min_pass_rate}).exit_status
