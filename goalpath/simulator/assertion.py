"""A verdict as an assertion, for any test framework."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

from goalpath.evaluator.scoring import score_run
from goalpath.files.cases import load_case, parse_case
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import StrPath
from goalpath.schemas.run import Run
from goalpath.schemas.tool import Tool
from goalpath.schemas.verdict import Verdict
from goalpath.simulator.live_messages import messages_in
from goalpath.simulator.transcript import entries_of
from goalpath.simulator.turns import now
from goalpath.tools.sources import load_tools


def assert_passes(
    case: Case | StrPath | dict[str, Any], messages: Any, *, tools: StrPath | Iterable[Tool] = ()
) -> None:
    """Raise `AssertionError`, with the reasons and the conversation, unless the verdict is `pass`.

    `case` is a case, its file or its JSON value. `messages` is a `Run`, or today's conversation as a list of messages
    in any format that goalpath reads, LangChain's objects included.
    """
    __tracebackhide__ = True
    if not isinstance(case, Case):
        case = parse_case(case, "case", "case") if isinstance(case, dict) else load_case(case)
    try:
        run = messages if isinstance(messages, Run) else Run(started_at=now(), messages=messages_in(messages))
    except ValueError as error:
        raise InputError(f"The messages cannot be read: {error}.") from None
    verdict = score_run(case, run, tools=load_tools(tools) if isinstance(tools, str | PathLike) else tools)
    if verdict.verdict != "pass":
        raise AssertionError(explained(verdict, run))


def explained(verdict: Verdict, run: Run) -> str:
    """The reasons of a run that did not pass, then its messages under the numbers that the reasons use."""
    lines = [f"{verdict.case} {'failed' if verdict.verdict == 'fail' else 'could not be judged'}:"]
    lines += [*(f"  {reason}" for reason in verdict.reasons), ""]
    for number, message in enumerate(run.messages, 1):
        lines += [f"{number:>3} {kind:<7}" + text.replace("\n", "\n" + " " * 11) for kind, text in entries_of(message)]
    return "\n".join(lines).rstrip()
