"""Generating a dataset: each story on its own, a few at a time."""

import hashlib
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from queue import SimpleQueue

from goalpath.distill.writer import DatasetWriter
from goalpath.files.cases import load_case
from goalpath.files.disk import StrPath
from goalpath.files.stories import Story
from goalpath.generator.plan import Refusal
from goalpath.generator.variants import Variants
from goalpath.llm.model import Model
from goalpath.masking.masker import mask
from goalpath.schemas.base import Frozen
from goalpath.schemas.errors import InputError
from goalpath.schemas.tool import Tool
from goalpath.tools.toolbox import Toolbox, open_toolbox


class StoryOutcome(Frozen):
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


class Generated(Frozen):
    """What `generate` made, and what the model cost."""

    stories: tuple[StoryOutcome, ...]
    requests: int
    cached_replies: int
    prompt_tokens: int
    completion_tokens: int
    cost: float
    """In US dollars, as far as litellm knows the model's price."""

    @property
    def refused(self) -> list[StoryOutcome]:
        return [story for story in self.stories if not story.made and not story.kept]


def generate_cases(
    rows: Sequence[Story],
    tools: StrPath | list[Tool],
    folder: Path,
    model: Model,
    *,
    variants: int,
    jobs: int,
    allow_writes: bool,
    overwrite: bool,
    tool_timeout: float,
    progress: Callable[[int, int], None] | None,
) -> tuple[StoryOutcome, ...]:
    """The outcome of each story, in order."""
    # A story that is given twice is worked on once.
    firsts = {_stem(story): story for story in reversed(rows)}
    todo = [story for story in rows if firsts[_stem(story)] is story]
    with ExitStack() as stack:
        job = _Job(DatasetWriter(folder), model, variants, overwrite, allow_writes, SimpleQueue())
        # Stories that write to one server could disturb each other.
        workers = 1 if allow_writes else min(jobs, len(todo))
        for _ in range(workers):
            job.toolboxes.put(stack.enter_context(open_toolbox(tools, allow_writes=allow_writes, timeout=tool_timeout)))
        report = progress or (lambda done, total: None)
        report(0, len(todo))
        # These threads are daemons, so an interrupt need not wait for a model's reply.
        pool = stack.enter_context(ThreadPool(workers))
        outcomes: dict[int, StoryOutcome] = {}
        for outcome in pool.imap_unordered(job.outcome, todo):
            outcomes[outcome.row] = outcome
            report(len(outcomes), len(todo))
    return tuple(_for_row(outcomes[firsts[_stem(story)].row], story) for story in rows)


@dataclass(frozen=True)
class _Job:
    writer: DatasetWriter
    model: Model
    variants: int
    overwrite: bool
    allow_writes: bool
    toolboxes: SimpleQueue[Toolbox]

    def names(self, story: Story) -> list[str]:
        return [f"{_stem(story)}-{number}" for number in range(1, self.variants + 1)]

    def missing(self, story: Story) -> list[str]:
        return [name for name in self.names(story) if self.overwrite or self.writer.is_free(name)]

    def outcome(self, story: Story) -> StoryOutcome:
        names, missing = self.names(story), self.missing(story)
        kept = [self.writer.case_path(name) for name in names if name not in missing]
        made, reason = [], None
        toolbox = self.toolboxes.get()
        try:
            for case, run in Variants(story, toolbox, self.model, self.allow_writes).made(names) if missing else ():
                if case.name in missing:
                    made.append(self.writer.add(case, [run], overwrite=self.overwrite))
            if (count := len(made) + len(kept)) < len(names):
                reason = f"Only {count} of {len(names)} variants differ enough and agree with the story."
        except (Refusal, InputError) as error:
            reason = str(error)
        finally:
            self.toolboxes.put(toolbox)
        unverified = any(map(_is_unverified, [*made, *kept]))
        return StoryOutcome(row=story.row, story=story.text, made=made, kept=kept, unverified=unverified, reason=reason)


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
