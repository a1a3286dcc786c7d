"""The terminal, on which other people's text can neither move the cursor nor be taken for markup."""

import re

from rich.console import Console
from rich.text import Text

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def printable(text: str) -> str:
    """`text` with control characters spelled out, such as `\\x1b`. Line feeds and tabs stay."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def styled(*parts: str | tuple[str, str]) -> Text:
    """Printable text from plain parts and (text, style) pairs."""
    return Text.assemble(*(printable(p) if isinstance(p, str) else (printable(p[0]), p[1]) for p in parts))


def say(*parts: str | tuple[str, str]) -> None:
    out.print(styled(*parts))


def warn(text: str) -> None:
    err.print(styled((text, "yellow")))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
