"""What an `--agent` value names."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import urlsplit

from goalpath.llm.client import connect, import_litellm
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import read_text
from goalpath.simulator.agents.agent import Agent
from goalpath.simulator.agents.function import FunctionAgent
from goalpath.simulator.agents.tool_loop import ToolLoop
from goalpath.simulator.settings import AgentSettings
from goalpath.simulator.users_code import UsersCode
from goalpath.tools.toolbox import open_toolbox

_ONLY_FOR = {"system_prompt": "model", "allow_writes": "model", "upstream": "openai", "port": "openai"}


def kind_of(settings: AgentSettings) -> tuple[str, Any]:
    """The kind of the agent and its address, which for a Python agent may be the object itself."""
    spec = settings.agent
    kind, _, address = spec.partition(":") if isinstance(spec, str) else ("python", "", spec)
    if kind not in ("python", "orchestrate", "model", "openai") or address == "":
        raise InputError(
            f"{spec}: names no agent. Write python:FILE_OR_MODULE:NAME, orchestrate:URL, model:NAME or openai:URL."
        )
    for option, owner in _ONLY_FOR.items():
        if getattr(settings, option) and kind != owner:
            raise InputError(f"--{option.replace('_', '-')} is only for an agent of the kind {owner}. Leave it out.")
    if kind in ("orchestrate", "openai") and not _is_url(address):
        raise InputError(f"{spec}: has no URL. Write it like {kind}:http://127.0.0.1:4321.")
    return kind, address


@contextmanager
def open_agent(settings: AgentSettings, code: UsersCode) -> Iterator[Agent]:
    with ExitStack() as stack:
        match kind_of(settings):
            case "python", address:
                yield _python_agent(address, code)
            case "model", name:
                yield _model_agent(name, settings, stack)
            case "orchestrate", url:
                from goalpath.simulator.agents.orchestrate import Orchestrate

                yield Orchestrate(url)
            case _, url:
                from goalpath.simulator.agents.service import open_service

                yield stack.enter_context(open_service(url, settings.upstream, settings.port))


def _python_agent(address: Any, code: UsersCode) -> Agent:
    target = code.load(address) if isinstance(address, str) else address
    if hasattr(target, "compile") and hasattr(target, "add_node"):
        target = target.compile()
    if hasattr(target, "ainvoke"):
        from goalpath.simulator.agents.runnable import RunnableAgent

        return RunnableAgent(target, code)
    if not callable(target):
        raise InputError(f"{address}: is neither a function nor a LangChain runnable. Name one that is.")
    return FunctionAgent(target, code)


def _model_agent(name: str, settings: AgentSettings, stack: ExitStack) -> Agent:
    source = settings.tools
    if source is None:
        raise InputError(f"model:{name} has no tools to call. Name them with --tools.")
    prompt = read_text(settings.system_prompt).strip() if settings.system_prompt else None
    agent = ToolLoop(
        connect(name, api_base=settings.api_base, timeout=settings.turn_timeout),
        prompt,
        lambda: stack.enter_context(open_toolbox(source, allow_writes=settings.allow_writes)),
    )
    import_litellm()  # Now, so that its seconds count in no response time.
    return agent


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
