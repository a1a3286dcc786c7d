"""Generating a dataset: each story on its own, a few at a time."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from multiprocessing.pool import ThreadPool
from pathlib import Path

from goalpath.distill.writer import DatasetWriter
from goalpath.files.cases import dump_case, load_case, parse_case
from goalpath.files.disk import StrPath
from goalpath.files.stories import Story
from goalpath.generator.budget import MAX_REQUESTS_PER_VARIANT, BudgetedModel, JobError, StoryBudgetSpent
from goalpath.generator.story_context import StoryContext, StoryRejected
from goalpath.generator.tool_environment import ToolEnvironment, infer_effects
from goalpath.generator.variants import StoryCases
from goalpath.llm.model import Model
from goalpath.masking.masker import mask
from goalpath.schemas.base import NoExtraKeysModel
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.tools.runner import Runner
from goalpath.tools.sources import open_runner
from goalpath.tools.toolbox import Toolbox


class StoryOutcome(NoExtraKeysModel):
    """What `generate` made of one story."""

    row: int
    story: str
    made: tuple[Path, ...] = ()
    kept: tuple[Path, ...] = ()
    """Cases of this story that were there already."""
    unverified: bool = False
    """A result behind its cases was simulated."""
    reason: str | None = None
    """Why the story has no case, or fewer than were asked for."""


class Generated(NoExtraKeysModel):
    """What `generate` made, and what the model cost."""

    stories: tuple[StoryOutcome, ...]
    requests: int
    cached_replies: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None
    """In US dollars. None if the model's price is not known."""

    @property
    def refused(self) -> list[StoryOutcome]:
        return [story for story in self.stories if not story.made and not story.kept]


@dataclass
class Job:
    tools: StrPath | list[Tool]
    writer: DatasetWriter
    model: Model
    policy: str
    variants: int
    allow_writes: bool
    overwrite: bool
    tool_timeout: float
    _idle_runners: list[Runner] = field(default_factory=list)
    _open_runners: ExitStack = field(default_factory=ExitStack)

    def run(self, rows: Sequence[Story], jobs: int, progress: Callable[[int, int], None]) -> tuple[StoryOutcome, ...]:
        """The outcome of each story, in order. A story that is given twice is worked on once."""
        firsts = {_stem(story): story for story in reversed(rows)}
        todo = [story for story in rows if firsts[_stem(story)] is story]
        outcomes: dict[int, StoryOutcome] = {}
        # Stories that write to one server could disturb each other. The threads are daemons, so an interrupt is quick.
        with self._open_runners, ThreadPool(1 if self.allow_writes else min(jobs, len(todo))) as pool:
            with self._borrow_runner() as runner:
                tools, toolbox = runner.tools, Toolbox(runner, allow_writes=self.allow_writes)
                overlap = not (self.allow_writes or runner.is_server) and all(toolbox.can_run(t.name) for t in tools)
            progress(0, len(todo))
            try:
                if any(map(self._list_missing, todo)):
                    with suppress(StoryRejected, StoryBudgetSpent):
                        tools = infer_effects(tools, self._limit_model())
                for outcome in pool.imap_unordered(lambda story: self._work_on(story, tools, overlap), todo):
                    outcomes[outcome.row] = outcome
                    progress(len(outcomes), len(todo))
            except JobError as stop:
                raise stop.error from None
        return tuple(_for_row(outcomes[firsts[_stem(story)].row], story) for story in rows)

    def _work_on(self, story: Story, tools: list[Tool], plays_overlap: bool) -> StoryOutcome:
        names, missing = self._list_names(story), self._list_missing(story)
        kept = [self.writer.case_path(name) for name in names if name not in missing]
        context = StoryContext(story, self.policy, tools, self._limit_model(), date.today())
        variants = StoryCases(context, ToolEnvironment(self.allow_writes), self._borrow_runner, plays_overlap)
        made, reason = [], None
        try:
            needed = names[: names.index(missing[-1]) + 1] if missing else []
            for name, (case, run) in zip(needed, variants.make(), strict=False):
                if name in missing:
                    made.append(self._save(name, case, run))
            if (count := len(made) + len(kept)) < len(names):
                reason = " ".join(
                    [f"Only {count} of {len(names)} variants are distinct and verified.", *variants.dropped]
                )
        except (StoryRejected, StoryBudgetSpent, InputError) as error:
            reason = str(error)
        unverified = any(map(_is_unverified, [*made, *kept]))
        return StoryOutcome(row=story.row, story=story.text, made=made, kept=kept, unverified=unverified, reason=reason)

    def _save(self, name: str, case: Case, run: Run) -> Path:
        data = dump_case(case)
        data["goalpath"]["origin"]["runs"] = [name]
        named_run = run.model_copy(update={"id": name, "case": name})
        return self.writer.add(parse_case(data, name, name), [named_run], overwrite=self.overwrite)

    def _list_names(self, story: Story) -> list[str]:
        return [f"{_stem(story)}-{number}" for number in range(1, self.variants + 1)]

    def _list_missing(self, story: Story) -> list[str]:
        return [name for name in self._list_names(story) if self.overwrite or self.writer.is_free(name)]

    def _limit_model(self) -> Model:
        return BudgetedModel(self.model, MAX_REQUESTS_PER_VARIANT * self.variants)

    @contextmanager
    def _borrow_runner(self) -> Iterator[Runner]:
        try:
            runner = self._idle_runners.pop()
        except IndexError:
            runner = self._open_runners.enter_context(closing(open_runner(self.tools, self.tool_timeout)))
        try:
            yield runner
        finally:
            self._idle_runners.append(runner)


def _is_unverified(path: Path) -> bool:
    try:
        return load_case(path).unverified
    except InputError:
        return False  # `check` reports a case that no longer loads.


def _stem(story: Story) -> str:
    """A name that stays the same when rows are added or moved."""
    text = mask(story.text)
    words = "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:40].rpartition("-")[0] or "story"
    return f"{words}-{hashlib.sha256(f'{story.agent}/{text}'.encode()).hexdigest()[:8]}"


def _for_row(outcome: StoryOutcome, story: Story) -> StoryOutcome:
    if outcome.row == story.row:
        return outcome
    cases = (*outcome.made, *outcome.kept)
    reason = f"It repeats row {outcome.row}."
    return outcome.model_copy(update={"row": story.row, "made": (), "kept": cases, "reason": reason})
