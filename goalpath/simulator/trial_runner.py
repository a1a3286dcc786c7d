"""Play trials in this process: the setup, the conversation, and the checks that its run can be judged."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any, Protocol, cast

from goalpath.llm.client import connect
from goalpath.llm.meter import Meter
from goalpath.llm.model import BudgetError, Model, ModelError
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Message, Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.usage import sum_by_model
from goalpath.simulator.agents.interface import Agent, AgentError, AgentSession, StepLimitError
from goalpath.simulator.agents.model_with_tools import ModelAgent
from goalpath.simulator.agents.python_function import FunctionAgent
from goalpath.simulator.agents.registry import open_agent
from goalpath.simulator.config import EvaluationConfig
from goalpath.simulator.conversation_loop import play_conversation
from goalpath.simulator.incomplete_runs import (
    find_open_question,
    remove_unexecuted_calls,
    resolve_missing_results,
    score_despite_early_stop,
)
from goalpath.simulator.replay.frameworks import intercept_frameworks, require_marked_tools
from goalpath.simulator.replay.interception import ReplayError, replaying
from goalpath.simulator.replay.recordings import Recordings
from goalpath.simulator.replay.replayer import Replayer
from goalpath.simulator.replay.trial import ReplayedTrial
from goalpath.simulator.scripted_user import ScriptedUser
from goalpath.simulator.spending import counting_usage
from goalpath.simulator.trials import Trial
from goalpath.simulator.user_code import UserCodeError, UserCodeRunner, has_parameter
from goalpath.simulator.users import ModelUser, SimulatedUser, UnmaskingUser
from goalpath.text.values import format_value
from goalpath.threads import BackgroundLoop

_UserWrapper = Callable[[SimulatedUser], SimulatedUser]


class TrialRunner(Protocol):
    """Plays trials, in this process or on a cluster."""

    @property
    def allows_overlap(self) -> bool:
        """Whether the agent can have several conversations at once. It may change as trials are played."""

    def submit(self, trial: Trial) -> Future[Run]:
        """Start the trial. Whatever keeps its run from being judged becomes the run's `error`."""


class _TrialError(Exception):
    """The run cannot be judged, through no fault of the agent's."""


