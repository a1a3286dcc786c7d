"""Which recorded result a call gets. One `Replayer` serves one trial, and remembers the writes that it has answered."""

import json
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date
from functools import partial
from typing import Any

from rapidfuzz import fuzz

from goalpath.evaluator.arguments import arguments_match
from goalpath.evaluator.bindings import MissingDataPolicy, RunFacts
from goalpath.evaluator.candidates import Candidates
from goalpath.evaluator.prepared import prepare_case
from goalpath.formats.messages import assistant_messages, tool_call, tool_result
from goalpath.masking.masker import Masker
from goalpath.masking.placeholders import PREFIX, supplied_secrets, unmask
from goalpath.schemas.case import Case
from goalpath.schemas.run import Message, Run
from goalpath.schemas.tool import Tool
from goalpath.simulator.replay.dates import make_date_mover, move_dates
from goalpath.simulator.replay.interception import ReplayError
from goalpath.simulator.replay.recordings import RecordedCall, Recordings, has_equal_arguments, list_own_calls
from goalpath.simulator.replay.staleness import find_conflicting_write, list_differing_writes
from goalpath.text.values import format_arguments, parse
from goalpath.tools.effects import effect_of, hand_over_target
from goalpath.tools.runner import ToolResult
from goalpath.trajectory import Call


class WrongWriteError(ReplayError):
    """The call is a write that meets no goal. Unlike any other miss, that is the agent's fault."""


