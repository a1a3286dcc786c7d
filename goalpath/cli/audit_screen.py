"""The screen of `audit review`: the standing label and the challenge side by side."""

import getpass
import json
import textwrap
from collections.abc import Callable
from functools import partial
from typing import Literal

from prompt_toolkit import Application
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import ConditionalContainer, Dimension, FormattedTextControl, HSplit, Layout, VSplit, Window
from prompt_toolkit.widgets import TextArea

from goalpath.audit.agenda import Item, agenda
from goalpath.audit.rulings import rule_in_review
from goalpath.audit.store import Store
from goalpath.report.audit import evidence_line, flip_lines
from goalpath.report.console import printable
from goalpath.schemas.errors import InputError
from goalpath.text.json_text import parse_json
from goalpath.versions.entries import Decision, Label, Ruling

Mode = Literal["reading", "editing", "reasoning"]
Lines = list[tuple[str, str]]
"""Each with its style."""

_KEYS: dict[Mode, str] = {
    "reading": "[a]ccept  [r]eject  [e]dit  [s]kip  [q]uit  ↑↓ scroll",
    "editing": "Ctrl-S accept this label  Esc back",
    "reasoning": "Enter confirm  Esc back",
}
_PAGE = 10
_ROWS_AROUND = 3
"""The title, the message and the keys."""


def run_review(store: Store, by: str | None) -> int:
    """Each ruling is in the ledger before the next item shows. Returns how many are still open."""
    screen = _Screen(store, (by or "").strip() or getpass.getuser())
    if screen.items:
        screen.application.run()
    return len(agenda(store))


def _standing(item: Item) -> Lines:
    lines = [("bold", "Standing label"), *(("", line) for line in item.label)]
    return lines + _section("Earlier rulings", [("", line) for line in item.precedent])


def _challenge(item: Item) -> Lines:
    if item.after is None:
        return [("bold", "No challenge"), ("", item.rationale)]
    return [
        ("bold", "Challenge"),
        *(("ansiyellow", line) for line in item.change),
        ("", item.rationale),
        *_section("Verdicts it would flip", [("", line) for line in flip_lines(item.flips) or ["none"]]),
        *_section("Evidence", [("", f"• {evidence_line(evidence)}") for evidence in item.evidence]),
    ]


def _section(title: str, lines: Lines) -> Lines:
    return [("", ""), ("bold", title), *lines] if lines else []


