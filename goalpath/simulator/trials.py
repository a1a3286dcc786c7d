"""Turn a dataset into trials, and find what would spoil them before any starts."""

import mimetypes
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from goalpath.files.cases import Dataset, find_dataset_folder
from goalpath.formats.messages import tool_call
from goalpath.masking.placeholders import require_secrets, unmask
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.key_typos import find_key_typos
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.simulator.agents.interface import FileUpload, SessionOptions
from goalpath.simulator.agents.registry import parse_agent
from goalpath.simulator.config import EvaluationConfig
from goalpath.simulator.conversation_loop import local_timestamp
from goalpath.text.provenance import is_supported, supports
from goalpath.text.values import format_value, leaves
from goalpath.tools.effects import declared_effects, effect_of
from goalpath.trajectory import Call

_MAX_NAMES_IN_WARNING = 5


@dataclass(frozen=True)
class Trial:
    """One repeat of one case. Playing it gives a run."""

    case: Case
    number: int
    session_options: SessionOptions
    writes: bool
    """The case changes the world, so it could disturb other trials."""
    depends_on_calls: bool
    """The replies alone cannot tell whether a run is right."""
    secrets: dict[str, str] = field(repr=False)
    """The real value of each placeholder that the user may send."""

    @property
    def id(self) -> str:
        return f"{self.case.name}.run{self.number}"

    def new_run(self, error: str | None = None) -> Run:
        return Run(
            id=self.id, case=self.case.name, started_at=local_timestamp(), trial=self.number, error=error, messages=[]
        )


def select_by_tags(dataset: Dataset, tags: Sequence[str]) -> Dataset:
    """Keep the cases that have any of the tags. Unreadable files are kept, since they might have one too."""
    known = {tag for case in dataset.cases.values() for tag in case.tags}
    if unknown := [tag for tag in tags if tag not in known]:
        remedy = f"Choose from {', '.join(sorted(known))}" if known else 'Give cases a list of "tags"'
        raise InputError(f"--tag: no case has the tag {unknown[0]!r}. {remedy}.")
    cases = {name: case for name, case in dataset.cases.items() if not tags or set(tags) & set(case.tags)}
    return Dataset(cases, dataset.unreadable)


def plan_trials(dataset: Dataset, config: EvaluationConfig, tools: Sequence[Tool], source: Path | None) -> list[Trial]:
    """List the trials of all cases, which were read from `source`. Raises one `InputError` for all unplayable ones."""
    trials, problems = [], []
    for case in dataset.cases.values():
        try:
            trials += plan_case(case, config, tools, source)
        except InputError as error:
            problems.append(str(error))
    if problems or not trials:
        message = "\n".join(dict.fromkeys([*dataset.unreadable.values(), *problems]))
        raise InputError(message or "There is no case to play. Pass at least one.")
    return trials


def plan_case(case: Case, config: EvaluationConfig, tools: Sequence[Tool], source: Path | None) -> list[Trial]:
    """List the trials of one case. Raises `InputError` if it cannot be played with these settings."""
    if typos := find_key_typos(case):
        raise InputError("\n".join(f"{case.name}: {typo}" for typo in typos))
    if not config.user_model and (gap := _find_script_gap(case)):
        raise InputError(
            f"{case.name}: needs a user model, since it has {gap}. Name one with --user-model MODEL, or write the "
            "user's turns into starting_sentence and user_prompts."
        )
    if config.replay is not None and not parse_agent(config).kind.can_replay:
        raise InputError(
            "--replay: this agent runs its tools on its own server, where goalpath cannot stop them. Name it as "
            "python:FILE:NAME, or try its model and prompt with model:NAME."
        )
    secrets = require_secrets(case)
    context = unmask(case.runtime_context, secrets)
    options = SessionOptions(config.agent_name or case.agent, context, _find_upload(case, config, source))
    settings, declared = case.goalpath, declared_effects(tools, case.goalpath.effects)
    calls = [Call(goal.tool_name, 0, 0, tool_call(goal.tool_name, goal.args)) for goal in _list_tool_goals(case)]
    writes = bool(settings.allowed) or any(effect_of(call, declared).effect == "write" for call in calls)
    writes = writes and (config.replay is None or bool(config.live_tools))
    could_write = "write" in (*settings.effects.values(), *(tool.effect for tool in tools))
    depends_on_calls = bool(calls or settings.forbidden) or could_write
    return [Trial(case, number, options, writes, depends_on_calls, secrets) for number in range(1, config.runs + 1)]


def list_warnings(trials: Sequence[Trial], config: EvaluationConfig) -> Iterator[str]:
    """Yield what may make these trials' verdicts misleading."""

    def name_cases(applies: Callable[[Trial], object]) -> str:
        names = [trial.case.name for trial in trials if trial.number == 1 and applies(trial)]
        more = len(names) - _MAX_NAMES_IN_WARNING
        return ", ".join(names[:_MAX_NAMES_IN_WARNING]) + (f" and {more} more" if more > 0 else "")

    if config.runs > 1 and config.setup is config.replay is None and (names := name_cases(lambda trial: trial.writes)):
        yield (
            f"Cases with writes are repeated without --setup, so a trial may find the work of an earlier one: {names}."
        )
    if names := name_cases(lambda trial: trial.case.goalpath.origin and trial.case.goalpath.origin.redacted):
        yield f"Redacted cases contain placeholders that a live agent does not know, and may fail for that: {names}."
    calls_are_hidden = parse_agent(config).kind.needs_proxy_to_see_calls and not config.upstream
    if calls_are_hidden and (names := name_cases(lambda trial: not trial.depends_on_calls)):
        yield f"Without --upstream, a write that the service hides cannot fail these cases: {names}."


def _list_tool_goals(case: Case) -> list[ToolGoal]:
    return [goal for goal in case.named_goals if isinstance(goal, ToolGoal)]


def _find_script_gap(case: Case) -> str | None:
    """Say why the script cannot play the case. Without `user_prompts` it is one line, which must give every value."""
    if not (case.starting_sentence or "").strip():
        return "no starting_sentence"
    if case.user_prompts is not None:
        return None
    for value in (value for goal in _list_tool_goals(case) for value in _list_required_values(goal)):
        if supports(case.story, value) and not is_supported(value, [case.starting_sentence, case.runtime_context]):
            return f"no user_prompts, and {format_value(value)} appears only in its story"
    return None


def _list_required_values(goal: ToolGoal) -> Iterator[str | float]:
    for key, argument in (goal.args or {}).items():
        if not goal.goalpath.optional and (goal.arg_matching or {}).get(key, "strict") == "strict":
            yield from (value for _, value in leaves(argument) if type(value) in (str, int, float) and value != "")


def _find_upload(case: Case, config: EvaluationConfig, source: Path | None) -> FileUpload | None:
    if not case.file_upload:
        return None
    if not parse_agent(config).kind.accepts_uploads:
        raise InputError(
            f"{case.name}: has a file_upload, which only orchestrate:URL accepts. Leave the case out with --tag."
        )
    name = str(case.file_upload.get("file_path") or "")
    folder = Path() if source is None else find_dataset_folder(source)
    path = next((path for path in (Path(name), folder / name) if os.path.isfile(path)), None)  # noqa: PTH113
    if path is None:
        raise InputError(
            f"{case.name}: file_upload.file_path {name!r} is neither in this folder nor in {folder}. Correct the path."
        )
    content_type = case.file_upload.get("content_type") or mimetypes.guess_type(name)[0] or "application/octet-stream"
    return FileUpload(path.resolve(), str(case.file_upload.get("file_id") or path.name), str(content_type))
