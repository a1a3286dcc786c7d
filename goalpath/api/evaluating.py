"""The public functions that work with a live agent: `evaluate`, `chat` and `assert_passes`."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from goalpath.api.inputs import CasesInput, ModelInput, ToolsInput, resolve_cases, resolve_model, resolve_tools
from goalpath.api.scoring import JudgeInput, resolve_judge
from goalpath.evaluator.dataset_scorer import DatasetScorer
from goalpath.evaluator.run_scorer import score_run
from goalpath.files.cases import load_case, parse_case
from goalpath.files.disk import StrPath
from goalpath.files.overwrite_checks import is_same_file
from goalpath.files.rules import load_rules_beside
from goalpath.files.runs import RUNS_FOLDER, find_runs_folder
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Message, Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Results
from goalpath.simulator.agents.interface import AgentError
from goalpath.simulator.cassette_routing import route_through_cassette
from goalpath.simulator.chat_session import ChatFiles, open_chat
from goalpath.simulator.config import (
    DEFAULT_JOBS,
    DEFAULT_MAX_TURNS,
    DEFAULT_RUN_TIMEOUT,
    DEFAULT_TURN_TIMEOUT,
    AgentConfig,
    EvaluationConfig,
)
from goalpath.simulator.conversation_loop import local_timestamp
from goalpath.simulator.evaluation import (
    TrialScoring,
    connect_user_model,
    describe_earlier_runs,
    open_trial_runner,
    play_trials,
)
from goalpath.simulator.incomplete_runs import resolve_missing_results
from goalpath.simulator.live_messages import format_test_failure, from_python_objects
from goalpath.simulator.replay.recordings import find_recorded_tools
from goalpath.simulator.run_store import open_run_store
from goalpath.simulator.trials import list_warnings, plan_trials, select_by_tags
from goalpath.simulator.user_code import forbid_zero_exit


def _ignore(*_arguments: object) -> None:
    """The default for a callback."""


def evaluate(
    cases: CasesInput,
    *,
    agent: object,
    output_dir: StrPath,
    resume: bool = False,
    overwrite: bool = False,
    dataset_version: int | None = None,
    tags: str | Iterable[str] = (),
    runs: int = 1,
    min_pass_rate: float | None = None,
    agent_name: str | None = None,
    tools: ToolsInput | None = None,
    system_prompt: StrPath | None = None,
    allow_writes: bool = False,
    api_base: str | None = None,
    upstream: str | None = None,
    port: int | None = None,
    replay: StrPath | Run | Iterable[Run] | None = None,
    live_tools: str | Iterable[str] = (),
    cassette: StrPath | None = None,
    offline: bool = False,
    max_cost: float | None = None,
    user_model: ModelInput | None = None,
    user_api_base: str | None = None,
    setup: str | Callable[..., object] | None = None,
    jobs: int = DEFAULT_JOBS,
    parallel_writes: bool = False,
    cluster: str | None = None,
    max_turns: int = DEFAULT_MAX_TURNS,
    turn_timeout: float = DEFAULT_TURN_TIMEOUT,
    run_timeout: float = DEFAULT_RUN_TIMEOUT,
    judge: JudgeInput | None = None,
    judge_api_base: str | None = None,
    reference: StrPath | None = None,
    mapping: Mapping[str, str] | None = None,
    examples: int = 3,
    embedder: str | None = None,
    embedder_api_base: str | None = None,
    on_run: Callable[[Run], None] = _ignore,
    on_warning: Callable[[str], None] = warnings.warn,
    on_notice: Callable[[str], None] = _ignore,
    on_progress: Callable[[str, int, int], None] = _ignore,
) -> Results:
    """Play each case's user against a live agent, judge the runs, and return the verdicts with their summary.

    `output_dir` gets `runs/` and the report files. `agent` is what `--agent` takes, or the agent itself. The
    other parameters are the long flags of `goalpath evaluate`; `mapping` is `--map`, and `live_tools` is
    `--live-tool`. `replay` may also be runs, `setup` a function, `user_model` a `Model`, and `judge` a `Model` or
    `Judge`. No `pyproject.toml` is read.

    `on_run` receives each new run once it is saved, `on_warning` whatever may make the verdicts misleading,
    `on_notice` what happened to earlier runs, and `on_progress` a label, the number done and the total.

    Raises `InputError`, before any run starts, if a case cannot be played or the agent cannot be loaded. An agent that
    crashes gives the verdict `error`. After an interruption, call it again with `resume=True` to keep the saved runs.
    """
    from goalpath.report.report_files import clear_reports, write_reports

    folder, source = Path(output_dir), _as_path(cases)
    clear_reports(folder, cases=cases, inputs=[tools, system_prompt, reference, _as_path(replay)], overwrite=overwrite)
    if source and is_same_file(source, folder / RUNS_FOLDER):
        raise InputError(f"{source}: contains the cases, and the runs would be saved there. Choose another folder.")
    if (recorded := _as_path(replay)) and is_same_file(find_runs_folder(recorded), folder / RUNS_FOLDER):
        raise InputError(f"{recorded}: has the runs to replay, and the new ones would go there. Choose another folder.")
    config = EvaluationConfig.from_arguments(
        agent=agent,
        agent_name=agent_name,
        tools=_as_tools_source(tools),
        system_prompt=system_prompt,
        allow_writes=allow_writes,
        api_base=api_base,
        upstream=upstream,
        port=port,
        turn_timeout=turn_timeout,
        dataset_version=dataset_version,
        tags=tags,
        runs=runs,
        min_pass_rate=min_pass_rate,
        replay=[replay] if isinstance(replay, Run) else replay,
        live_tools=live_tools,
        cassette=cassette,
        offline=offline,
        max_cost=max_cost,
        user_model=user_model,
        user_api_base=user_api_base,
        setup=setup,
        jobs=jobs,
        parallel_writes=parallel_writes,
        cluster=cluster,
        max_turns=max_turns,
        run_timeout=run_timeout,
    )
    all_cases, version = resolve_cases(cases, config.dataset_version)
    dataset, definitions = select_by_tags(all_cases, config.tags), resolve_agent_tools(tools, config, on_warning)
    trials = plan_trials(dataset, config, definitions, source)
    with forbid_zero_exit(), route_through_cassette(config, judge_api_base, on_warning) as routing:
        resolved_judge = resolve_judge(
            judge,
            api_base=routing.judge_api_base,
            reference=reference,
            mapping=mapping,
            examples=examples,
            embedder=embedder,
            embedder_api_base=embedder_api_base,
            on_progress=on_progress,
        )
        rules = load_rules_beside(cases)
        scorer = DatasetScorer(
            dataset, definitions, resolved_judge, rules=rules, version=version, min_pass_rate=config.min_pass_rate
        )
        for warning in list_warnings(trials, config):
            on_warning(warning)
        played = connect_user_model(routing.config)
        with (
            open_trial_runner(played, definitions) as runner,
            open_run_store(folder, trials, config, resume=resume, overwrite=overwrite) as store,
        ):
            scoring = TrialScoring(scorer, played, on_warning)

            def report_run(run: Run) -> None:
                on_run(run)
                on_progress("Runs", len(store.runs), len(trials))
                scoring.count(run)

            for notice in describe_earlier_runs(store, trials, config):
                on_notice(notice)
            on_progress("Runs", len(store.runs), len(trials))
            play_trials(trials, runner, store, config, report_run, scoring.find_stop_reason)
            scored = scoring.finish(trials, store, routing.misses)
            write_reports(folder, scored, scorer.results)
    return scorer.results(tuple(one.verdict for one in scored))


def chat(
    prompts: Iterable[str],
    *,
    agent: object,
    output_dir: StrPath,
    name: str | None = None,
    model: ModelInput | None = None,
    agent_name: str | None = None,
    tools: ToolsInput | None = None,
    system_prompt: StrPath | None = None,
    allow_writes: bool = False,
    api_base: str | None = None,
    upstream: str | None = None,
    port: int | None = None,
    turn_timeout: float = DEFAULT_TURN_TIMEOUT,
    on_message: Callable[[Message], None] = _ignore,
    on_answer: Callable[[list[Message]], None] = _ignore,
    on_error: Callable[[AgentError | KeyboardInterrupt], None] | None = None,
    on_warning: Callable[[str], None] = warnings.warn,
) -> Case:
    """Send `prompts` to an agent, one per turn, and return the case that the conversation gives.

    The case and its run are saved in `output_dir` after each turn, under `name` or the chat's first words. A number is
    added if that name is taken. `model` writes the story. The agent's parameters are those of `evaluate`.

    `on_message` receives the messages that the agent streams during a turn, from another thread, and `on_answer` all
    of them when the turn ends. `on_warning` receives the reasons why the case may differ from what the agent did.

    Raises `NoCaseError` if the conversation gives no case, and `InputError` if the agent cannot be loaded or a turn
    fails. With `on_error`, a failed or interrupted turn is passed to it instead, and the chat goes on.
    """
    config = AgentConfig.from_arguments(
        agent=agent,
        agent_name=agent_name,
        tools=_as_tools_source(tools),
        system_prompt=system_prompt,
        allow_writes=allow_writes,
        api_base=api_base,
        upstream=upstream,
        port=port,
        turn_timeout=turn_timeout,
    )
    story_model = resolve_model(model, api_base) if model else None
    files = ChatFiles(Path(output_dir), name, resolve_tools(tools or None))
    with forbid_zero_exit(), open_chat(config, files) as session:
        for prompt in prompts:
            try:
                on_answer(session.send(prompt, on_message))
            except (AgentError, KeyboardInterrupt) as error:
                if on_error:
                    on_error(error)
                elif isinstance(error, AgentError):
                    raise InputError(str(error)) from None
                else:
                    raise
        for warning in session.list_warnings():
            on_warning(warning)
        return session.finish(story_model)


def assert_passes(
    case: Case | StrPath | dict[str, Any],
    messages: object,
    *,
    tools: ToolsInput = (),
    judge: JudgeInput | None = None,
    api_base: str | None = None,
) -> None:
    """Raise `AssertionError`, with the reasons and the conversation, unless the verdict is `pass`.

    `case` is a case, its file or its JSON value. `messages` is a conversation that took place today, as a list in any
    format that goalpath reads, LangChain's objects included. A call in it needs a result to count as made. `messages`
    may also be a `Run`, which is judged as `score` judges it. `judge` is a `Judge`, a `Model`, or the name of a model
    that is served at `api_base`. Raises `InputError` if the case or the messages cannot be read.
    """
    __tracebackhide__ = True
    rules = load_rules_beside(case)
    if not isinstance(case, Case):
        case = parse_case(case, "case", "case") if isinstance(case, dict) else load_case(case)
    definitions = resolve_tools(tools)
    if isinstance(messages, Run):
        run = messages
    else:
        try:
            run = Run(started_at=local_timestamp(), messages=from_python_objects(messages))
        except ValueError as error:
            raise InputError(f"The messages cannot be read: {error}.") from None
        run = resolve_missing_results(case, run, definitions, "unknown")
    verdict = score_run(case, run, tools=definitions, rules=rules, judge=resolve_judge(judge, api_base=api_base))
    if verdict.verdict != "pass":
        raise AssertionError(format_test_failure(verdict, run, case))


def resolve_agent_tools(
    tools: ToolsInput | None, config: EvaluationConfig, on_warning: Callable[[str], None]
) -> list[Tool]:
    """Under replay, the definitions that were recorded are the default, and replace a server that is not there."""
    recorded = find_recorded_tools(config.replay)
    try:
        return resolve_tools(tools or recorded)
    except InputError as error:
        if not (recorded and isinstance(tools, str) and tools.lower().startswith(("http://", "https://", "mcp:"))):
            raise
        on_warning(f"{error}\nThe replay uses the definitions in {recorded} instead.")
        return resolve_tools(recorded)


def _as_path(value: object) -> Path | None:
    return Path(value) if isinstance(value, str | os.PathLike) else None


def _as_tools_source(tools: ToolsInput | None) -> str | Path | None:
    """Text stays text, since it may be a server's address or command."""
    return tools if isinstance(tools, str) else _as_path(tools)
