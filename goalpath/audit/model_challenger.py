"""Put many questions to a model at once, and add its answers to a round's challenges."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event

from goalpath.audit.case_challenger import ask_about_case
from goalpath.audit.case_runs import CaseRuns
from goalpath.audit.challenges import ChallengeBatch, with_dissent
from goalpath.audit.row_challenger import ask_about_claim, ask_about_row, collect_outcome_spellings
from goalpath.audit.table_challenger import RowOutputs
from goalpath.grader.fact_check import load_sources
from goalpath.llm.embeddings import CachedEmbedder, Progress
from goalpath.llm.model import Model, ModelError, UnusableReplyError

DEFAULT_JOBS = 4

_Question = Callable[[], ChallengeBatch]


@dataclass(frozen=True)
class ModelChallenger:
    """If the model stops answering, what it found until then is kept, and so are the challenges that it did not see."""

    model: Model
    jobs: int
    progress: Progress

    def challenge_cases(self, subjects: Sequence[CaseRuns], policy: str, batch: ChallengeBatch) -> None:
        """The challenges from runs that are in `batch` are replaced by the model's view of them."""
        from_runs = batch.take_proposals()
        questions = {
            one.name: partial(ask_about_case, self.model, one, from_runs[one.name], policy) for one in subjects
        }
        answered = self._ask_all(questions, batch)
        batch.proposals += [one for name, listed in from_runs.items() if name not in answered for one in listed]

    def challenge_rows(
        self, rows: Sequence[RowOutputs], documents: tuple[Path, CachedEmbedder] | None, batch: ChallengeBatch
    ) -> None:
        """With `documents`, the rows are factual claims, and are checked against that folder."""
        ask = partial(ask_about_row, self.model)
        if documents:
            spellings, sources = collect_outcome_spellings(rows), load_sources(*documents)
            if sources.unreadable:
                batch.problems += [*sources.unreadable, "No claim was checked, since those sources might decide it."]
                return
            ask = partial(ask_about_claim, self.model, sources, spellings)
        from_outputs, upheld_before = batch.take_proposals(), len(batch.upheld)
        self._ask_all({row.name: partial(ask, row) for row in rows}, batch)
        dissent = {argument.case: argument.rationale for argument in batch.upheld[upheld_before:]}
        for name, listed in from_outputs.items():
            batch.proposals += [with_dissent(one, dissent[name]) if name in dissent else one for one in listed]

    def _ask_all(self, questions: Mapping[str, _Question], batch: ChallengeBatch) -> set[str]:
        """Returns the names of the questions that were answered."""
        stop = Event()
        answered: set[str] = set()
        errors: list[ModelError] = []
        unasked = 0

        def ask(question: _Question) -> ChallengeBatch | ModelError | None:
            try:
                return None if stop.is_set() else question()
            except ModelError as error:
                if not isinstance(error, UnusableReplyError):
                    stop.set()
                return error

        pool = ThreadPoolExecutor(self.jobs)
        try:
            for done, (name, answer) in enumerate(zip(questions, pool.map(ask, questions.values()), strict=True), 1):
                if isinstance(answer, ChallengeBatch):
                    batch.extend(answer)
                    answered.add(name)
                elif isinstance(answer, UnusableReplyError):
                    batch.notes.append(f"{name}: the model's answer is discarded. {answer}")
                else:
                    unasked += 1
                    errors += filter(None, [answer])
                self.progress("Asking the model", done, len(questions))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if errors:
            batch.problems.append(f"{errors[0]} Questions not asked: {unasked}.")
        return answered
