"""`goalpath record`."""

import logging
import shlex
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from goalpath.cli import options
from goalpath.files.runs import RUNS_FOLDER
from goalpath.recorder import DEFAULT_PORT, DEFAULT_TIMEOUT
from goalpath.report.console import err, pluralize, say, styled, warn
from goalpath.schemas.errors import InputError

if TYPE_CHECKING:
    from goalpath.api.recording import RecordingResult

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@click.command()
@click.option("--upstream", required=True, metavar="URL", help="The base URL that your agent uses now.")
@options.output_dir("Where cases/, runs/, tools.json and the journal go. An interrupted recording there is recovered.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    metavar="N",
    help=f"Default {DEFAULT_PORT}; 0 takes any free port.",
)
@options.tools
@click.option("--agent", metavar="NAME", help="The agent's name in the cases.")
@options.redact
@options.redact_pattern
@click.option(
    "--poll",
    is_flag=True,
    help="Run no proxy, but read an Orchestrate server's new runs. Log in with WO_API_KEY or GOALPATH_AGENT_TOKEN, "
    "or give --upstream adk for the active environment of Orchestrate's Agent Development Kit.",
)
@click.option(
    "--cassette",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Store each model response here, and answer an equal request from it.",
)
@click.option(
    "--offline", is_flag=True, help="Never contact the upstream. A request that the cassette lacks is an error."
)
@click.option("--model", metavar="MODEL", help="A litellm model that writes the stories when the recording ends.")
@options.api_base
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Listen here instead of on loopback.")
@click.option(
    "--allow-host",
    "allow_hosts",
    multiple=True,
    metavar="NAME",
    help="Also accept this name in the Host and Origin headers, such as host.docker.internal. May be repeated.",
)
@click.option(
    "--certificate",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Serve HTTPS with the certificate and private key in this PEM file, as boto3 requires.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=DEFAULT_TIMEOUT,
    metavar="SECONDS",
    help="Answer 504 when the upstream is silent for this long. Default 600.",
)
@options.env_file
def command(upstream: str, output_dir: Path, **settings: Any) -> None:
    """Turn live chats into cases, through a local proxy.

    Give your agent the proxy's address as its base URL, use it as always, and press Ctrl+C when you are done. A request
    for /x/y goes to URL/x/y. The OpenAI, Anthropic, Gemini, Bedrock, Ollama and Orchestrate protocols are recognised
    without a flag.
    """
    from goalpath.api.recording import record

    with _log_to_terminal(), _catch_stop_signal() as ended, record(upstream, output_dir, **settings) as recording:
        if settings["poll"]:
            say("Reading new runs from ", (recording.url, "bold"), ". Chat there as always.")
        else:
            say("Recording on ", (recording.url, "bold"), f", which forwards to {recording.upstream}")
            say("Give that to your agent as its base URL.")
        say("Press Ctrl+C to finish.")
        while not ended.wait(0.5):  # With a limit, since Windows does not interrupt an endless wait.
            pass
        logging.getLogger("goalpath").setLevel(logging.WARNING)
        say("\nSaving. Another Ctrl+C leaves the rest for the next recording in this folder.")
    _print_summary(recording.result, output_dir)
    if recording.result.unwritten:
        raise InputError(f"{output_dir}: not everything could be written. Make room, and start record here again.")
    if missed := recording.result.missed:
        raise InputError(f"The cassette could not answer {pluralize(missed, 'request')}. Record without --offline.")


def _print_summary(result: "RecordingResult", folder: Path) -> None:
    from goalpath.files.cases import load_case
    from goalpath.report.case_summary import print_new_cases

    say(
        (
            f"Recorded {pluralize(result.exchanges, 'exchange')} and saved {pluralize(len(result.cases), 'case')}.",
            "bold",
        )
    )
    cases = {}
    for path in result.cases:
        with suppress(InputError):  # Someone may be editing it.
            cases[path] = load_case(path)
    print_new_cases(cases)
    if result.replayed:
        say(f"Answered from the cassette: {result.replayed:,}")
    if result.tools:
        say(f"Tool definitions: {result.tools}")
    _print_counts("Passed on, but not understood", result.not_understood)
    _print_counts("Passed on, but not readable", result.unreadable)
    _print_counts("Failed", result.failed)
    _print_counts("Not stored", result.unwritten)
    if result.not_updated:
        say(("Deleted or edited, so their new turns are only in the journal:", "yellow"))
        say("\n".join(f"  {name}" for name in result.not_updated))
    if result.cases:
        say("\nRead the cases, then score runs against them:")
        say("  ", shlex.join(["goalpath", "score", str(folder / "cases"), str(folder / RUNS_FOLDER)]))
    elif any("status 404" in description for description in result.failed):
        say("A 404 often means that /v1 appears in both --upstream and the agent's base URL, or in neither.")


def _print_counts(heading: str, counts: Mapping[str, int]) -> None:
    if counts:
        say((f"{heading}:", "yellow"))
    for description, count in counts.items():
        say(f"  {count:,} × {description}")


@contextmanager
def _catch_stop_signal() -> Iterator[threading.Event]:
    """An event that the first signal sets. A second Ctrl+C interrupts."""
    ended = threading.Event()

    def end(number: int, _frame: object) -> None:
        if ended.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        ended.set()

    # Under nohup, a hang-up stays ignored.
    numbers = [n for n in _STOP_SIGNALS if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, end) for number in numbers}
    try:
        yield ended
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class _TerminalHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            if record.levelno >= logging.WARNING:
                warn(record.getMessage())
            elif err.is_terminal:
                err.print(styled((record.getMessage(), "dim")))


@contextmanager
def _log_to_terminal() -> Iterator[None]:
    logger, handler = logging.getLogger("goalpath"), _TerminalHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
