"""What all trials of an evaluation share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from goalpath.llm.client import connect
from goalpath.llm.model import Model
from goalpath.schemas.errors import InputError
from goalpath.schemas.tool import Tool
from goalpath.simulator.agents.agent import Agent
from goalpath.simulator.agents.kinds import open_agent
from goalpath.simulator.settings import Settings
from goalpath.simulator.threads import Loop
from goalpath.simulator.users_code import UsersCode


@dataclass(frozen=True)
class Stage:
    settings: Settings
    tools: Sequence[Tool]
    agent: Agent
    user: Model | None
    setup: Callable[..., Any] | None
    code: UsersCode
    loop: Loop
    """Where trials are played. The user's code has another, so that it cannot hold up their time limits."""


@contextmanager
def open_stage(settings: Settings, tools: Sequence[Tool]) -> Iterator[Stage]:
    """Raises `InputError` if the agent or the setup cannot be loaded."""
    user = None
    if settings.user_model:
        user = connect(settings.user_model, api_base=settings.user_api_base or settings.api_base)
    with closing(UsersCode(settings.folder)) as code, open_agent(settings, code) as agent, closing(Loop()) as loop:
        setup = code.load(settings.setup) if isinstance(settings.setup, str) else settings.setup
        if settings.setup is not None and not callable(setup):
            raise InputError(f"{settings.setup}: is not a function. Name one that resets the world.")
        yield Stage(settings, tools, agent, user, setup, code, loop)
