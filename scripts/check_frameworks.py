"""Check that goalpath can be installed beside the newest installable release of each agent framework.

Agents and tools run in goalpath's process or on its interpreter, so they must share an environment with it.
"""

import re
import subprocess
import sys
from pathlib import Path

FRAMEWORKS = [
    "ibm-watsonx-orchestrate",
    "ibm-watsonx-orchestrate-evaluation-framework",
    "crewai",
    "openai-agents",
    "pydantic-ai",
    "google-adk",
    "langgraph",
]
PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"


def resolve(requirement: str, *options: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate", "-", *options]
    return subprocess.run(command, input=requirement, capture_output=True, text=True)


def main() -> int:
    conflicts = 0
    for name in FRAMEWORKS:
        # Without the pin, the resolver would go back to whichever old release fits.
        result = resolve(name, "--refresh-package", name)
        if result.returncode == 0:
            name = next(line for line in result.stdout.splitlines() if line.startswith(f"{name}=="))
            result = resolve(name, str(PYPROJECT))
        if result.returncode == 0:
            print(f"goalpath resolves beside {name}")
        elif re.search("Failed to fetch|network was disabled", result.stderr):
            print(f"Skipped from {name} on, since the package index cannot be reached.")
            break
        else:
            conflicts += 1
            print(f"goalpath does not resolve beside {name}. Widen the bound in pyproject.toml.\n{result.stderr}")
    return 1 if conflicts else 0


if __name__ == "__main__":
    sys.exit(main())
