"""What `chat` and `evaluate` share: the options that describe an agent, and care for running a user's code."""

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

_GRACE_SECONDS = 5

_OPTIONS = (
    click.option(
        "-a",
        "--agent",
        required=True,
        metavar="SPEC",
        help="python:FILE_OR_MODULE:NAME, orchestrate:URL, model:NAME (with --tools) or openai:URL.",
    ),
    click.option(
        "--agent-name",
        metavar="NAME",
        help="Which of the server's agents is meant, in place of the case's. For openai:URL it is sent as the model.",
    ),
    options.tools,
    click.option("--system-prompt", type=options.PATH, metavar="FILE", help="For model:NAME, its instructions."),
    click.option("--allow-writes", is_flag=True, help="For model:NAME, also run a server's tools that may write."),
    options.api_base,
    click.option("--upstream", metavar="URL", help="For openai:URL, its model's address: record its calls on the way."),
    click.option(
        "--port",
        type=click.IntRange(1, 65535),
        metavar="N",
        help=f"With --upstream, the recorder's.  [default: {DEFAULT_PORT}]",
    ),
    click.option(
        "--turn-timeout",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="How long the agent may take to answer.  [default: 300]",
    ),
)


def agent_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def _owns_stdout() -> bool:
    """False where the command runs inside another program, which has put a stream of its own there."""
    return sys.stdout is sys.__stdout__


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Keep what an agent prints, also through a child process, out of standard output."""
    with ExitStack() as stack:
        if _owns_stdout():
            sys.stdout.flush()
            saved = os.dup(1)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, 1)
            stack.callback(sys.stdout.flush)
            os.dup2(2, 1)
        stack.enter_context(redirect_stdout(sys.stderr))
        yield


def exit_in_any_case(status: int) -> NoReturn:
    """Exit, although a tool that hung may still hold a thread for which Python would wait for ever."""
    if _owns_stdout():
        sys.stdout.flush()
        os.dup2(2, 1)  # Nor may it add to the output.
        watchdog = threading.Timer(_GRACE_SECONDS, os._exit, [status])
        watchdog.daemon = True
        watchdog.start()
    sys.exit(status)
