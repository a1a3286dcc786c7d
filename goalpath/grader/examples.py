"""Finding the reference rows that are most similar to the one being judged, to show the judge as examples."""

import threading
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from goalpath.evaluator.judge import SelectedExamples
from goalpath.files.disk import StrPath
from goalpath.files.reference import (
    Reference,
    ReferenceRow,
    RowValues,
    as_text,
    check_variables,
    load_reference,
    normalize_cell,
)
from goalpath.llm.embeddings import CachedEmbedder, Matrix, Progress, cached_embedder, ignore_progress, nearest
from goalpath.llm.model import ModelError
from goalpath.schemas.errors import InputError
from goalpath.versions.table_file import apply_rulings

DEFAULT_EXAMPLES = 3


class SimilarRows(NamedTuple):
    rows: tuple[ReferenceRow, ...] = ()
    """The most similar first."""
    error: str | None = None
    """Why retrieval could not run."""


class ExampleIndex:
    """Embeds the reference on first use. If that fails, it is not tried again."""

    def __init__(self, reference: Reference, vectors: CachedEmbedder, count: int = DEFAULT_EXAMPLES) -> None:
        self.reference = reference
        self._vectors = vectors
        self._count = count
        self._lock = threading.Lock()
        self._matrix: Matrix | ModelError | None = None
        self._position_by_number = {row.number: position for position, row in enumerate(reference.rows)}
        self._positions_by_value: dict[tuple[str, str], list[int]] = defaultdict(list)
        for variable in ("id", *reference.content_variables):
            for position, row in enumerate(reference.rows):
                if value := normalize_cell(row.values.get(variable, "")):
                    self._positions_by_value[variable, value].append(position)

    def embed(self) -> Matrix:
        with self._lock:
            if self._matrix is None:
                try:
                    self._matrix = self._embed_rows([row.values for row in self.reference.rows])
                except ModelError as error:
                    self._matrix = error
        if isinstance(self._matrix, ModelError):
            raise ModelError(*self._matrix.args)
        return self._matrix

    def find_similar(self, values: RowValues, exclude: Collection[ReferenceRow] = ()) -> SimilarRows:
        """The rows nearest to `values`, other than those in `exclude` and copies of the row itself."""
        variables = [variable for variable in self.reference.content_variables if values.get(variable, "") != ""]
        if not variables:
            wanted = " or ".join(self.reference.content_variables) or "input"
            return SimilarRows(error=f"Retrieval could not run: rows are compared by {wanted}, which one side lacks.")
        try:
            matrix, query = self.embed(), self._embed_rows([values])[0]
        except ModelError as error:
            return SimilarRows(error=f"Retrieval could not run, so the judge saw no examples: {error}")
        excluded = [*(self._position_by_number[row.number] for row in exclude), *self._find_copies(values, variables)]
        positions = nearest(matrix, query, self._count, excluded)
        return SimilarRows(tuple(self.reference.rows[position] for position in positions))

    def select(self, row: RowValues) -> SelectedExamples:
        """The examples for a judge of runs, with a note for the verdict."""
        rows, error = self.find_similar(row)
        numbers = ", ".join(str(example.number) for example in rows)
        note = f"The judge was shown these rows of {self.reference.path.name}: {numbers}." if rows else error
        return SelectedExamples([example.values for example in rows], note)

    def _find_copies(self, values: RowValues, variables: Sequence[str]) -> list[int]:
        """The positions of rows with the same id, or with the same text in all `variables` that they fill."""
        first, *others = variables
        wanted = {variable: normalize_cell(values.get(variable, "")) for variable in ("id", *variables)}
        same_content = [
            position
            for position in self._positions_by_value.get((first, wanted[first]), [])
            if all(normalize_cell(self.reference.rows[position].values[v]) in ("", wanted[v]) for v in others)
        ]
        return [*self._positions_by_value.get(("id", wanted["id"]), []), *same_content]

    def _embed_rows(self, rows: Sequence[RowValues]) -> Matrix:
        """Each variable has its own vector, so that a long input cannot outweigh the output. Their cosines add up."""
        texts = [as_text(values.get(variable, "")) for values in rows for variable in self.reference.content_variables]
        filled = np.array([[bool(text)] for text in texts], dtype=np.float32)
        return (self._vectors.of(texts) * filled).reshape(len(rows), -1)


def load_examples(
    reference: StrPath,
    *,
    mapping: Mapping[str, str] | None = None,
    count: int = DEFAULT_EXAMPLES,
    embedder: str | None = None,
    embedder_api_base: str | None = None,
    judge: str | None = None,
    api_base: str | None = None,
    progress: Progress = ignore_progress,
) -> ExampleIndex | None:
    """The examples for a judge of runs, from the latest version of a reference. None if `count` is 0."""
    check_variables(mapping or (), ())
    if count < 0:
        raise InputError(f"examples is {count}. Give a whole number of at least 0.")
    table = apply_rulings(load_reference(reference, mapping))
    if not count:
        return None
    return ExampleIndex(table, connect_embedder(embedder, embedder_api_base, judge, api_base, progress), count)


def connect_embedder(
    embedder: str | None, api_base: str | None, judge: str | None, judge_api_base: str | None, progress: Progress
) -> CachedEmbedder:
    """A named embedder is served where the judge is, unless it has another provider or its own address."""
    providers = {name.rpartition("/")[0].partition("/")[0] for name in (judge, embedder) if name}
    shared_api_base = judge_api_base if embedder and len(providers) == 1 else None
    return cached_embedder(embedder, api_base or shared_api_base, progress)
