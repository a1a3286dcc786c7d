"""Ground truth for tool-using agents.

The names exported here are the public API; everything in the sub-packages may change. Each is imported on first use,
so `import goalpath` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "Case": "schemas.case",
    "InputError": "schemas.errors",
    "Run": "schemas.run",
    "Tool": "schemas.tool",
    "Verdict": "schemas.verdict",
}

__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from goalpath.schemas.case import Case as Case
    from goalpath.schemas.errors import InputError as InputError
    from goalpath.schemas.run import Run as Run
    from goalpath.schemas.tool import Tool as Tool
    from goalpath.schemas.verdict import Verdict as Verdict
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'goalpath' has no attribute {name!r}")
        return getattr(import_module(f"goalpath.{_HOMES[name]}"), name)
