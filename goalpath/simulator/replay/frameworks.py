"""Make sure, before any trial, that a Python agent's tools will be intercepted."""

import importlib
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib import metadata

from goalpath.schemas.errors import InputError
from goalpath.schemas.tool import Tool
from goalpath.simulator.replay.interception import marked_tools
from goalpath.simulator.replay.recordings import Recordings
from goalpath.tools.effects import declared_effects, effect_of

_FRAMEWORKS = (
    # The distribution, its package, and the module in `agents/` that has its `intercept_tools`.
    ("openai-agents", "agents", "openai_agents_sdk"),
    ("pydantic-ai-slim", "pydantic_ai", "pydantic_ai_agent"),
    ("langchain-core", "langchain_core", "langchain_tools"),
)


def intercept_frameworks() -> None:
    """Intercept the tools of each installed framework, since an agent may import one in the middle of a turn."""
    for distribution, _, adapter in _FRAMEWORKS:
        with suppress(ImportError):  # It is not installed, or a module of the user's has taken its name.
            metadata.version(distribution)
            importlib.import_module(f"goalpath.simulator.agents.{adapter}").intercept_tools()


def require_marked_tools(recordings: Recordings, tools: Sequence[Tool], live_tools: Collection[str]) -> None:
    """Raise `InputError` if a function that uses no framework would run a recorded write, or has marked no tool."""
    if any(package in sys.modules for _, package, _ in _FRAMEWORKS):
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
