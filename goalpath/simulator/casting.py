"""Which trials a dataset gives, and what can be said about them before any starts."""

import mimetypes
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from goalpath.files.cases import Dataset
from goalpath.formats.openai_messages import tool_call
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.goal import ToolGoal
from goalpath.schemas.tool import Tool
from goalpath.simulator.agents.agent import Scene, Upload
from goalpath.simulator.agents.kinds import kind_of
from goalpath.simulator.settings import Settings
from goalpath.simulator.trial import Trial
from goalpath.text.keywords import holds, mentions
from goalpath.text.values import leaves, shown
from goalpath.tools.effects import declared_effects, effect_of
from goalpath.trajectory import Call
from goalpath.versions.datasets import Versioned, open_dataset


def selected_cases(settings: Settings) -> Versioned:
    """The cases that have any of the tags. An unreadable file may have one too, and stays in sight."""
    dataset, version = open_dataset(settings.test_paths, settings.dataset_version)
    known = {tag for case in dataset.cases.values() for tag in case.tags}
    if unknown := [tag for tag in settings.tags if tag not in known]:
        choice = f"Choose from {', '.join(sorted(known))}" if known else 'Give cases a list of "tags"'
        raise InputError(f"{settings.test_paths}: no case has the tag {unknown[0]!r}. {choice}.")
    cases = {name: c for name, c in dataset.cases.items() if not settings.tags or set(settings.tags) & set(c.tags)}
    return Versioned(Dataset(cases, dataset.unreadable), version)


def trials_of(case: Case, settings: Settings, tools: Sequence[Tool]) -> list[Trial]:
    """Raises `InputError` if the case cannot be played with these settings."""
    if not settings.user_model and (lack := _beyond_its_script(case)):
        raise InputError(
            f"{case.name}: needs a user model, since it has {lack}. Name one with --user-model MODEL, or write the "
            "user's turns into starting_sentence and user_prompts."
        )
    scene = Scene(settings.agent_name or case.agent, case.runtime_context, _upload(case, settings))
    rules, declared = case.goalpath, declared_effects(tools, case.goalpath.effects)
    calls = [Call(goal.tool_name, 0, 0, tool_call(goal.tool_name, goal.args)) for goal in _tool_goals(case)]
    writes = bool(rules.allowed) or any(effect_of(call, declared).effect == "write" for call in calls)
    could_write = "write" in (*rules.effects.values(), *(tool.effect for tool in tools))
    judged_by_calls = bool(calls or rules.forbidden) or could_write
    return [Trial(case, number, scene, writes, judged_by_calls) for number in range(1, settings.runs + 1)]


def warnings_about(trials: Sequence[Trial], settings: Settings) -> Iterator[str]:
    def named(test: Callable[[Trial], object]) -> str:
        names = [trial.case.name for trial in trials if trial.number == 1 and test(trial)]
        return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")

    if settings.runs > 1 and settings.setup is None and (names := named(lambda trial: trial.writes)):
        yield (
            f"Cases with writes are repeated without --setup, so a trial may find the work of an earlier one: {names}."
        )
    if names := named(lambda trial: trial.case.goalpath.origin and trial.case.goalpath.origin.redacted):
        yield f"Redacted cases hold stand-ins that a live agent would not know, and may fail for that alone: {names}."
    unwatched = kind_of(settings)[0] == "openai" and not settings.upstream
    if unwatched and (names := named(lambda trial: not trial.judged_by_calls)):
        yield f"Without --upstream, a write that the service hides cannot fail these cases: {names}."


def _tool_goals(case: Case) -> list[ToolGoal]:
    return [goal for goal in case.named_goals if isinstance(goal, ToolGoal)]


def _beyond_its_script(case: Case) -> str | None:
    """A case without `user_prompts` is a script of one line, unless the story holds an argument that the line lacks."""
    if not (case.starting_sentence or "").strip():
        return "no starting_sentence"
    if case.user_prompts is not None:
        return None
    for value in (value for goal in _tool_goals(case) for value in _compared_values(goal)):
        if mentions(case.story, value) and not holds([case.starting_sentence, case.runtime_context], value):
            return f"no user_prompts, and only its story tells {shown(value)}"
    return None


def _compared_values(goal: ToolGoal) -> Iterator[str | float]:
    for key, argument in (goal.args or {}).items():
        if not goal.goalpath.optional and (goal.arg_matching or {}).get(key, "strict") == "strict":
            yield from (value for _, value in leaves(argument) if type(value) in (str, int, float) and value != "")


def _upload(case: Case, settings: Settings) -> Upload | None:
    if not case.file_upload:
        return None
    if kind_of(settings)[0] != "orchestrate":
        raise InputError(
            f"{case.name}: has a file_upload, which only orchestrate:URL takes. Leave the case out with --tag."
        )
    name = str(case.file_upload.get("file_path") or "")
    beside = settings.test_paths if settings.test_paths.is_dir() else settings.test_paths.parent
    path = next((path for path in (Path(name), beside / name) if os.path.isfile(path)), None)  # noqa: PTH113
    if path is None:
        raise InputError(
            f"{case.name}: file_upload.file_path {name!r} is neither in this folder nor in {beside}. Correct the path."
        )
    content_type = case.file_upload.get("content_type") or mimetypes.guess_type(name)[0] or "application/octet-stream"
    return Upload(path.resolve(), str(case.file_upload.get("file_id") or path.name), str(content_type))
