"""A person's conversation with an agent, kept as a case."""

from collections.abc import Iterable, Iterator
from contextlib import AsyncExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from goalpath.llm.client import connect
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import StrPath
from goalpath.schemas.run import Message
from goalpath.simulator.agents.agent import AgentError, Conversation, Scene, Show
from goalpath.simulator.agents.kinds import open_agent
from goalpath.simulator.draft import Draft
from goalpath.simulator.settings import AgentSettings, checked
from goalpath.simulator.threads import Loop
from goalpath.simulator.turns import take_turn
from goalpath.simulator.users_code import UsersCode
from goalpath.tools.sources import load_tools


class Chat:
    """One conversation, which is saved after each turn."""

    def __init__(self, conversation: Conversation, loop: Loop, seconds: float, draft: Draft) -> None:
        self.conversation = conversation
        self.draft = draft
        self._loop = loop
        self._seconds = seconds

    def send(self, text: str, watch: Show) -> list[Message]:
        """The agent's answer. Of a turn that raises `AgentError` or is interrupted, only calls that were seen stay."""
        turn: list[Message] = []
        seen: list[Message] = []

        def show(message: Message) -> None:
            seen.append(message)
            watch(message)

        answering = self._loop.start(take_turn(self.conversation, text, turn, self._seconds, show))
        try:
            answering.result()
        except (AgentError, KeyboardInterrupt):
            answering.cancel()
            if any("tool_calls" in message for message in seen):
                self._keep([turn[0], *seen])
            raise
        self._keep(turn)
        return turn[1:]

    def _keep(self, messages: list[Message]) -> None:
        self.draft.agent = self.conversation.agent or self.draft.agent
        self.draft.add(messages)


def chat(
    prompts: Iterable[str],
    *,
    agent: Any,
    output_dir: StrPath,
    name: str | None = None,
    model: str | None = None,
    **options: Any,
) -> Case:
    """Send `prompts` to an agent, one a turn, and save the conversation in `output_dir` as a case and its run.

    `agent` and `options` are as in `evaluate`, as far as they describe the agent. `model` writes the story. Raises
    `InputError` if the agent fails or the conversation gives no case.
    """
    settings = checked(AgentSettings, options | {"agent": agent})
    with open_chat(settings, Path(output_dir), name) as talk:
        try:
            for prompt in prompts:
                talk.send(prompt, lambda message: None)
        except AgentError as error:
            raise InputError(str(error)) from None
        return talk.draft.save(connect(model, api_base=settings.api_base) if model else None)


@contextmanager
def open_chat(settings: AgentSettings, folder: Path, name: str | None) -> Iterator[Chat]:
    """A conversation with a freshly loaded agent."""
    draft = Draft(folder, name, load_tools(settings.tools) if settings.tools else [], settings.agent_name)
    with closing(UsersCode(settings.folder)) as code, open_agent(settings, code) as agent, closing(Loop()) as loop:
        stack = AsyncExitStack()
        conversation = loop.start(stack.enter_async_context(agent.conversation(Scene(settings.agent_name)))).result()
        try:
            yield Chat(conversation, loop, settings.turn_timeout, draft)
        finally:
            loop.start(stack.aclose()).result()
