"""What `score` and `evaluate` print: a summary, or one JSON document."""

import sys
from pathlib import Path

from goalpath.report.console import say, warn
from goalpath.report.score_report import MAX_LISTED, TerminalSummary, print_summary
from goalpath.schemas.verdict import Results, Verdict

_PROBLEMS_SHOWN = 50


class OutcomePrinter:
    """Takes verdicts one by one, so that they need not be kept, and prints the outcome at the end."""

    def __init__(self, as_json: bool) -> None:
        self._output = _JsonDocument() if as_json else TerminalSummary()

    def add(self, verdict: Verdict) -> None:
        self._output.add(verdict)

    def may_print(self, verdict: Verdict) -> bool:
        """False if the verdict will only be counted, since the list of failures is full."""
        digest = self._output
        if isinstance(digest, _JsonDocument) or len(digest.listed) < MAX_LISTED:
            return True
        return verdict.verdict == "pass" or any(note not in digest.remarks for note in verdict.notes)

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
            print_summary(self._output, results.summary, results.dataset_version)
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
