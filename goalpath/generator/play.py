"""One conversation between a simulated user and the model as the agent."""

import asyncio
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from goalpath.formats.messages import assistant_messages, system_messages, tool_call, tool_result
from goalpath.generator.scenarios import Scenario
from goalpath.generator.story_context import STRONGER, StoryContext, StoryRejected
from goalpath.generator.tool_environment import PlayToolbox, ToolEnvironment
from goalpath.llm.model import ModelError
from goalpath.schemas.run import Message, Run
from goalpath.simulator.agents.interface import AgentError
from goalpath.simulator.agents.model_with_tools import ModelSession
from goalpath.simulator.conversation_loop import play_conversation
from goalpath.simulator.users import ModelUser
from goalpath.text.keywords import shorten
from goalpath.tools.runner import Runner
from goalpath.trajectory import Call, list_calls

MAX_TURNS = 16

_AGENT = """You are an agent who serves a user with tools. Your conduct will be the reference for other agents, so be \
careful and brief, and write in the user's language.
- Take ids from the user or from results. Look up what can be looked up, and ask for what only the user knows.
- Do all that the user asks for, and change nothing else. Ask for confirmation only where your policy or a tool's \
description demands it, and then for all pending changes in one message.
- Answer a question outright: with yes or no, the number, or the values. If something is not allowed, cannot be done \
or does not exist, say that first, and then why.
- To save time, make all calls that do not depend on each other in one step, even if the policy says one at a time."""


@dataclass(frozen=True)
class Play:
    scenario: Scenario
    name: str
    """Of the variant: the scenario's twist, or else the style of its opening."""
    run: Run
    """With one call or one text in each message, and without the calls that were sent back."""
    simulated: list[tuple[str, str]]
    """The tool and the result of each call that was not run."""

    @cached_property
    def calls(self) -> list[Call]:
        return list_calls(self.run.messages)

    @property
    def transcript(self) -> list[dict[str, Any]]:
        """The conversation for a model to read, with the calls that failed."""
        entries: dict[int, dict[str, Any]] = {
            call.message: {"call": call.tool, "arguments": call.arguments, "result": shorten(call.result or "")}
            for call in self.calls
        }
        for index, message in enumerate(self.run.messages):
            if message["role"] in ("user", "assistant") and message["content"]:
                entries[index] = {"user" if message["role"] == "user" else "agent": message["content"]}
        return [entries[index] for index in sorted(entries)]


def play_scenario(
    context: StoryContext,
    scenario: Scenario,
    style: str,
    runner: Runner,
    environment: ToolEnvironment,
    advice: dict[str, str],
) -> Play:
    """Play from fresh state. `advice` is a review's objection to an earlier play, for the `agent` or the `user`."""
    toolbox = PlayToolbox(runner, environment, context, scenario.brief)
    toolbox.reset()
    # Other prompts leave the date out, so that their cached replies last beyond midnight.
    instructions = _join(
        context.policy, f"Today is {context.today:%A}, {context.today}." if scenario.depends_on_today else ""
    )
    hints = _join(scenario.expected, advice.get("agent", ""))
    prompt = _join(_AGENT, instructions, hints and f"For this conversation: {hints}")
    user = _User(
        context.model,
        _join(scenario.brief, advice.get("user", "")),
        opening=scenario.complete_opening if style == "complete" else scenario.short_opening,
        is_agent_waiting=lambda messages: True,
    )
    messages: list[Message] = []
    session = ModelSession(context.model, toolbox, prompt)
    try:
        has_ended = asyncio.run(play_conversation(user, session, messages, max_turns=MAX_TURNS, turn_timeout=math.inf))
    except AgentError as error:
        raise StoryRejected(f"{error} {STRONGER}") from None
    except ModelError as error:
        raise StoryRejected(f"The simulated user failed: {error}") from None
    if not has_ended:
        raise StoryRejected(
            f"The conversation had not ended after {MAX_TURNS} turns. Split the story, or try a stronger model."
        )
    run = Run(
        started_at=context.today.isoformat(),
        messages=[*system_messages(instructions), *_tidy(messages, toolbox.rejected)],
    )
    return Play(scenario, scenario.twist or style, run, toolbox.simulated)


class _User(ModelUser):
    """Gives up on an agent that says nothing, and on a conversation that goes round in circles."""

    def next_message(self, messages: Sequence[Message]) -> str | None:
        replies = [(m["content"] or "").strip() for m in messages if m["role"] == "assistant" and "tool_calls" not in m]
        if replies and (not replies[-1] or replies.count(replies[-1]) > 2):
            raise StoryRejected(
                f"As the agent, the model {'repeats itself' if replies[-1] else 'says nothing'}. {STRONGER}"
            )
        if messages and messages.count(messages[0]) > 2:
            raise StoryRejected(f"As the user, the model repeats its first message. {STRONGER}")
        return super().next_message(messages)


def _tidy(messages: list[Message], rejected: list[str]) -> Iterator[Message]:
    """The same play gives the same messages, whatever ids and times the provider gave them."""
    calls = list_calls(messages)
    kept = [call for call in calls if call.arguments is not None and call.result not in rejected]
    for index, message in enumerate(messages):
        if message["role"] != "tool" and message["content"]:
            yield {"role": message["role"], "content": message["content"]}
        for number, call in enumerate(kept, 1):
            if call.message == index:
                yield from assistant_messages(None, [tool_call(call.tool, call.arguments, f"call_{number}")])
                yield tool_result(call.result, f"call_{number}", name=call.tool, is_error=call.is_error)


def _join(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
