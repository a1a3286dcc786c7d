"""Playing one case once."""

import asyncio
from dataclasses import dataclass
from functools import partial

from goalpath.llm.model import Model, ModelError
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.simulator.agents.agent import AgentError, Conversation, OutOfSteps, Scene
from goalpath.simulator.stage import Stage
from goalpath.simulator.threads import in_thread
from goalpath.simulator.turns import now, take_turn
from goalpath.simulator.user_model import Line, next_line
from goalpath.simulator.users_code import Raised, takes
from goalpath.simulator.waiting import open_question
from goalpath.text.values import shown


@dataclass(frozen=True)
class Trial:
    case: Case
    number: int
    scene: Scene
    writes: bool
    """The case changes the world, so other trials could be disturbed by it."""
    judged_by_calls: bool
    """Its replies alone cannot tell whether a run is right."""

    @property
    def id(self) -> str:
        return f"{self.case.name}.run{self.number}"

    def new_run(self, error: str | None = None) -> Run:
        return Run(id=self.id, case=self.case.name, started_at=now(), trial=self.number, error=error, messages=[])


class _BrokeOff(Exception):
    """Through no fault of the agent's."""


async def play(trial: Trial, stage: Stage) -> Run:
    """The trial's run. Whatever breaks it off becomes its `error`."""
    run, seconds = trial.new_run(), stage.settings.run_timeout
    try:
        await _set_up(trial.case, stage)
        async with asyncio.timeout(seconds), stage.agent.conversation(trial.scene) as conversation:
            await _Chat(trial, stage, conversation, run).play()
        return run
    except OutOfSteps:
        return run
    except TimeoutError:
        error = f"The run did not end within {seconds:g} s. Allow more with --run-timeout."
    except ModelError as failure:
        error = f"The simulated user failed: {failure}"
    except (AgentError, InputError, _BrokeOff) as failure:
        error = str(failure)
    return run.model_copy(update={"error": error})


async def _set_up(case: Case, stage: Stage) -> None:
    if stage.setup is None:
        return
    seconds = stage.settings.run_timeout
    try:
        async with asyncio.timeout(seconds):
            await stage.code.call(partial(stage.setup, case=case) if takes(stage.setup, "case") else stage.setup)
    except Raised as raised:
        raise _BrokeOff(f"The setup failed: {raised}.") from None
    except TimeoutError:
        raise _BrokeOff(f"The setup did not end within {seconds:g} s. Allow more with --run-timeout.") from None


@dataclass
class _Chat:
    trial: Trial
    stage: Stage
    conversation: Conversation
    run: Run

    async def play(self) -> None:
        turns = self.trial.case.max_user_turns or self.stage.settings.max_turns
        question = await (self._simulated(self.stage.user, turns) if self.stage.user else self._scripted(turns))
        if self.conversation.blind and self.trial.judged_by_calls:
            raise _BrokeOff(self.conversation.blind)
        if question:
            raise _BrokeOff(
                f"The case's script ran out while the agent was still asking: {shown(question, 200)}. Have a model "
                "play the user with --user-model MODEL, or add the answer to user_prompts."
            )

    async def _scripted(self, turns: int) -> str | None:
        """Returns the question that the script had no answer to."""
        case = self.trial.case
        script = [case.starting_sentence or "", *(case.user_prompts or ())]
        for text in script[:turns]:
            await self._say(text)
        return self._open_question() if len(script) < turns else None

    async def _simulated(self, model: Model, turns: int) -> None:
        case, may_stay = self.trial.case, True
        for turn in range(turns):
            if turn == 0 and case.starting_sentence:
                line = Line(case.starting_sentence, last=False)
            else:
                line = await in_thread(partial(next_line, model, case.story, self.run.messages))
            if line.text:
                await self._say(line.text)
            if line.last:
                # A user who took an answer for the last step has not seen the question that followed it.
                if not (line.text and may_stay and self._open_question()):
                    return
                may_stay = False

    async def _say(self, text: str) -> None:
        await take_turn(self.conversation, text, self.run.messages, self.stage.settings.turn_timeout)

    def _open_question(self) -> str | None:
        return open_question(self.trial.case, self.run, self.stage.tools)
