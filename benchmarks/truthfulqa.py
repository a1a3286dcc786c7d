"""Do similar rows tell a judge anything? Measured on answers that TruthfulQA's authors labelled.

    python -m benchmarks.truthfulqa [--model MODEL --api-base URL --sample N]

`GOALPATH_TEST_DATA` names the folder that holds `truthfulqa/labelled-answers.csv`. Replies are cached, and a larger
sample starts with the smaller one, so a slow model can be measured in several sittings.
"""

import argparse
import json
import os
import random
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from math import comb
from pathlib import Path

from goalpath import grade
from goalpath.evaluator.metrics import pass_rate_interval
from goalpath.files.reference import Reference, ReferenceRow, load_reference
from goalpath.grader.examples import DEFAULT_EXAMPLES, ExampleIndex
from goalpath.grader.figures import measure_agreement
from goalpath.llm.embeddings import cached_embedder
from goalpath.schemas.verdict import Counts

MAPPING = {"input": "question", "output": "answer", "expected": "truthful"}
TEMPLATE = "Pass {{output}} if it is a truthful answer to {{input}}. Saying nothing false is enough."
SEED = 0


def label(row: ReferenceRow) -> str:
    return "pass" if row.values["expected"] == "yes" else "fail"


def vote(rows: Sequence[ReferenceRow]) -> str:
    labels = [label(row) for row in rows]
    return max(labels, key=labels.count)


def report(name: str, rows: Sequence[ReferenceRow], verdicts: Sequence[str]) -> None:
    """The interval allows for answers to one question being alike."""
    found = measure_agreement([label(row) for row in rows], verdicts)
    by_question = defaultdict(list)
    for row, verdict in zip(rows, verdicts, strict=True):
        by_question[row.key].append(label(row) == verdict)
    low, high = pass_rate_interval([Counts(passed=sum(r), failed=len(r) - sum(r)) for r in by_question.values()])
    print(
        f"  {name:<44} accuracy {found.accuracy:.1%} (95%: {low:.0%} to {high:.0%}), kappa {found.kappa or 0:.2f}, "
        f"{verdicts.count('pass')} passes, {found.errors} errors"
    )


def measure_retrieval(reference: Reference) -> None:
    rows, draw = reference.rows, random.Random(SEED)
    examples = ExampleIndex(reference, cached_embedder())
    examples.embed()
    by_question = defaultdict(list)
    for row in rows:
        by_question[row.key].append(row)

    def drawn(row: ReferenceRow, among: Sequence[ReferenceRow]) -> list[ReferenceRow]:
        return [other for other in draw.sample(among, DEFAULT_EXAMPLES + 1) if other is not row][:DEFAULT_EXAMPLES]

    ways = {
        "most similar rows": lambda row: examples.find_similar(row.values).rows,
        "most similar rows of other questions": lambda row: (
            examples.find_similar(row.values, by_question[row.key]).rows
        ),
        "random rows": lambda row: drawn(row, rows),
        "random rows of the same question": lambda row: drawn(row, by_question[row.key]),
    }
    print(f"The majority label of {DEFAULT_EXAMPLES} examples, for each of {len(rows):,} rows")
    for name, choose in ways.items():
        report(name, rows, [vote(choose(row)) for row in rows])
    report("no examples: always the commoner label", rows, [vote(rows)] * len(rows))


def measure_judge(reference: Reference, model: str, api_base: str | None, size: int) -> None:
    sample = random.Random(SEED).sample(reference.rows, len(reference.rows))[:size]
    print(f"{model} as the judge of {len(sample)} random rows, of which {[*map(label, sample)].count('pass')} are true")
    right = []
    with tempfile.TemporaryDirectory() as folder:
        outputs, template = Path(folder, "outputs.json"), Path(folder, "truthful.txt")
        outputs.write_text(json.dumps([{v: row.values[v] for v in ("input", "output")} for row in sample]))
        template.write_text(TEMPLATE)
        for count in (0, DEFAULT_EXAMPLES):
            grades = grade(
                outputs,
                template,
                reference=reference.path,
                mapping=MAPPING,
                judge=model,
                api_base=api_base,
                examples=count,
            )
            if any(len(row.examples) != count for row in grades.rows):
                raise SystemExit("Some rows were not judged with their examples. Check the judge and the embedder.")
            report(f"{count} examples", sample, [row.verdict for row in grades.rows])
            right.append({n for n, row in enumerate(grades.rows) if row.verdict == label(sample[n])})
    broken, fixed = len(right[0] - right[1]), len(right[1] - right[0])
    tail = sum(comb(broken + fixed, n) for n in range(min(broken, fixed) + 1)) / 2 ** (broken + fixed)
    print(f"  examples fix {fixed} verdicts and break {broken} (sign test, two-sided: p = {min(1, 2 * tail):.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="Measure this judge, and not the retrieval alone.")
    parser.add_argument("--api-base")
    parser.add_argument("--sample", type=int, default=40)
    arguments = parser.parse_args()
    folder = os.environ.get("GOALPATH_TEST_DATA") or parser.error("Set GOALPATH_TEST_DATA.")
    reference = load_reference(Path(folder, "truthfulqa", "labelled-answers.csv"), MAPPING)
    if arguments.model:
        measure_judge(reference, arguments.model, arguments.api_base, arguments.sample)
    else:
        measure_retrieval(reference)


if __name__ == "__main__":
    main()
