"""One test for each trial of each case. The verdict `fail` is a test failure, and `error` is a test error."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from goalpath.api.evaluating import resolve_agent_tools
from goalpath.api.inputs import resolve_cases
from goalpath.api.scoring import resolve_judge
from goalpath.evaluator.judge import Judge
from goalpath.evaluator.rule_validation import find_ineffective_rules
from goalpath.evaluator.run_scorer import error_verdict, score_run
from goalpath.files.cases import find_nested_cases, list_case_files
from goalpath.files.rules import load_rules_beside
from goalpath.report.console import printable
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.verdict import Verdict
from goalpath.simulator.cassette_routing import route_through_cassette
from goalpath.simulator.config import EvaluationConfig, read_project_settings
from goalpath.simulator.live_messages import format_test_failure
from goalpath.simulator.trial_runner import TrialRunner, open_local_runner
from goalpath.simulator.trials import list_warnings, plan_case, select_by_tags
from goalpath.simulator.user_code import forbid_zero_exit

_Session = tuple[TrialRunner, Judge | None, Sequence[str]]
"""The loaded agent, the judge, and the misses of the cassette."""


class CasePlugin:
    """Collects the case files, and plays their trials against one agent, which is loaded on first use."""

    def __init__(self, pytest_config: pytest.Config) -> None:
        self._stack = ExitStack()
        self._session: _Session | None = None
        pytest_config.add_cleanup(self._stack.close)
        try:
            settings = _read_settings(pytest_config)
            self._source = Path(settings["test_paths"])
            self.config = EvaluationConfig.from_arguments(
                **{key: value for key, value in settings.items() if key in EvaluationConfig.model_fields}
            )
            all_cases = resolve_cases(self._source, self.config.dataset_version).dataset
            if nested := find_nested_cases(self._source):
                raise InputError("\n".join(nested.values()))
            self._rules = load_rules_beside(self._source)
            self.dataset = select_by_tags(all_cases, self.config.tags)
            self._tools = resolve_agent_tools(self.config.tools, self.config, warnings.warn)
            if idle := list(find_ineffective_rules(self._rules, self._tools, all_cases.cases.values())):
                raise InputError("\n".join(idle))
            self._judge_name, self._judge_api_base = settings.get("judge"), settings.get("judge_api_base")
        except InputError as error:
            raise pytest.UsageError(printable(str(error))) from None
        selected = self.dataset.cases.keys() | self.dataset.unreadable.keys()
        self._files = {path.resolve() for path in list_case_files(self._source) if path.stem in selected}
        self._add_cases_to_arguments(pytest_config)
        _remove_earlier_junit_file(pytest_config)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if file_path.suffix.lower() == ".json" and file_path.resolve() in self._files:
            return CaseFile.from_parent(parent, path=file_path, plugin=self)
        return None

    def play_and_score(self, name: str, number: int) -> tuple[Verdict, Run]:
        """Play one trial of the named case. Raises `InputError` if the case cannot be read or played."""
        if name in self.dataset.unreadable:
            raise InputError(self.dataset.unreadable[name])
        case = self.dataset.cases[name]
        trials = plan_case(case, self.config, self._tools, self._source)
        for warning in list_warnings(trials, self.config) if number == 1 else ():
            warnings.warn(warning, stacklevel=1)
        with forbid_zero_exit():
            runner, judge, misses = self._session = self._session or self._open_session()
            earlier_misses = len(misses)
            future = runner.submit(trials[number - 1])
            try:
                run = future.result()
            finally:
                future.cancel()
        verdict = score_run(case, run, tools=self._tools, rules=self._rules, judge=judge)
        if verdict.verdict != "fail" and len(misses) > earlier_misses:
            verdict = error_verdict(run, name, misses[earlier_misses])
        return verdict, run

    def pytest_runtest_teardown(self, nextitem: pytest.Item | None) -> None:
        """A cassette changes the environment, which the project's other tests must not see."""
        if self.config.cassette and not isinstance(nextitem, TrialItem):
            self._stack.close()
            self._session = None

    def _open_session(self) -> _Session:
        with ExitStack() as stack:
            routing = stack.enter_context(route_through_cassette(self.config, self._judge_api_base, warnings.warn))
            judge = resolve_judge(self._judge_name, api_base=routing.judge_api_base)
            runner = stack.enter_context(open_local_runner(routing.config, self._tools))
            self._stack.push(stack.pop_all())
        return runner, judge, routing.misses

    def _add_cases_to_arguments(self, pytest_config: pytest.Config) -> None:
        """Paths on the command line say what to run, unless the cases are named there too."""
        paths = [(pytest_config.invocation_params.dir / arg.partition("::")[0]).resolve() for arg in pytest_config.args]
        is_covered = any(file.is_relative_to(path) for file in self._files for path in paths)
        has_own_paths = pytest_config.args_source == pytest.Config.ArgsSource.ARGS
        if not is_covered and (pytest_config.option.goalpath_cases or not has_own_paths):
            pytest_config.args.append(str(self._source.resolve()))


class CaseFile(pytest.File):
    def __init__(self, *, plugin: CasePlugin, **node: Any) -> None:
        super().__init__(**node)
        self._plugin = plugin

    def collect(self) -> Iterator[pytest.Item]:
        for number in range(1, self._plugin.config.runs + 1):
            item = TrialItem.from_parent(self, name=f"run{number}", plugin=self._plugin, number=number)
            if case := self._plugin.dataset.cases.get(self.path.stem):
                item.extra_keyword_matches.update(case.tags)
            yield item


class TrialItem(pytest.Item):
    def __init__(self, *, plugin: CasePlugin, number: int, **node: Any) -> None:
        super().__init__(**node)
        self._plugin = plugin
        self._number = number
        self._failure: str | None = None

    def setup(self) -> None:
        """The trial is played here, since pytest counts only what goes wrong in this phase as an error."""
        try:
            verdict, run = self._plugin.play_and_score(self.path.stem, self._number)
        except InputError as error:
            raise pytest.fail.Exception(printable(str(error)), pytrace=False) from None
        if verdict.verdict != "pass":
            self._failure = printable(format_test_failure(verdict, run, self._plugin.dataset.cases[self.path.stem]))
        if verdict.verdict == "error":
            self.runtest()

    def runtest(self) -> None:
        if self._failure:
            pytest.fail(self._failure, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.stem}.{self.name}"


def _read_settings(pytest_config: pytest.Config) -> dict[str, Any]:
    option = pytest_config.option
    flags = {key: getattr(option, f"goalpath_{key}") for key in ("agent", "replay", "cassette", "offline")}
    flags["test_paths"] = option.goalpath_cases
    settings = read_project_settings(pytest_config.invocation_params.dir)
    settings |= {key: value for key, value in flags.items() if value}
    for key, flag in (("test_paths", "--goalpath-cases"), ("agent", "--goalpath-agent")):
        if key not in settings:
            raise InputError(
                f"goalpath needs {flag}, or {key.replace('_', '-')} under [tool.goalpath] in pyproject.toml."
            )
    return settings


def _remove_earlier_junit_file(pytest_config: pytest.Config) -> None:
    """Pytest replaces its `--junitxml` file only at the end, which never comes if the agent ends the process."""
    if (name := pytest_config.getoption("xmlpath", None)) and (path := Path(name).expanduser()).is_file():
        path.unlink(missing_ok=True)
