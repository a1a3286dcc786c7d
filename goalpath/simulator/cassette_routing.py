"""`--cassette`: send the requests of an evaluation's models through stored responses."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from goalpath.schemas.errors import InputError
from goalpath.simulator.agents.registry import parse_agent
from goalpath.simulator.config import EvaluationConfig


class Routing(NamedTuple):
    config: EvaluationConfig
    """With each model's address replaced by that of its proxy."""
    judge_api_base: str | None
    misses: Sequence[str]
    """The requests that `--offline` has refused so far, each with its first difference."""


@contextmanager
def route_through_cassette(
    config: EvaluationConfig, judge_api_base: str | None, on_warning: Callable[[str], None]
) -> Iterator[Routing]:
    """Enter this before the agent is loaded, since its clients read their address from the environment."""
    judge_api_base = judge_api_base or config.api_base
    if config.cassette is None:
        if config.offline:
            raise InputError("--offline answers from a cassette. Name one with --cassette DIR.")
        yield Routing(config, judge_api_base, ())
        return
    if config.cluster:
        raise InputError("--cassette starts a proxy on this machine, so it cannot go with --cluster. Drop one.")
    if not (parse_agent(config).kind.can_replay or config.upstream):
        raise InputError(
            "--cassette: this agent calls its model from its own server. For openai:URL, add --upstream URL."
        )
    from goalpath.recorder.model_routing import route_models

    with route_models(config.cassette, offline=config.offline) as routes:
        addresses = {key: url for key in ("api_base", "user_api_base", "upstream") if (url := getattr(config, key))}
        routed = config.model_copy(update={key: routes.url_for(url) for key, url in addresses.items()})
        cassette = routes.cassette
        yield Routing(routed, judge_api_base and routes.url_for(judge_api_base), cassette.misses)
        if not (cassette.hits or cassette.stored or cassette.misses):
            on_warning(
                "No request went through the cassette. Have the agent's client read its address from OPENAI_BASE_URL, "
                "ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL."
            )
