"""The rows of a reference that are most like the one to be judged."""

import threading
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from goalpath.grader.mapping import Values, as_text
from goalpath.grader.reference import Reference, ReferenceRow, plain
from goalpath.llm.model import ModelError
from goalpath.llm.vectors import Matrix, Vectors, nearest

EXAMPLES = 3


class Shown(NamedTuple):
    rows: tuple[ReferenceRow, ...] = ()
    fault: str | None = None
    """Why retrieval could not run."""


class Examples:
    """Embeds the reference on first use. If that fails, it is not tried again."""

    def __init__(self, reference: Reference, vectors: Vectors, count: int = EXAMPLES) -> None:
        self.reference = reference
        self._vectors = vectors
        self._count = count
        self._embedding = threading.Lock()
        self._matrix: Matrix | ModelError | None = None
        self._by_number = {row.number: position for position, row in enumerate(reference.rows)}
        self._by_value: dict[tuple[str, str], list[int]] = defaultdict(list)
        for variable in ("id", *reference.subjects):
            for position, row in enumerate(reference.rows):
                if value := plain(row.values.get(variable, "")):
                    self._by_value[variable, value].append(position)

    def embed(self) -> Matrix:
        with self._embedding:
            if self._matrix is None:
                try:
                    self._matrix = self._embedded([row.values for row in self.reference.rows])
                except ModelError as error:
                    self._matrix = error
        if isinstance(self._matrix, ModelError):
            raise ModelError(*self._matrix.args)
        return self._matrix

    def like(self, values: Values, own: Collection[ReferenceRow] = ()) -> Shown:
        """The rows nearest to `values`. Left out are its `own` rows, and any with its id or with all its subjects."""
        subjects = [variable for variable in self.reference.subjects if values.get(variable, "") != ""]
        if not subjects:
            wanted = " or ".join(self.reference.subjects) or "input"
            return Shown(fault=f"Retrieval could not run: rows are compared by {wanted}, which one side lacks.")
        try:
            matrix, query = self.embed(), self._embedded([values])[0]
        except ModelError as error:
            return Shown(fault=f"Retrieval could not run, so the judge saw no examples: {error}")
        without = [*(self._by_number[row.number] for row in own), *self._twins(values, subjects)]
        return Shown(tuple(self.reference.rows[position] for position in nearest(matrix, query, self._count, without)))

    def _twins(self, values: Values, subjects: Sequence[str]) -> list[int]:
        def having(variable: str) -> list[int]:
            return self._by_value.get((variable, plain(values.get(variable, ""))), [])

        first, *others = subjects
        rows = self.reference.rows
        same = [p for p in having(first) if all(plain(rows[p].values[v]) in ("", plain(values[v])) for v in others)]
        return [*having("id"), *same]

    def _embedded(self, rows: Sequence[Values]) -> Matrix:
        """Each subject has its own vector, so that a long input cannot drown the output. Their cosines add up."""
        texts = [as_text(values.get(variable, "")) for values in rows for variable in self.reference.subjects]
        filled = np.array([[bool(text)] for text in texts], dtype=np.float32)
        return (self._vectors.of(texts) * filled).reshape(len(rows), -1)
