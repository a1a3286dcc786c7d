#!/usr/bin/env bash
# Runs the tests with the lowest version of each dependency that pyproject.toml allows. Arguments go to pytest.
# The extras take the newest versions that fit beside those. Needs `make test` to have run, or uv on the PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:$PWD/.venv/bin
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

uv venv --quiet --python 3.11 "$scratch/venv"
export VIRTUAL_ENV=$scratch/venv
names=$(uv run --no-project python -c '
import re, tomllib
for line in tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"]:
    print(re.match(r"[\w.-]+", line)[0].replace(".", "-") + "==")')
uv pip compile --quiet --no-header --no-annotate --resolution lowest-direct pyproject.toml |
    grep -F "$names" | tee "$scratch/lowest.txt" | xargs
# As overrides, the lowest versions also win against what the SDKs in the dev extra ask for.
uv pip install --quiet --overrides "$scratch/lowest.txt" --editable '.[dev]'
"$VIRTUAL_ENV/bin/pytest" -q "$@"
