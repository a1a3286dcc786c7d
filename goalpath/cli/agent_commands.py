"""What `chat` and `evaluate` share: the options that describe an agent, and protection from its code."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import NoReturn

import click

from goalpath.cli import options
from goalpath.cli.options import Command
from goalpath.recorder import DEFAULT_PORT
from goalpath.simulator.agents.registry import describe_agent_kinds
from goalpath.simulator.config import DEFAULT_TURN_TIMEOUT
from goalpath.simulator.user_code import override_zero_exit

_GRACE_SECONDS = 5

_OPTIONS = (
    click.option(
        "-a",
        "--agent",
        required=True,
        metavar="SPEC",
        help=f"{describe_agent_kinds()}. A model needs --tools.",
    ),
    click.option(
        "--agent-name",
        metavar="NAME",
        help="Which of the server's agents to use, instead of the case's. For openai:URL it is sent as the model.",
    ),
    options.tools,
    click.option("--system-prompt", type=options.PATH, metavar="FILE", help="For model:NAME, its instructions."),
    click.option("--allow-writes", is_flag=True, help="For model:NAME, also run a server's tools that may write."),
    options.api_base,
    click.option(
        "--upstream", metavar="URL", help="For openai:URL, its model's address. Calls are recorded on their way there."
    ),
    click.option(
        "--port",
        type=click.IntRange(1, 65535),
        metavar="N",
        help=f"With --upstream, the recorder's port.  [default: {DEFAULT_PORT}]",
    ),
    click.option(
        "--turn-timeout",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        default=DEFAULT_TURN_TIMEOUT,
        show_default=True,
        help="How long the agent may take to answer.",
    ),
)


def agent_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def _is_own_process() -> bool:
    """False if the command runs inside another program, which has replaced standard output."""
    return sys.stdout is sys.__stdout__


@contextmanager
def redirect_stdout_to_stderr() -> Iterator[None]:
    """Keep what an agent prints, also through a child process, out of standard output."""
    with ExitStack() as stack:
        if _is_own_process():
            sys.stdout.flush()
            saved = os.dup(1)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, 1)
            stack.callback(sys.stdout.flush)
            os.dup2(2, 1)
        stack.enter_context(redirect_stdout(sys.stderr))
        yield


def force_exit(status: int) -> NoReturn:
    """Exit with `status`, even if the agent left a thread that hangs or an exit handler that calls `os._exit(0)`."""
    if _is_own_process():
        sys.stdout.flush()
        os.dup2(2, 1)  # What such code prints must not follow the output.
        override_zero_exit(status)
        watchdog = threading.Timer(_GRACE_SECONDS, os._exit, [status])
        watchdog.daemon = True
        watchdog.start()
    sys.exit(status)
