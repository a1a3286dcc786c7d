"""How often `contains_answer` and `json_fields` give the right verdict on the model-labelled answers of the tests."""

import csv
from collections import Counter
from pathlib import Path

from goalpath import grade

ANSWERS = Path(__file__).parents[1] / "tests" / "grader" / "answers.csv"


def grade_answers() -> list[tuple[dict[str, str], str]]:
    """Each row with the verdict of its template."""
    with ANSWERS.open(encoding="utf-8", newline="") as stream:
        return [(row, grade([row], row["template"]).rows[0].verdict) for row in csv.DictReader(stream)]


def main() -> None:
    counts: dict[str, Counter[str]] = {}
    for row, verdict in grade_answers():
        counts.setdefault(row["set"], Counter())["right" if verdict == row["right"] else f"wrong {verdict}"] += 1
    for name, found in counts.items():
        print(f"{name}: {dict(found)} of {found.total()}")


if __name__ == "__main__":
    main()
