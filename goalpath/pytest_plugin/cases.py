"""One test for each trial of each case. The verdict `fail` is a failure, and `error` is an error."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from goalpath.evaluator.plan import plan_for
from goalpath.evaluator.scoring import verdict_on
from goalpath.files.cases import case_paths
from goalpath.report.console import printable
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Verdict
from goalpath.simulator.assertion import explained
from goalpath.simulator.casting import selected_cases, trials_of, warnings_about
from goalpath.simulator.evaluation import judge_of
from goalpath.simulator.settings import Settings, checked, project_settings
from goalpath.simulator.stage import Stage, open_stage
from goalpath.simulator.trial import play
from goalpath.tools.sources import load_tools


class Cases:
    def __init__(self, config: pytest.Config) -> None:
        self._stack = ExitStack()
        config.add_cleanup(self._stack.close)
        try:
            self.settings = _settings_of(config)
            self.dataset = selected_cases(self.settings).dataset
            self._tools = load_tools(self.settings.tools) if self.settings.tools else []
        except InputError as error:
            raise pytest.UsageError(printable(str(error))) from None
        self._judge = judge_of(self.settings)
        wanted = self.dataset.cases.keys() | self.dataset.unreadable.keys()
        self._files = {path.resolve() for path in case_paths(self.settings.test_paths) if path.stem in wanted}
        # Paths on the command line say what to run, unless the cases are named there too.
        given = [(config.invocation_params.dir / arg.partition("::")[0]).resolve() for arg in config.args]
        covered = any(file.is_relative_to(path) for file in self._files for path in given)
        if not covered and (config.args_source != config.ArgsSource.ARGS or config.option.goalpath_cases):
            config.args.append(str(self.settings.test_paths.resolve()))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if file_path.suffix.lower() == ".json" and file_path.resolve() in self._files:
            return CaseFile.from_parent(parent, path=file_path, cases=self)
        return None

    def judged(self, case: Case, number: int) -> tuple[Verdict, Run]:
        trials = trials_of(case, self.settings, self._tools)
        for warning in warnings_about(trials, self.settings) if number == 1 else ():
            warnings.warn(warning, stacklevel=1)
        playing = self._stage.loop.start(play(trials[number - 1], self._stage))
        try:
            run = playing.result()
        finally:
            playing.cancel()
        return verdict_on(plan_for(case, self._tools), run, self._judge), run

    @cached_property
    def _stage(self) -> Stage:
        return self._stack.enter_context(open_stage(self.settings, self._tools))


class CaseFile(pytest.File):
    def __init__(self, *, cases: Cases, **node: Any) -> None:
        super().__init__(**node)
        self.cases = cases

    def collect(self) -> Iterator[pytest.Item]:
        name, runs = self.path.stem, self.cases.settings.runs
        for number in range(1, runs + 1):
            item = CaseItem.from_parent(self, name=f"run{number}", cases=self.cases, number=number)
            if case := self.cases.dataset.cases.get(name):
                item.extra_keyword_matches.update(case.tags)
            yield item


class CaseItem(pytest.Item):
    def __init__(self, *, cases: Cases, number: int, **node: Any) -> None:
        super().__init__(**node)
        self._cases = cases
        self._number = number
        self._failure: str | None = None

    def setup(self) -> None:
        """The trial is played here, since pytest counts only what goes wrong in this phase as an error."""
        dataset, name = self._cases.dataset, self.path.stem
        try:
            if name in dataset.unreadable:
                raise InputError(dataset.unreadable[name])
            verdict, run = self._cases.judged(dataset.cases[name], self._number)
        except InputError as error:
            raise pytest.fail.Exception(printable(str(error)), pytrace=False) from None
        self._failure = None if verdict.verdict == "pass" else printable(explained(verdict, run))
        if verdict.verdict == "error":
            self.runtest()

    def runtest(self) -> None:
        if self._failure:
            pytest.fail(self._failure, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.stem}.{self.name}"


def _settings_of(config: pytest.Config) -> Settings:
    flags = {"test_paths": config.option.goalpath_cases, "agent": config.option.goalpath_agent}
    given = project_settings(config.invocation_params.dir) | {key: value for key, value in flags.items() if value}
    for key, flag in (("test_paths", "--goalpath-cases"), ("agent", "--goalpath-agent")):
        if key not in given:
            raise InputError(
                f"goalpath needs {flag}, or {key.replace('_', '-')} under [tool.goalpath] in pyproject.toml."
            )
    return checked(Settings, {key: value for key, value in given.items() if key in Settings.model_fields})