@dataclass
class LocalTrialRunner(TrialRunner):
    config: EvaluationConfig
    tools: Sequence[Tool]
    agent: Agent
    user_model: Model | None
    setup: Callable[..., Any] | None
    code: UserCodeRunner
    loop: BackgroundLoop
    """Where trials are played. The user's code has its own loop, so that it cannot block their timeouts."""
    recordings: Recordings | None
    budget: Meter
    """What the agent has cost in all trials so far."""
    _escape: str | None = None
    """Set once a tool has run for real under replay. No further trial is played."""

    @property
    def allows_overlap(self) -> bool:
        # A function may call its tools in threads of its own, which can be traced to a trial only if there is one.
        needs_turns = self.recordings and isinstance(self.agent, FunctionAgent) and not self.config.parallel_writes
        return self.agent.allows_overlap and not needs_turns

    def submit(self, trial: Trial) -> Future[Run]:
        return self.loop.submit(self._play(trial))

    async def _play(self, trial: Trial) -> Run:
        with counting_usage(self.budget) as requests:
            run = await (self._replay(trial, self.recordings) if self.recordings else self._play_live(trial))
        run = run.model_copy(update={"usage": sum_by_model(requests)})
        return run if self._escape else score_despite_early_stop(trial.case, run, self.tools)

    async def _replay(self, trial: Trial, recordings: Recordings) -> Run:
        if self._escape:
            return trial.new_run(f"Not played, since in an earlier trial {self._escape}")
        replayer = Replayer(trial.case, recordings, self.tools, date.today(), self.config.live_tools)
        replayed = ReplayedTrial(replayer, may_escape=self.agent.may_escape_replay)
        options = replace(trial.session_options, recorded_prompt=replayer.system_prompt)
        with replaying(replayer):
            run = replayed.finish(await self._play_live(replace(trial, session_options=options), replayed.watch))
        self._escape = run.error if replayed.has_escaped else self._escape
        return run

    async def _play_live(self, trial: Trial, wrap_user: _UserWrapper = lambda user: user) -> Run:
        run, seconds = trial.new_run(), self.config.run_timeout
        try:
            self.budget.check_budget()
            await self._run_setup(trial.case)
            async with asyncio.timeout(seconds), self.agent.open_session(trial.session_options) as session:
                return await self._converse(trial, session, run, wrap_user)
        except StepLimitError:
            last = cast(Message, {**run.messages[-1], "step_limit": True})
            return run.model_copy(update={"messages": [*run.messages[:-1], last]})
        except BudgetError as failure:
            error = str(failure)
        except TimeoutError:
            error = f"The run did not end within {seconds:g} s. Allow more with --run-timeout."
        except ModelError as failure:
            error = f"The simulated user failed: {failure}"
        except (AgentError, InputError, ReplayError, _TrialError) as failure:
            error = str(failure)
        return run.model_copy(update={"error": error})

    async def _run_setup(self, case: Case) -> None:
        if self.setup is None:
            return
        seconds = self.config.run_timeout
        setup = partial(self.setup, case=case) if has_parameter(self.setup, "case") else self.setup
        try:
            async with asyncio.timeout(seconds):
                await self.code.call(setup)
        except UserCodeError as error:
            raise _TrialError(f"The setup failed: {error}.") from None
        except TimeoutError:
            raise _TrialError(f"The setup did not end within {seconds:g} s. Allow more with --run-timeout.") from None

    async def _converse(self, trial: Trial, session: AgentSession, run: Run, wrap_user: _UserWrapper) -> Run:
        """Fill `run.messages`, and return the run to save."""
        case = trial.case

        def find_question() -> str | None:
            executed = run if session.missing_result == "executed" else remove_unexecuted_calls(run)
            return find_open_question(case, executed, self.tools)

        user_ended = await play_conversation(
            wrap_user(UnmaskingUser(self._make_user(case, find_question), trial.secrets)),
            session,
            run.messages,
            max_turns=case.max_user_turns or self.config.max_turns,
            turn_timeout=self.config.turn_timeout,
        )
        if session.hidden_calls_reason and trial.depends_on_calls:
            raise _TrialError(session.hidden_calls_reason)
        if user_ended and self.user_model is None and (question := find_question()):
            raise _TrialError(
                f"The case's script ran out while the agent was still asking: {format_value(question, 200)}. Have a "
                "model play the user with --user-model MODEL, or add the answer to user_prompts."
            )
        return resolve_missing_results(case, run, self.tools, session.missing_result)

    def _make_user(self, case: Case, find_question: Callable[[], str | None]) -> SimulatedUser:
        if self.user_model is None:
            return ScriptedUser(case, lambda: find_question() is not None)
        return ModelUser(
            self.user_model,
            case.story,
            opening=case.starting_sentence,
            is_agent_waiting=lambda messages: find_question() is not None,
        )


@contextmanager
def open_local_runner(config: EvaluationConfig, tools: Sequence[Tool]) -> Iterator[LocalTrialRunner]:
    """Load the agent and the setup function. Raises `InputError` if either cannot be loaded."""
    user_model = config.user_model or None
    if isinstance(user_model, str):
        user_model = connect(user_model, api_base=config.user_api_base or config.api_base)
    recordings = None if config.replay is None else Recordings(config.replay, tools)
    if recordings:
        # A setup resets a world that is not there, and a model needs its tools' code only if some are to run.
        source = config.tools if config.live_tools and config.tools else list(tools) or None
        config = config.model_copy(update={"setup": None, "tools": source})
    with ExitStack() as stack:
        code = stack.enter_context(closing(UserCodeRunner(config.working_dir)))
        with replaying(None) if recordings else nullcontext():
            agent = stack.enter_context(open_agent(config, code))
        if recordings and isinstance(agent, FunctionAgent):
            require_marked_tools(recordings, tools, config.live_tools)
        if recordings and not isinstance(agent, ModelAgent):
            intercept_frameworks()
        loop = stack.enter_context(closing(BackgroundLoop()))
        setup = code.load(config.setup) if isinstance(config.setup, str) else config.setup
        if config.setup is not None and not callable(setup):
            raise InputError(f"{config.setup}: is not a function. Name one that resets the world.")
        yield LocalTrialRunner(config, tools, agent, user_model, setup, code, loop, recordings, Meter(config.max_cost))