class Replayer:
    def __init__(
        self, case: Case, recordings: Recordings, tools: Sequence[Tool], today: date, live_tools: Collection[str] = ()
    ) -> None:
        self.live_tools = live_tools
        self.log: list[Message] = []
        """The calls so far with their results. A call that was missed has none."""
        self.miss: ReplayError | None = None
        """What ended the replay. The agent may have caught it, so it is kept here."""
        self._prepared = prepare_case(case, tools)
        self.tools = self._prepared.tools
        self._recordings = recordings
        self._today = today
        own_runs = [move_dates(run, case, today) for run in recordings.find_own_runs(case)]
        self.system_prompt = next(filter(None, map(_find_system_prompt, own_runs)), None)
        self._runs = [list_own_calls(run, self._prepared) for run in own_runs]
        """The run that answered last comes first, since its ids are the ones that the agent has seen."""
        self._used: set[RecordedCall] = set()
        self._writes: list[RecordedCall] = []
        self._secrets = supplied_secrets(case)
        self._masker = Masker()
        for placeholder, value in self._secrets.items():
            self._masker.add(value, placeholder)
        self._lock = threading.Lock()

    def answer(self, tool: str, arguments: Any, defaults: Mapping[str, Any] | None = None) -> ToolResult:
        """The recorded result of a call. Raises `ReplayError` if there is none, and for every call after that."""
        with self._lock:
            if self.miss:
                raise self.miss
            sent = tool_call(tool, arguments, f"replay_{len(self.log)}")
            self.log += assistant_messages(None, [sent])
            call = Call(tool, 0, 0, self._masker.learn(self.log[-1]).mask(self.log[-1])["tool_calls"][0])
            definition = self.tools.get(tool)
            try:
                recorded = self._find(call, {**(defaults or {}), **(definition.defaults if definition else {})})
            except ReplayError as miss:
                self.miss = miss
                raise
            self._used.add(recorded)
            self._writes += [recorded] * recorded.is_write
            self._runs.sort(key=lambda calls: recorded not in calls)
            result = ToolResult(self._unmask(recorded.call.result or ""), recorded.call.is_error)
            self.log.append(tool_result(result.text, sent["id"], name=tool, is_error=result.is_error))
            return result

    def stop(self, reason: str) -> ReplayError:
        """End the replay for a reason other than a miss, and return the error to raise."""
        self.miss = self.miss or ReplayError(reason)
        return self.miss

    def refuse(self, name: str, kind: str) -> ReplayError:
        """`stop`, for something that could change the world and cannot be replayed."""
        return self.stop(f"{name} is {kind}, which cannot be replayed. If it is safe to run, pass --live-tool {name}.")

    def _find(self, call: Call, defaults: Mapping[str, Any]) -> RecordedCall:
        if any(recorded.delegates for recorded in self._recordings.by_tool.get(call.tool, ())):
            raise ReplayError(
                f"{call.tool} runs a sub-agent, which a replayed result would skip. If that is all it does, pass "
                f"--live-tool {call.tool}. The sub-agent's tools are still replayed."
            )

        def is_equal(recorded: RecordedCall) -> bool:
            return recorded.call.tool == call.tool and has_equal_arguments(recorded.call, call, defaults)

        own = [list(filter(is_equal, calls)) for calls in self._runs]
        if found := self._pick_own(own):
            return found
        effect = effect_of(call, self._prepared.effects).effect
        if (effect != "read" or hand_over_target(call)) and (
            found := self._find_by_goal(call, is_write=effect == "write")
        ):
            return found
        others = list(filter(is_equal, self._recordings.by_tool.get(call.tool, ()))) if effect == "read" else []
        if not any(own) and (found := self._pick_shared(others)):
            return found
        raise ReplayError(self._explain_miss(call, [recorded for calls in own for recorded in calls] or others))

    def _pick_own(self, runs: list[list[RecordedCall]]) -> RecordedCall | None:
        """Of equal calls, those recorded in the state most like the trial's answer in order. The last repeats."""
        usable = [
            (len(list_differing_writes(recorded, self._writes)), rank, recorded)
            for rank, calls in enumerate(runs)
            for recorded in filter(self._holds, calls)
        ]
        best = min((entry[:2] for entry in usable), default=None)
        series = [entry[2] for entry in usable if entry[:2] == best]
        return next((recorded for recorded in series if recorded not in self._used), series[-1] if series else None)

    def _pick_shared(self, equal: list[RecordedCall]) -> RecordedCall | None:
        if any(recorded.call.value != equal[0].call.value for recorded in equal):
            return None
        for recorded in filter(self._holds, equal):
            # A result that names its own day would contradict the dates that were moved.
            text = recorded.call.result or ""
            if make_date_mover(self._prepared.case, recorded.day, self._today)(text) == text:
                return recorded
        return None

    def _holds(self, recorded: RecordedCall) -> bool:
        """A write's result is given only once."""
        now, then = (sum(map(recorded.is_same_write, writes)) for writes in (self._writes, recorded.writes_before))
        return not (recorded.is_write and now > then) and find_conflicting_write(recorded, self._writes) is None

    def _find_by_goal(self, call: Call, *, is_write: bool) -> RecordedCall | None:
        """The recorded call of an open goal that this call meets. Raises `WrongWriteError`."""
        run = self._prepared.secrets.align(Run(started_at=self._today.isoformat(), messages=self.log))
        candidates = Candidates(self._prepared, run, MissingDataPolicy())
        latest = next(reversed(candidates.calls.values()))
        meets_a_goal = False
        for calls in self._runs or [[]]:
            by_goal = {recorded.goal: recorded for recorded in calls if recorded.goal}
            for goal in self._list_met_goals(candidates, latest, by_goal):
                if goal in by_goal and self._holds(by_goal[goal]):
                    return by_goal[goal]
                meets_a_goal = True
        if is_write and not meets_a_goal and not candidates.is_allowed(latest):
            raise WrongWriteError(f"{_describe(call)} is a write that meets no goal.")
        return None

    def _list_met_goals(self, candidates: Candidates, call: Call, by_goal: Mapping[str, RecordedCall]) -> Iterator[str]:
        # The agent was given the recorded results, so those are what a bound argument must come from.
        facts = RunFacts(self._today, sources={goal: recorded.call for goal, recorded in by_goal.items()})
        done = {write.goal for write in self._writes}
        for number, goal in self._prepared.tool_goals.items():
            expected = self._prepared.arguments[number]
            is_open = goal.tool_name == call.tool and goal.name not in done
            if is_open and arguments_match(expected, candidates.relevant_arguments(expected, call), facts):
                yield goal.name

    def _explain_miss(self, call: Call, equal: list[RecordedCall]) -> str:
        start, remedy = f"No recorded result for {_describe(call)}", "Record a run of this case that makes this call"
        if effect_of(call, self._prepared.effects).effect is None:
            remedy += f", or say with --tools whether {call.tool} reads or writes"
        if equal and (write := find_conflicting_write(equal[-1], self._writes)):
            when = "before" if write in self._writes else "after"
            return f"{start}: it was recorded {when} {_describe(write.call)}, which may change it. {remedy}."
        if len({recorded.call.result for recorded in equal}) > 1:
            return f"{start}: the runs that make this call disagree on its result. {remedy}."
        own = [recorded for calls in self._runs for recorded in calls]
        known = [one for one in own if one.call.tool == call.tool] or self._recordings.by_tool.get(call.tool) or own
        nearest = max((_describe(one.call) for one in known), key=partial(fuzz.ratio, _describe(call)), default="")
        hint = f" The nearest recorded call is {nearest}." if nearest else ""
        return f"{start}{'' if self._runs else ', and no recorded run is for this case'}.{hint} {remedy}."

    def _unmask(self, text: str) -> str:
        """Put back the secrets that the user sent. Any other stays a placeholder, which the agent can pass on."""
        if PREFIX not in text:
            return text
        is_json = not isinstance(parse(text), str)
        escaped = {name: json.dumps(value, ensure_ascii=False)[1:-1] for name, value in self._secrets.items()}
        return str(unmask(text, escaped if is_json else self._secrets))


def _find_system_prompt(run: Run) -> str:
    own = (message for message in run.messages if message["role"] == "system" and not message.get("internal"))
    return next((message["content"] or "" for message in own), "")


def _describe(call: Call) -> str:
    return f"{call.tool}({call.raw_arguments[:160] if call.arguments is None else format_arguments(call.arguments)})"
