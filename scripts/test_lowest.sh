#!/usr/bin/env bash
# Runs the tests with the lowest version of each dependency that pyproject.toml allows. Arguments go to pytest.
# The packages of the extras take the newest versions that fit beside those. Run `make test` first, which installs uv.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:$PWD/.venv/bin
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export VIRTUAL_ENV=$scratch/venv

uv venv --quiet --python 3.11 "$VIRTUAL_ENV"
"$VIRTUAL_ENV/bin/python" - >"$scratch/extras.txt" <<'PYTHON'
import re, tomllib

with open("pyproject.toml", "rb") as file:
    extras = tomllib.load(file)["project"]["optional-dependencies"]
print(*(re.split("[<>]", line)[0] for extra in extras.values() for line in extra if "goalpath" not in line), sep="\n")
PYTHON
uv pip compile --quiet --no-deps --no-header --no-annotate --resolution lowest-direct pyproject.toml |
    tee "$scratch/lowest.txt" | xargs
uv pip install --quiet --editable . --requirements "$scratch/lowest.txt" --requirements "$scratch/extras.txt"
"$VIRTUAL_ENV/bin/pytest" -q "$@"
