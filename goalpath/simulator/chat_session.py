"""A person's conversation with an agent, saved as a case and a run after each turn."""

from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from goalpath.distill.case import distill
from goalpath.distill.writer import DatasetWriter, Fingerprint, name_from_opening, numbered_names
from goalpath.files.disk import changing_folder
from goalpath.llm.model import Model
from goalpath.masking.masker import mask_case, mask_run
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Message, Run
from goalpath.schemas.tool import Tool
from goalpath.simulator.agents.interface import AgentError, AgentSession, OnMessage, SessionOptions
from goalpath.simulator.agents.registry import open_agent
from goalpath.simulator.config import AgentConfig
from goalpath.simulator.conversation_loop import local_timestamp, take_turn
from goalpath.simulator.incomplete_runs import find_calls_without_result, remove_unexecuted_calls
from goalpath.simulator.user_code import UserCodeRunner
from goalpath.threads import BackgroundLoop


class NoCaseError(InputError):
    """A chat gave no case. `path` is where the conversation was kept, or None if it had no turn."""

    def __init__(self, message: str, path: Path | None = None) -> None:
        super().__init__(message)
        self.path = path


class ChatFiles:
    """The case and the run of one chat. They replace no file but their own earlier, unedited versions."""

    def __init__(self, folder: Path, name: str | None, tools: Sequence[Tool]) -> None:
        self._writer = DatasetWriter(folder, caseless_folder="unfinished")
        self._preferred_name = name
        self._tools = tools
        self._name: str | None = None
        self._written = Fingerprint(None, None)

    def save(self, run: Run, agent_name: str | None, model: Model | None) -> Case:
        """Write the case and the run, under a new name if the case has been edited.

        Raises `NoCaseError` after writing the run to `unfinished/`, and `InputError` if saving would bring back what
        someone has removed.
        """
        if self._name is not None:
            change = self._writer.find_change(self._name, self._written)
            if change is None:
                return self._write(self._name, run, agent_name, model)
            if change != "case_edited":
                raise InputError(
                    f"{self._writer.run_path(self._name)}: this run was edited, or it or its case was deleted. Saving "
                    "the chat again would undo that, so it ends here. Start a new chat to go on."
                )
        # The lock keeps two chats that open alike from taking the same name.
        with changing_folder(self._writer.folder), FileLock(self._writer.folder / ".chat.lock"):
            stem = self._preferred_name or name_from_opening(run.messages)
            self._name = self._writer.find_free_name(numbered_names(stem))
            return self._write(self._name, run, agent_name, model)

    def _write(self, name: str, run: Run, agent_name: str | None, model: Model | None) -> Case:
        run = mask_run(run).model_copy(update={"id": name})
        try:
            case = distill(run, self._tools, agent=agent_name, model=model)
        except InputError as error:
            self._written, path = self._writer.save(run, None), self._writer.caseless_path(name)
            raise NoCaseError(f"{error} The conversation is in {path}.", path) from None
        self._written = self._writer.save(run, case)
        return mask_case(case)


class ChatSession:
    """One conversation, driven from blocking code."""

    def __init__(self, session: AgentSession, loop: BackgroundLoop, config: AgentConfig, files: ChatFiles) -> None:
        self._session = session
        self._loop = loop
        self._config = config
        self._files = files
        self._run = Run(started_at=local_timestamp(), messages=[])
        self._saved_case: Case | None = None

    def send(self, text: str, on_message: OnMessage) -> list[Message]:
        """Return the agent's answer. A turn that fails or is interrupted is kept only if it made calls."""
        turn: list[Message] = []
        streamed: list[Message] = []

        def receive(message: Message) -> None:
            streamed.append(message)
            on_message(message)

        answer = self._loop.submit(take_turn(self._session, text, turn, self._config.turn_timeout, receive))
        try:
            answer.result()
        except (AgentError, KeyboardInterrupt):
            answer.cancel()
            if any("tool_calls" in message for message in streamed):
                self._add_turn([turn[0], *streamed])
            raise
        self._add_turn(turn)
        return turn[1:]

    def finish(self, story_model: Model | None) -> Case:
        """Return the case, after saving it again if a model writes its story. Raises `NoCaseError`."""
        if not self._run.messages:
            raise NoCaseError("Nothing to save.")
        return self._saved_case if self._saved_case and story_model is None else self._save(story_model)

    def list_warnings(self) -> Iterator[str]:
        """Yield the reasons why the case's tool goals may differ from what the agent did."""
        if self._session.hidden_calls_reason:
            yield self._session.hidden_calls_reason
        names = ", ".join(dict.fromkeys(call.tool for call in find_calls_without_result(self._run.messages)))
        if names and self._session.missing_result == "not_executed":
            yield f"The agent asked for {names}, but the call was never executed. It is left out of the case."
        elif names and self._session.missing_result == "unknown":
            yield f"The agent asked for {names}, but the call has no result. If it never ran, remove its goal."

    def _save(self, story_model: Model | None) -> Case:
        run = remove_unexecuted_calls(self._run) if self._session.missing_result == "not_executed" else self._run
        return self._files.save(run, self._session.agent_name or self._config.agent_name, story_model)

    def _add_turn(self, messages: list[Message]) -> None:
        self._run.messages.extend(messages)
        self._saved_case = None
        with suppress(NoCaseError):  # A later turn may still give one.
            self._saved_case = self._save(None)


@contextmanager
def open_chat(config: AgentConfig, files: ChatFiles) -> Iterator[ChatSession]:
    """Load the agent afresh, and start a conversation with it."""
    with (
        closing(UserCodeRunner(config.working_dir)) as code,
        open_agent(config, code) as agent,
        closing(BackgroundLoop()) as loop,
    ):
        stack = AsyncExitStack()
        session = loop.submit(stack.enter_async_context(agent.open_session(SessionOptions(config.agent_name)))).result()
        try:
            yield ChatSession(session, loop, config, files)
        finally:
            loop.submit(stack.aclose()).result()
