"""One trial under replay: it ends at the first call that has no recorded result."""

from collections.abc import Sequence
from typing import cast

from goalpath.schemas.run import Message, Run
from goalpath.simulator.replay.interception import marked_tools
from goalpath.simulator.replay.replayer import Replayer, WrongWriteError
from goalpath.simulator.users import SimulatedUser
from goalpath.tools.effects import hand_over_target
from goalpath.tools.failures import call_failed
from goalpath.trajectory import list_calls


class ReplayedTrial:
    """With `may_escape`, the agent has code of its own that could run a tool without asking the replayer."""

    def __init__(self, replayer: Replayer, *, may_escape: bool) -> None:
        self.replayer = replayer
        self.has_escaped = False
        self._may_escape = may_escape
        self._turn_start = self._log_start = 0

    def watch(self, user: SimulatedUser) -> SimulatedUser:
        """The same user, who leaves once the replay has ended."""
        return _WatchingUser(user, self)

    def start_turn(self, messages: list[Message]) -> bool:
        """Return whether the conversation can go on."""
        self._check_last_turn(messages)
        if self.replayer.miss is None:
            self._turn_start, self._log_start = len(messages), len(self.replayer.log)
        return self.replayer.miss is None

    def finish(self, run: Run) -> Run:
        """After a miss, the last turn is what the replayer saw of it, since the rest followed from no real result.

        A wrong write stays in the run without a result, so that scoring finds it. Any other miss is the run's `error`.
        """
        self._check_last_turn(run.messages)
        miss = self.replayer.miss
        self.replayer.stop("The trial is over.")
        if miss is None:
            return run
        messages = run.messages[: self._turn_start + 1] + self.replayer.log[self._log_start :]
        error = None if isinstance(miss, WrongWriteError) else str(miss)
        return run.model_copy(update={"messages": run.messages if self.has_escaped else messages, "error": error})

    def _check_last_turn(self, messages: list[Message]) -> None:
        """Add the turn's calls if the agent reported none, and stop if it reported one that was not replayed."""
        if self.replayer.miss or not self._may_escape:
            return
        if not any("tool_calls" in message for message in messages[self._turn_start :]):
            messages[self._turn_start + 1 : self._turn_start + 1] = self.replayer.log[self._log_start :]
        asked = {call["function"]["name"] for message in self.replayer.log for call in message.get("tool_calls", ())}
        known = asked.union(marked_tools, self.replayer.live_tools)
        for call in list_calls(messages[self._turn_start :]):
            hands_over = call.is_delegation or hand_over_target(call)
            if call.tool not in known and call.result is not None and not hands_over and not call_failed(call, {}):
                self.has_escaped = True
                self.replayer.stop(
                    f"{call.tool} gave a result that was not replayed, so it may really have run. Mark its function "
                    f"with @goalpath.replayable, or pass --live-tool {call.tool} if it is safe to run."
                )


class _WatchingUser(SimulatedUser):
    def __init__(self, user: SimulatedUser, trial: ReplayedTrial) -> None:
        self._user = user
        self._trial = trial

    def next_message(self, messages: Sequence[Message]) -> str | None:
        return self._user.next_message(messages) if self._trial.start_turn(cast(list[Message], messages)) else None
