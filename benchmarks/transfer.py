"""Does a case made from one correct run judge the task's other runs rightly?

GOALPATH_TEST_DATA=... python -m benchmarks.transfer
"""

from dataclasses import dataclass

from benchmarks import airline
from goalpath import score_run
from goalpath.distill.case import distill


@dataclass(frozen=True)
class Trial:
    recorded: str
    scored: str
    correct: bool
    passed: bool
    reasons: tuple[str, ...]


def trials(folder, *, with_tools=True):
    tools, outcomes = airline.tools(folder), airline.outcomes(folder)
    given = tools if with_tools else []
    for task, runs in airline.runs_by_task(folder).items():
        if not airline.has_writes(folder, task):
            continue
        for recorded in (run for run in runs if outcomes[run.id]):
            case = distill(recorded, given)
            for other in (run for run in runs if run is not recorded):
                verdict = score_run(case, other, tools=given)
                yield Trial(recorded.id, other.id, outcomes[other.id], verdict.verdict == "pass", verdict.reasons)


def main():
    for with_tools in (True, False):
        done = list(trials(airline.folder(), with_tools=with_tools))
        wrong = [trial for trial in done if trial.correct != trial.passed]
        print(
            f"{'With' if with_tools else 'Without'} the tools file: {len(done) - len(wrong)} of {len(done)} verdicts "
            f"equal the outcome, with {sum(trial.passed for trial in wrong)} false passes."
        )
        for trial in wrong:
            print(f"  {trial.scored} against {trial.recorded}: {' '.join(trial.reasons) or 'passed'}")


if __name__ == "__main__":
    main()
