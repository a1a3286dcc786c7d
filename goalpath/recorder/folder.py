"""The files of a recording's folder."""

import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from goalpath.distill.saving import case_path, run_path, save_pair
from goalpath.files.cases import case_hash, load_case
from goalpath.formats.tool_lists import tools_in
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import read_json, safe_name
from goalpath.schemas.run import Message, Run, save_run
from goalpath.schemas.tool import Tool, save_tools


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.tools = path / "tools.json"

    def case(self, name: str) -> Path:
        return case_path(self.path, name)

    def _run_without_case(self, name: str) -> Path:
        """Such runs stay out of `runs`, so that all of those can be scored."""
        return self.path / "runs-without-case" / self.case(name).name

    def _files(self, name: str) -> list[Path]:
        return [self.case(name), run_path(self.path, name), self._run_without_case(name)]

    def free_name(self, number: int, messages: list[Message]) -> str:
        """The first free number from `number` on, and the user's first words."""
        opening = next((m["content"] for m in messages if m["role"] == "user" and not m.get("internal")), None)
        words = "-".join(re.findall(r"[^\W_]+", (opening or "")[:200].lower())[:6])[:40].rstrip("-") or "chat"
        names = (safe_name(f"{free:03}-{words}") for free in count(number))
        return next(name for name in names if not any(path.exists() for path in self._files(name)))

    def hash_of(self, name: str) -> str | None:
        """None if there is no such case."""
        try:
            return case_hash(load_case(self.case(name))) if self.case(name).exists() else None
        except InputError:
            return "unreadable"

    def save(self, run: Run, case: Case | None) -> None:
        if case:
            save_pair(case, run, self.path)
            self._run_without_case(run.id).unlink(missing_ok=True)
        else:
            self.remove(run.id)
            save_run(run, self._run_without_case(run.id))

    def remove(self, name: str) -> None:
        for path in self._files(name):
            path.unlink(missing_ok=True)

    def add_tools(self, seen: Mapping[str, Tool]) -> dict[str, Tool]:
        """Gives all the file's tools. A definition that was seen replaces the file's, except for an effect there."""
        before = {tool.name: tool for tool in tools_in(read_json(self.tools))} if self.tools.exists() else {}
        tools = before | dict(seen)
        tools |= {name: tools[name].model_copy(update={"effect": t.effect}) for name, t in before.items() if t.effect}
        if tools != before:
            save_tools(list(tools.values()), self.tools)
        return tools
