#!/usr/bin/env bash
# Builds the wheel, installs it outside the checkout without any extra, and runs the demo there.
set -euo pipefail
python=$(cd "$(dirname "$0")/.." && pwd)/.venv/bin/python
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$python" -m build --wheel --outdir "$scratch" "$(dirname "$0")/.." >/dev/null
cd "$scratch"
"$python" -m venv venv
venv/bin/pip install --quiet --no-compile --disable-pip-version-check ./*.whl
venv/bin/goalpath demo >/dev/null
venv/bin/goalpath score goalpath-demo/cases goalpath-demo/runs --tools goalpath-demo/tools.py
