"""`goalpath chat`: the prompt and the transcript in the terminal."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter

from goalpath.api.evaluating import chat
from goalpath.cli import options
from goalpath.cli.agent_commands import agent_options, force_exit
from goalpath.distill.writer import DatasetWriter
from goalpath.masking.masker import Masker
from goalpath.report.case_summary import print_new_cases
from goalpath.report.console import say, warn
from goalpath.schemas.run import Message
from goalpath.simulator.agents.interface import AgentError
from goalpath.simulator.chat_session import NoCaseError
from goalpath.simulator.live_messages import TranscriptLine, format_message
from goalpath.text.encoding import decode

_COMMANDS = {"/new": "save, and begin another conversation", "/quit": "save and leave", "/help": "show the commands"}
_HELP = "/new begins another conversation. /quit or Ctrl-D leaves. Ctrl-C stops a turn. Each turn is saved."
_PREFIXES = {
    "user": ("you> ", "bold"),
    "agent": ("agent> ", "bold green"),
    "call": ("  → ", "cyan"),
    "result": ("  ← ", "dim"),
    "failed": ("  ✗ ", "red"),
}


@click.command()
@options.output_dir("Write cases/ and runs/ here.")
@agent_options
@click.option("--name", metavar="NAME", help="The case's name.  [default: the first words of the chat]")
@click.option("--model", metavar="MODEL", help="A model that writes the story.")
@options.env_file
def command(output_dir: Path, **arguments: Any) -> None:
    """Chat with an agent, watch its tool calls, and keep the conversation as a case.

    It is saved after each turn. Type /new to begin another, and /quit or Ctrl-D to leave. Without a terminal, each line
    of standard input is one turn.
    """
    terminal = _ChatTerminal()
    while not terminal.has_quit:
        try:
            case = chat(
                terminal.read_prompts(),
                output_dir=output_dir,
                on_message=terminal.show_streamed,
                on_answer=terminal.show_answer,
                on_error=terminal.show_error,
                on_warning=warn,
                **arguments,
            )
        except NoCaseError as error:
            terminal.show_no_case(error)
        else:
            print_new_cases({DatasetWriter(output_dir).case_path(case.name): case})
    force_exit(2 if terminal.had_error else 0)


class _ChatTerminal:
    def __init__(self) -> None:
        self.has_quit = False
        self.had_error = False
        """A turn failed, or a conversation gave no case."""
        self._streamed: Counter[TranscriptLine] = Counter()
        self._masker = Masker()
        self._previous: list[Message] = []
        self._prompt: PromptSession[str] | None = None
        if sys.stdin.isatty() and sys.stdout.isatty():
            completer = WordCompleter(list(_COMMANDS), meta_dict=_COMMANDS, sentence=True)
            self._prompt = PromptSession([("bold", "you> ")], completer=completer, complete_while_typing=False)

    def read_prompts(self) -> Iterator[str]:
        """Yield the user's turns of one conversation."""
        if self._prompt:
            say((_HELP, "dim"))
        while (text := self._read_line()) not in ("/new", "/quit", "/exit"):
            if text.startswith("/") and text[1:].isalpha():
                say((_HELP, "dim"))
            elif text:
                for line in self._format({"role": "user", "content": text}):
                    if not self._prompt:
                        _print_line(line)
                self._streamed.clear()
                yield text
        self.has_quit = text != "/new"

    def show_streamed(self, message: Message) -> None:
        for line in self._format(message):
            self._streamed[line] += 1
            _print_line(line)

    def show_answer(self, answer: list[Message]) -> None:
        """Print the lines that were not streamed."""
        for line in (line for message in answer for line in self._format(message)):
            self._streamed[line] -= 1
            if self._streamed[line] < 0:
                _print_line(line)

    def show_error(self, error: AgentError | KeyboardInterrupt) -> None:
        self.had_error |= isinstance(error, AgentError)
        made_calls = any(line.kind == "call" for line in self._streamed)
        outcome = "Its calls stay in the case." if made_calls else "It is left out of the case."
        warn(f"{self._masker.mask(str(error))}\nThe turn did not finish. {outcome}".strip())

    def show_no_case(self, error: NoCaseError) -> None:
        if error.path is None:
            say((str(error), "dim"))
        else:
            self.had_error = True
            warn(str(error))

    def _format(self, message: Message) -> Iterator[TranscriptLine]:
        self._masker.learn_messages([*self._previous, message])  # "What is your password?" marks the next as one.
        self._previous = [message]
        return format_message(self._masker.mask(message))

    def _read_line(self) -> str:
        try:
            if self._prompt:
                return self._prompt.prompt().strip()
            return decode(sys.stdin.buffer.readline() or b"/quit", "standard input").strip()
        except (EOFError, KeyboardInterrupt):
            return "/quit"


def _print_line(line: TranscriptLine) -> None:
    prefix, style = _PREFIXES[line.kind]
    say((prefix, style), (line.text, "" if line.kind in ("user", "agent") else style))