class _Screen:
    def __init__(self, store: Store, by: str) -> None:
        self.store, self.by = store, by
        self.items = agenda(store)
        self.skipped: set[str] = set()
        self.mode: Mode = "reading"
        self.decision: Decision = "skip"
        self.own: Label | None = None
        self.message = ""
        self.scroll = 0
        self.editor = TextArea(scrollbar=True)
        self.reason = TextArea(multiline=False, prompt=lambda: f"Reason to {self.decision}: ")
        self.left = self._pane(_standing)
        right = [
            ConditionalContainer(self._pane(_challenge), ~self._is("editing")),
            ConditionalContainer(self.editor, self._is("editing")),
        ]
        body = [
            Window(FormattedTextControl(self._title), height=1, style="reverse"),
            VSplit([self.left, Window(width=3, char=" "), HSplit(right, width=Dimension(weight=1, preferred=0))]),
            Window(FormattedTextControl(self._message), dont_extend_height=True, wrap_lines=True, style="ansired"),
            ConditionalContainer(self.reason, self._is("reasoning")),
            Window(FormattedTextControl(self._hints), height=1, style="reverse"),
        ]
        self.application: Application[None] = Application(
            Layout(HSplit(body), self.left), key_bindings=self._keys(), full_screen=True
        )

    def _is(self, mode: Mode) -> Condition:
        return Condition(lambda: self.mode == mode)

    def _title(self) -> str:
        return printable(f" {len(self.items)} to go | {self.items[0].id} | {self.items[0].case}").replace("\n", " ")

    def _hints(self) -> str:
        hidden = self._length() - self.scroll - (self.application.output.get_size().rows - _ROWS_AROUND)
        return _KEYS[self.mode] + (f" ({hidden} more lines)" if hidden > 0 and self.mode == "reading" else "")

    def _length(self) -> int:
        return max(len(self._wrapped(content)) for content in (_standing, _challenge))

    def _message(self) -> str:
        return printable(self.message)

    def _pane(self, content: Callable[[Item], Lines]) -> Window:
        def text() -> StyleAndTextTuples:
            return [(style, f"{line}\n") for style, line in self._wrapped(content)[self.scroll :]]

        control = FormattedTextControl(text, focusable=True, show_cursor=False)
        return Window(control, wrap_lines=True, width=Dimension(weight=1, preferred=0))

    def _wrapped(self, content: Callable[[Item], Lines]) -> Lines:
        width = max((self.application.output.get_size().columns - 3) // 2, 10)
        parts = ((style, part) for style, text in content(self.items[0]) for part in printable(text).split("\n"))
        wrap = partial(textwrap.wrap, width=width, subsequent_indent="  ", break_on_hyphens=False)
        return [(style, line) for style, part in parts for line in wrap(part) or [""]]

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()
        actions: dict[Mode, dict[str, Callable[[], None]]] = {
            "reading": {
                "a": partial(self._ask_reason, "accept"),
                "r": partial(self._ask_reason, "reject"),
                "s": partial(self._ask_reason, "skip"),
                "e": self._edit,
                "q": self._quit,
                "up": partial(self._move, -1),
                "down": partial(self._move, 1),
                "pageup": partial(self._move, -_PAGE),
                "pagedown": partial(self._move, _PAGE),
            },
            "editing": {"c-s": self._take_edit, "escape": self._read},
            "reasoning": {"enter": self._rule, "escape": self._read},
        }
        for mode, bound in actions.items():
            for key, action in (bound | {"c-c": self._quit}).items():
                keys.add(key, filter=self._is(mode), eager=True)(partial(_on_key, action))
        return keys

    def _quit(self) -> None:
        self.application.exit()

    def _move(self, lines: int) -> None:
        self.scroll = max(min(self.scroll + lines, self._length() - 1), 0)

    def _enter(self, mode: Mode, focus: Window | TextArea, message: str = "") -> None:
        self.mode, self.message = mode, message
        self.application.layout.focus(focus)

    def _read(self, message: str = "") -> None:
        self._enter("reading", self.left, message)

    def _ask_reason(self, decision: Decision, own: Label | None = None) -> None:
        self.decision, self.own, self.reason.text = decision, own, ""
        self._enter("reasoning", self.reason)

    def _edit(self) -> None:
        item = self.items[0]
        self.editor.document = Document(json.dumps(item.after or item.before, indent=2, ensure_ascii=False), 0)
        self._enter("editing", self.editor)

    def _take_edit(self) -> None:
        item = self.items[0]
        try:
            label = parse_json(self.editor.text, "The label")
            self.store.validate(item.case, label or {}, "The label")
        except InputError as error:
            self.message = str(error)
            return
        self._ask_reason("accept", None if label == item.after else label)

    def _rule(self) -> None:
        item, reason = self.items[0], self.reason.text.strip()
        if not reason and self.decision != "skip":
            self.message = "Give a reason. The ledger keeps it for whoever reads this label next."
            return
        try:
            ruling = Ruling(id=item.id, decision=self.decision, by=self.by, reason=reason)
            obstacle = rule_in_review(self.store, ruling, self.own)
        except InputError as error:
            self._read(str(error))
            return
        if self.decision == "skip":
            self.skipped.add(item.id)
        self.scroll = 0
        self._read(f"{obstacle} Your ruling is on record, and changed nothing." if obstacle else "")
        if waiting := [other for other in agenda(self.store) if other.id not in self.skipped]:
            self.items = waiting
        else:
            self._quit()


def _on_key(action: Callable[[], None], _event: object) -> None:
    action()
