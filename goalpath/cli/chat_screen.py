"""The terminal side of `goalpath chat`."""

import sys
from collections import Counter
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter

from goalpath.distill.saving import case_path
from goalpath.llm.model import Model
from goalpath.report.console import counted, say, warn
from goalpath.schemas.files import decode
from goalpath.schemas.run import Message
from goalpath.simulator.agents.agent import AgentError
from goalpath.simulator.chat import Chat
from goalpath.simulator.draft import NoCase
from goalpath.simulator.transcript import Entry, entries_of

_COMMANDS = {"/new": "save, and begin another conversation", "/quit": "save and leave", "/help": "show the commands"}
_HELP = "/new begins another conversation. /quit or Ctrl-D leaves. Ctrl-C stops a turn. Each turn is saved."
_MARKS = {
    "user": ("you> ", "bold"),
    "agent": ("agent> ", "bold green"),
    "call": ("  → ", "cyan"),
    "result": ("  ← ", "dim"),
    "failed": ("  ✗ ", "red"),
}


class Screen:
    def __init__(self, folder: Path, story_writer: Model | None) -> None:
        self.trouble = False
        """A turn broke off, or a conversation gave no case."""
        self._folder = folder
        self._story_writer = story_writer
        self._prompt: PromptSession[str] | None = None
        if sys.stdin.isatty() and sys.stdout.isatty():
            completer = WordCompleter(list(_COMMANDS), meta_dict=_COMMANDS, sentence=True)
            self._prompt = PromptSession([("bold", "you> ")], completer=completer, complete_while_typing=False)

    def hold(self, chat: Chat) -> bool:
        """One conversation, from its first line to its case. Says whether another is wanted."""
        if self._prompt:
            say((_HELP, "dim"))
        while (text := self._read()) not in ("/new", "/quit", "/exit"):
            if text.startswith("/") and text[1:].isalpha():
                say((_HELP, "dim"))
            elif text:
                self._turn(chat, text)
        if chat.draft.messages:
            self._save(chat)
        else:
            say(("Nothing to save.", "dim"))
        return text == "/new"

    def _read(self) -> str:
        try:
            if self._prompt:
                return self._prompt.prompt().strip()
            return decode(sys.stdin.buffer.readline() or b"/quit", "standard input").strip()
        except (EOFError, KeyboardInterrupt):
            return "/quit"

    def _turn(self, chat: Chat, text: str) -> None:
        live: Counter[Entry] = Counter()

        def watch(message: Message) -> None:
            for entry in entries_of(message):
                live[entry] += 1
                _print(entry)

        if not self._prompt:
            _print(Entry("user", text))
        try:
            answer = chat.send(text, watch)
        except (AgentError, KeyboardInterrupt) as error:
            self.trouble |= isinstance(error, AgentError)
            made_calls = any(entry.kind == "call" for entry in live)
            outcome = "Its calls stay in the case." if made_calls else "It is left out of the case."
            warn(f"{error}\nThe turn broke off. {outcome}".strip())
            return
        for entry in (entry for message in answer for entry in entries_of(message)):
            live[entry] -= 1
            if live[entry] < 0:
                _print(entry)

    def _save(self, chat: Chat) -> None:
        try:
            case = chat.draft.save(self._story_writer)
        except NoCase as error:
            self.trouble = True
            warn(str(error))
            return
        goals = ", ".join(goal.name for goal in case.named_goals)
        say(f"Saved {case_path(self._folder, case.name)} with {counted(len(case.named_goals), 'goal')}: {goals}")
        notes = case.goalpath.origin.notes if case.goalpath.origin else ()
        for note in filter(None, (chat.conversation.blind, *notes)):
            warn(note)


def _print(entry: Entry) -> None:
    mark, style = _MARKS[entry.kind]
    say((mark, style), (entry.text, "" if entry.kind in ("user", "agent") else style))
