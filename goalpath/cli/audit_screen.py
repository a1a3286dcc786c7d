"""The screen of `audit review`: the current label and the challenge side by side."""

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

from goalpath.audit.evidence import EvidenceContext, format_messages
from goalpath.audit.review_session import ReviewItem, ReviewSession
from goalpath.masking.masker import mask
from goalpath.report.audit_report import evidence_line, flip_lines
from goalpath.report.console import printable
from goalpath.schemas.errors import InputError
from goalpath.text.json_text import parse_json
from goalpath.versions.entries import Decision, Label, resolve_author

Mode = Literal["reading", "consulting", "editing", "giving_reason"]
Lines = list[tuple[str, str]]
"""Each line with its style."""

_KEY_HINTS: dict[Mode, str] = {
    "reading": "[a]ccept  [r]eject  [e]dit  [s]kip  [t]ranscript  [p]olicy  [q]uit  ↑↓",
    "consulting": "[t] next transcript  [p]olicy  Esc back  ↑↓ PgUp PgDn",
    "editing": "Ctrl-S accept this label  Esc back",
    "giving_reason": "Enter confirm  Esc back",
}
_PAGE_LINES = 10
_FRAME_ROWS = 3
"""The title, the message and the keys."""


def run_screen(session: ReviewSession, by: str | None) -> None:
    """Show the open items one by one. Each ruling is in the ledger before the next item shows."""
    screen = _ReviewScreen(session, resolve_author((by or "").strip()))
    if screen.items:
        screen.application.run()


def _format_label(item: ReviewItem) -> Lines:
    lines = [("bold", "Current label"), *(("", line) for line in item.label)]
    lines += _format_section("Where its values came from", [("", f"• {one.source}: {one.text}") for one in item.basis])
    return lines + _format_section("Earlier rulings", [("", line) for line in item.precedent])


def _format_challenge(item: ReviewItem) -> Lines:
    if item.after is None:
        return [("bold", "No challenge"), ("", item.rationale)]
    return [
        ("bold", "Challenge"),
        *(("ansiyellow", line) for line in item.change),
        ("", item.rationale),
        *_format_section("Dissent", [("ansired", item.dissent)] if item.dissent else []),
        *_format_section("Verdicts it would flip", [("", line) for line in flip_lines(item.flips) or ["none"]]),
        *_format_section("Evidence", [("", f"• {evidence_line(evidence)}") for evidence in item.evidence]),
    ]


def _format_policy(context: EvidenceContext) -> Lines:
    return [("bold", "Policy"), ("", context.policy or "None is known. Give `audit challenge` a --policy FILE.")]


def _format_transcript(context: EvidenceContext, number: int) -> Lines:
    if not context.runs:
        return [("bold", "No transcript"), ("", "The round has no runs for this label that can be read.")]
    number %= len(context.runs)
    lines = [("bold", f"Transcript {number + 1} of {len(context.runs)}")]
    for place, text in format_messages(context.runs[number]):
        lines += _format_section(place, [("", text)])
    return lines


def _format_section(title: str, lines: Lines) -> Lines:
    return [("", ""), ("bold", title), *lines] if lines else []


