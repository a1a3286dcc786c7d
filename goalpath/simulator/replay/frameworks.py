"""Make sure, before any trial, that a Python agent's tools will be intercepted."""

import importlib
import sys
from collections.abc import Collection, Sequence
from importlib.util import find_spec

from goalpath.schemas.errors import InputError
from goalpath.schemas.tool import Tool
from goalpath.simulator.replay.interception import marked_tools
from goalpath.simulator.replay.recordings import Recordings
from goalpath.tools.effects import declared_effects, effect_of
from goalpath.tools.python.importer import is_users_file

_FRAMEWORKS = {"agents": "openai_agents_sdk", "pydantic_ai": "pydantic_ai_agent", "langchain_core": "langchain_tools"}
"""By package, the module in `agents/` that has its `intercept_tools`."""


def intercept_frameworks() -> None:
    """Intercept the tools of each installed framework, since an agent may import one in the middle of a turn."""
    for package, adapter in _FRAMEWORKS.items():
        spec = find_spec(package)
        if not (spec and spec.origin) or is_users_file(spec.origin):  # Many projects have an `agents` of their own.
            continue
        try:
            importlib.import_module(f"goalpath.simulator.agents.{adapter}").intercept_tools()
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"--replay: the tools of this version of {package} cannot be intercepted ({error}). Upgrade it."
            ) from None


def require_marked_tools(recordings: Recordings, tools: Sequence[Tool], live_tools: Collection[str]) -> None:
    """Raise `InputError` if a function that uses no framework would run a recorded write, or has marked no tool."""
    files = (getattr(sys.modules.get(package), "__file__", None) for package in _FRAMEWORKS)
    if any(file and not is_users_file(file) for file in files):
        return
    effects = declared_effects(tools)
    unmarked = {
        name: effect_of(calls[0].call, effects).effect
        for name, calls in recordings.by_tool.items()
        if name not in marked_tools and name not in live_tools
    }
    if unmarked and (not marked_tools or set(unmarked.values()) != {"read"}):
        raise InputError(
            f"--replay: these recorded tools would really run: {', '.join(sorted(unmarked))}. Mark their functions "
            "with @goalpath.replayable, in a module that is imported with the agent. If one is safe to run, or the "
            "agent no longer has it, pass --live-tool NAME."
        )
