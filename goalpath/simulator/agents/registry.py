"""The table of agent kinds, and parsing `--agent KIND:ADDRESS` against it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from goalpath.files.disk import read_text
from goalpath.llm.client import connect
from goalpath.llm.endpoint import import_litellm
from goalpath.orchestrate import ACTIVE_ENVIRONMENT_ALIAS
from goalpath.schemas.errors import InputError
from goalpath.simulator.agents.interface import Agent
from goalpath.simulator.agents.model_with_tools import ModelAgent
from goalpath.simulator.agents.python_function import FunctionAgent
from goalpath.simulator.config import AgentConfig
from goalpath.simulator.spending import AgentCostMeter
from goalpath.simulator.user_code import UserCodeRunner
from goalpath.tools.toolbox import open_toolbox


@dataclass(frozen=True)
class AgentKind:
    address_format: str
    """What follows `KIND:`, as help and error messages show it. A `URL` is validated."""
    open: Callable[[Any, AgentConfig, UserCodeRunner], AbstractContextManager[Agent]]
    """Takes the address and raises `InputError` if the agent cannot be loaded. It imports heavy libraries itself."""
    own_settings: tuple[str, ...] = ()
    """The fields of `AgentConfig` that only this kind accepts."""
    accepts_uploads: bool = False
    needs_proxy_to_see_calls: bool = False
    can_replay: bool = False
    """Whether it runs in this process, where `--replay` can intercept its tools and `--cassette` its model requests."""


class AgentSpec(NamedTuple):
    kind: AgentKind
    address: Any
    """For a Python agent, this may be the object itself."""


def _open_python_agent(address: Any, config: AgentConfig, code: UserCodeRunner) -> AbstractContextManager[Agent]:
    target = code.load(address) if isinstance(address, str) else address
    # Told by class name, so that no framework is imported that the user's code has not.
    classes = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(target).__mro__}
    if ("agents", "AgentBase") in classes:
        from goalpath.simulator.agents.openai_agents_sdk import OpenAISdkAgent

        return nullcontext(OpenAISdkAgent(target, code))
    if ("pydantic_ai", "AbstractAgent") in classes:
        from goalpath.simulator.agents.pydantic_ai_agent import PydanticAIAgent

        return nullcontext(PydanticAIAgent(target, code))
    if hasattr(target, "compile") and hasattr(target, "add_node"):
        target = target.compile()
    if hasattr(target, "ainvoke"):
        from goalpath.simulator.agents.runnable import RunnableAgent

        return nullcontext(RunnableAgent(target, code))
    if not callable(target):
        raise InputError(
            f"{address}: is not an agent. Name a function, a LangChain runnable, or an Agent of the OpenAI Agents SDK "
            "or Pydantic AI."
        )
    return nullcontext(FunctionAgent(target, code))


@contextmanager
def _open_model_agent(name: str, config: AgentConfig, code: UserCodeRunner) -> Iterator[Agent]:
    source = config.tools
    if source is None:
        raise InputError(f"model:{name} has no tools to call. Name them with --tools, as a file or a server.")
    prompt = read_text(config.system_prompt).strip() if config.system_prompt else None
    with ExitStack() as toolboxes:
        agent = ModelAgent(
            connect(name, api_base=config.api_base, timeout=config.turn_timeout, meter=AgentCostMeter(name)),
            prompt,
            lambda: toolboxes.enter_context(open_toolbox(source, allow_writes=config.allow_writes)),
        )
        import_litellm()  # It takes seconds, which must not count as the first turn's response time.
        yield agent


def _open_orchestrate_agent(url: str, config: AgentConfig, code: UserCodeRunner) -> AbstractContextManager[Agent]:
    from goalpath.simulator.agents.orchestrate_client import OrchestrateAgent

    return nullcontext(OrchestrateAgent(url))


def _open_service_agent(url: str, config: AgentConfig, code: UserCodeRunner) -> AbstractContextManager[Agent]:
    from goalpath.simulator.agents.chat_service import open_service_agent

    return open_service_agent(url, config.upstream, config.port)


AGENT_KINDS = {
    "python": AgentKind("FILE_OR_MODULE:NAME", _open_python_agent, can_replay=True),
    "orchestrate": AgentKind("URL", _open_orchestrate_agent, accepts_uploads=True),
    "model": AgentKind("NAME", _open_model_agent, own_settings=("system_prompt", "allow_writes"), can_replay=True),
    "openai": AgentKind("URL", _open_service_agent, own_settings=("upstream", "port"), needs_proxy_to_see_calls=True),
}


def describe_agent_kinds() -> str:
    *others, last = (f"{name}:{kind.address_format}" for name, kind in AGENT_KINDS.items())
    return f"{', '.join(others)} or {last}"


def parse_agent(config: AgentConfig) -> AgentSpec:
    """Split `config.agent` into its kind and address. Raises `InputError` if it or a setting does not fit."""
    spec = config.agent
    name, _, address = spec.partition(":") if isinstance(spec, str) else ("python", "", spec)
    if name not in AGENT_KINDS or address == "":
        raise InputError(f"{spec}: invalid agent. Write {describe_agent_kinds()}.")
    for owner, kind in AGENT_KINDS.items():
        if owner != name and (used := [setting for setting in kind.own_settings if getattr(config, setting)]):
            raise InputError(f"--{used[0].replace('_', '-')} is only for an agent of the kind {owner}. Leave it out.")
    is_alias = (name, address) == ("orchestrate", ACTIVE_ENVIRONMENT_ALIAS)
    if AGENT_KINDS[name].address_format == "URL" and not (is_alias or _is_url(address)):
        raise InputError(f"{spec}: invalid URL. Write it like {name}:http://127.0.0.1:4321.")
    return AgentSpec(AGENT_KINDS[name], address)


def open_agent(config: AgentConfig, code: UserCodeRunner) -> AbstractContextManager[Agent]:
    kind, address = parse_agent(config)
    return kind.open(address, config, code)


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