class _ReviewScreen:
    def __init__(self, session: ReviewSession, by: str) -> None:
        self.session, self.by = session, by
        self.items = session.list_items()
        self.shown = mask(self.items[:1])
        """The current item without its secrets. The editor gets the exact label, since that is what it saves."""
        self.skipped: set[str] = set()
        self.mode: Mode = "reading"
        self.decision: Decision = "skip"
        self.replacement: Label | None = None
        self.message = ""
        self.scroll = 0
        self.page: Lines = []
        """The policy or a transcript, wrapped. It takes the place of the current label."""
        self.next_run = 0
        self.editor = TextArea(scrollbar=True)
        self.reason = TextArea(multiline=False, prompt=lambda: f"Reason to {self.decision}: ")
        self.left = self._build_pane(self._wrap_left)
        right = [
            ConditionalContainer(self._build_pane(self._wrap_right), ~self._in_mode("editing")),
            ConditionalContainer(self.editor, self._in_mode("editing")),
        ]
        body = [
            Window(FormattedTextControl(self._title), height=1, style="reverse"),
            VSplit([self.left, Window(width=3, char=" "), HSplit(right, width=Dimension(weight=1, preferred=0))]),
            Window(FormattedTextControl(self._message), dont_extend_height=True, wrap_lines=True, style="ansired"),
            ConditionalContainer(self.reason, self._in_mode("giving_reason")),
            Window(FormattedTextControl(self._hints), height=1, style="reverse"),
        ]
        self.application: Application[None] = Application(
            Layout(HSplit(body), self.left), key_bindings=self._bind_keys(), full_screen=True
        )

    def _in_mode(self, mode: Mode) -> Condition:
        return Condition(lambda: self.mode == mode)

    def _title(self) -> str:
        return printable(f" {len(self.items)} to go | {self.items[0].id} | {self.items[0].case}").replace("\n", " ")

    def _hints(self) -> str:
        hidden = self._count_lines() - self.scroll - (self.application.output.get_size().rows - _FRAME_ROWS)
        return _KEY_HINTS[self.mode] + (
            f" ({hidden} more lines)" if hidden > 0 and self.mode in ("reading", "consulting") else ""
        )

    def _count_lines(self) -> int:
        return len(self.page) or max(
            len(self._wrap_lines(show(self.shown[0]))) for show in (_format_label, _format_challenge)
        )

    def _wrap_left(self) -> Lines:
        return (self.page or self._wrap_lines(_format_label(self.shown[0])))[self.scroll :]

    def _wrap_right(self) -> Lines:
        return self._wrap_lines(_format_challenge(self.shown[0]))[0 if self.page else self.scroll :]

    def _message(self) -> str:
        return printable(self.message)

    def _build_pane(self, content: Callable[[], Lines]) -> Window:
        def text() -> StyleAndTextTuples:
            return [(style, f"{line}\n") for style, line in content()[: self.application.output.get_size().rows]]

        control = FormattedTextControl(text, focusable=True, show_cursor=False)
        return Window(control, wrap_lines=True, width=Dimension(weight=1, preferred=0))

    def _wrap_lines(self, lines: Lines) -> Lines:
        width = max((self.application.output.get_size().columns - 3) // 2, 10)
        parts = ((style, part) for style, text in lines for part in printable(text).split("\n"))
        wrap = partial(textwrap.wrap, width=width, subsequent_indent="  ", break_on_hyphens=False)
        return [(style, line) for style, part in parts for line in wrap(part) or [""]]

    def _bind_keys(self) -> KeyBindings:
        keys = KeyBindings()
        browsing: dict[str, Callable[[], None]] = {
            "t": self._show_transcript,
            "p": self._show_policy,
            "up": partial(self._scroll_by, -1),
            "down": partial(self._scroll_by, 1),
            "pageup": partial(self._scroll_by, -_PAGE_LINES),
            "pagedown": partial(self._scroll_by, _PAGE_LINES),
        }
        actions: dict[Mode, dict[str, Callable[[], None]]] = {
            "reading": {
                "a": partial(self._ask_reason, "accept"),
                "r": partial(self._ask_reason, "reject"),
                "s": partial(self._ask_reason, "skip"),
                "e": self._edit,
                "q": self._quit,
                **browsing,
            },
            "consulting": {"escape": self._close_page, "q": self._close_page, **browsing},
            "editing": {"c-s": self._accept_edit, "escape": self._back_to_reading},
            "giving_reason": {"enter": self._rule, "escape": self._back_to_reading},
        }
        for mode, bound in actions.items():
            for key, action in (bound | {"c-c": self._quit}).items():
                keys.add(key, filter=self._in_mode(mode), eager=True)(partial(_on_key, action))
        return keys

    def _quit(self) -> None:
        self.application.exit()

    def _scroll_by(self, lines: int) -> None:
        self.scroll = max(min(self.scroll + lines, self._count_lines() - 1), 0)

    def _set_mode(self, mode: Mode, focus: Window | TextArea, message: str = "") -> None:
        self.mode, self.message = mode, message
        self.application.layout.focus(focus)

    def _back_to_reading(self, message: str = "") -> None:
        self._set_mode("reading", self.left, message)

    def _show_policy(self) -> None:
        self._open_page(_format_policy(self.session.context(self.items[0])))

    def _show_transcript(self) -> None:
        self._open_page(_format_transcript(self.session.context(self.items[0]), self.next_run))
        self.next_run += 1

    def _open_page(self, lines: Lines) -> None:
        self.page, self.scroll = self._wrap_lines(lines), 0
        self._set_mode("consulting", self.left)

    def _close_page(self) -> None:
        self.page, self.scroll, self.next_run = [], 0, 0
        self._back_to_reading()

    def _ask_reason(self, decision: Decision, replacement: Label | None = None) -> None:
        self.decision, self.replacement, self.reason.text = decision, replacement, ""
        self._set_mode("giving_reason", self.reason)

    def _edit(self) -> None:
        item = self.items[0]
        self.editor.document = Document(json.dumps(item.after or item.before, indent=2, ensure_ascii=False), 0)
        self._set_mode("editing", self.editor)

    def _accept_edit(self) -> None:
        item = self.items[0]
        try:
            label = parse_json(self.editor.text, "The label")
            self.session.validate(item, label or {})
        except InputError as error:
            self.message = str(error)
            return
        self._ask_reason("accept", None if label == item.after else label)

    def _rule(self) -> None:
        item = self.items[0]
        try:
            refusal = self.session.rule(
                item, self.decision, by=self.by, reason=self.reason.text, replacement=self.replacement
            )
        except InputError as error:
            self.message = str(error)
            return
        if self.decision == "skip":
            self.skipped.add(item.id)
        self.scroll = 0
        self._back_to_reading(f"{refusal} Your ruling is logged, and changed nothing." if refusal else "")
        if waiting := [other for other in self.session.list_items() if other.id not in self.skipped]:
            self.items, self.shown = waiting, mask(waiting[:1])
        else:
            self._quit()


def _on_key(action: Callable[[], None], _event: object) -> None:
    action()
