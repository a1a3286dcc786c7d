"""The files of a conversation that is still going on."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from goalpath.distill.case import distill
from goalpath.distill.saving import case_path, run_path, save_pair
from goalpath.llm.model import Model
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import read_bytes, safe_name
from goalpath.schemas.run import Message, Run, save_run
from goalpath.schemas.tool import Tool
from goalpath.simulator.turns import now

_WORDS_IN_A_NAME = 6


class NoCase(InputError):
    """The conversation gives no case. It is kept in `unfinished/`."""


class Draft:
    """It writes over no file that it did not write itself, or that someone has edited since."""

    def __init__(self, folder: Path, name: str | None, tools: Sequence[Tool], agent: str | None) -> None:
        self.messages: list[Message] = []
        self.agent = agent
        self._folder = folder
        self._wanted = name
        self._tools = tools
        self._started_at = now()
        self._name: str | None = None
        self._written: bytes | None = None

    def add(self, messages: list[Message]) -> None:
        self.messages += messages
        with suppress(NoCase):  # A later turn may still give one.
            self.save()

    def save(self, model: Model | None = None) -> Case:
        """`model` writes the story. Raises `NoCase`."""
        name = self._own_name()
        run = Run(id=name, started_at=self._started_at, messages=self.messages)
        try:
            case = distill(run, self._tools, agent=self.agent, model=model)
        except InputError as error:
            save_run(run, self._unfinished(name))
            raise NoCase(f"{error} The conversation is in {self._unfinished(name)}.") from None
        self._written = read_bytes(save_pair(case, run, self._folder))
        self._unfinished(name).unlink(missing_ok=True)
        return case

    def _own_name(self) -> str:
        if self._name is None or self._content(self._name) != self._written:
            opening = (self.messages[0]["content"] or "") if self.messages else ""
            stem = safe_name(self._wanted or "-".join(re.findall(r"\w+", opening.lower())[:_WORDS_IN_A_NAME]) or "chat")
            names = (stem if number == 1 else safe_name(f"{stem}-{number}") for number in count(1))
            self._name, self._written = next(filter(self._is_free, names)), None
        return self._name

    def _is_free(self, name: str) -> bool:
        paths = case_path(self._folder, name), run_path(self._folder, name), self._unfinished(name)
        return not any(path.exists() for path in paths)

    def _content(self, name: str) -> bytes | None:
        path = case_path(self._folder, name)
        return read_bytes(path) if path.exists() else None

    def _unfinished(self, name: str) -> Path:
        return self._folder / "unfinished" / f"{name}.json"
