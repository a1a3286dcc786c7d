"""Whether a model's audit of the untouched airline cases proposes the corrections that τ²-bench later made.

GOALPATH_TEST_DATA=... python -m benchmarks.audit_model --model MODEL [--api-base URL]
"""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import airline
from goalpath import audit_challenge
from goalpath.llm.client import connect


def challenge_untouched(folder, model):
    with TemporaryDirectory() as scratch:
        for file in (folder / "cases").glob("*.json"):
            shutil.copyfile(file, Path(scratch, file.name))
        return audit_challenge(scratch, folder / "runs.jsonl", tools=folder / "tools.json", model=model, jobs=25)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--api-base")
    given = parser.parse_args()
    found = challenge_untouched(airline.folder(), connect(given.model, api_base=given.api_base, timeout=3600))
    for place, challenge in enumerate(found.challenges, 1):
        print(f"{place:>2} {challenge.case} {challenge.strength:5.2f} {'; '.join(challenge.change)[:200]}")
    print(*found.notes, *found.problems, sep="\n")


if __name__ == "__main__":
    main()
