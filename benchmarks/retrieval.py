"""The time to find a row's examples among 100,000 embedded rows, against a bare NumPy product and top-k.

    python -m benchmarks.retrieval

The vectors are random, of the local embedder's size, since the time does not depend on their values. goalpath's time
includes reading the query's vector from the cache and leaving out the row under test. Neither includes embedding.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np

from goalpath.files.reference import Reference, ReferenceRow
from goalpath.grader.examples import DEFAULT_EXAMPLES, ExampleIndex
from goalpath.llm.embeddings import CachedEmbedder

ROWS = 100_000
QUERIES = 300
DIMENSIONS = 384


class RandomEmbedder:
    name = "random"

    def __init__(self) -> None:
        self._draw = np.random.default_rng(0)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return self._draw.standard_normal((len(texts), DIMENSIONS))


def bare(matrix: np.ndarray, query: np.ndarray, count: int) -> np.ndarray:
    scores = matrix @ query
    best = np.argpartition(scores, -count)[-count:]
    return best[np.argsort(-scores[best])]


def main() -> None:
    rows = tuple(ReferenceRow(f"q{n}", n, {"input": f"q{n}", "expected": "a"}) for n in range(ROWS))
    reference = Reference(Path("random"), {"input": "input", "expected": "expected"}, rows)
    with tempfile.TemporaryDirectory() as folder:
        vectors = CachedEmbedder(RandomEmbedder(), Path(folder, "vectors.sqlite"))
        ExampleIndex(reference, vectors).embed()
        start = perf_counter()
        examples = ExampleIndex(reference, vectors)
        matrix = np.array(examples.embed())
        loading = perf_counter() - start
        ours, theirs = [], []
        for row in rows[:: ROWS // QUERIES][:QUERIES]:
            start = perf_counter()
            shown = examples.find_similar(row.values)
            middle = perf_counter()
            itself, *best = bare(matrix, matrix[row.number], DEFAULT_EXAMPLES + 1)
            ours.append(middle - start)
            theirs.append(perf_counter() - middle)
            if itself != row.number or best != [example.number for example in shown.rows]:
                raise SystemExit(f"The two searches differ for row {row.number}.")
    print(f"{ROWS:,} rows, median of {QUERIES} queries, with the same result each time")
    print(f"goalpath {median(ours) * 1000:.1f} ms, NumPy {median(theirs) * 1000:.1f} ms")
    print(f"ratio {median(ours) / median(theirs):.2f}")
    print(f"Loading the vectors from the cache, once for each command: {loading:.1f} s")


if __name__ == "__main__":
    main()
