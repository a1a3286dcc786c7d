"""What the report files cost: time against scoring, memory against the number of runs, and the page's opening time.

The 100 airline runs are repeated, as trials of their 25 cases. Run it with `python -m benchmarks.report`.
"""

import resource
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks import airline
from goalpath.evaluator.dataset_scorer import DatasetScorer
from goalpath.files.cases import load_dataset
from goalpath.files.runs import read_runs
from goalpath.report.report_files import write_reports

ROUNDS = 20


def write(runs, folder):
    """CPU seconds per run for reading and scoring, the same for the reports, and the peak memory."""
    data = airline.folder()
    scorer = DatasetScorer(load_dataset(data / "cases"), airline.tools(data))

    def score_all():
        return [scorer.score(run, record.path) for run, record in read_runs(data / "runs.jsonl", print)]

    score_all()
    start = time.process_time()
    for _ in range(ROUNDS):
        scored = score_all()
    scoring = (time.process_time() - start) / ROUNDS / len(scored)
    start = time.process_time()
    write_reports(folder, islice(cycle(scored), runs), scorer.results)
    return scoring, (time.process_time() - start) / runs, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def open_page(report):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(report.as_uri())
        page.wait_for_selector(".case")
        listed = time.perf_counter()
        page.click(".trial.fail")
        page.wait_for_selector(".turns")
        return listed - start, time.perf_counter() - listed


def main():
    peaks = []
    for runs in (10_000, 200_000):
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as fresh:
            scoring, reporting, peak = fresh.submit(write, runs, Path(folder)).result()
            peaks.append(peak)
            report = Path(folder) / "report.html"
            listed, opened = open_page(report)
            print(
                f"{runs:,} runs: the reports take {reporting / scoring:.2f} of the time of reading and scoring; "
                f"the page has {report.stat().st_size / 2**20:.0f} MiB, lists the cases after {listed:.1f} s "
                f"and opens a failure in {opened:.1f} s"
            )
    print(f"Peak memory with 200,000 runs is {peaks[1] / peaks[0]:.2f} of that with 10,000")


if __name__ == "__main__":
    main()
