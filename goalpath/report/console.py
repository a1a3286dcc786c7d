"""Printing to the terminal, and formatting text for any report.

What is printed here has its secrets masked, and can neither move the cursor nor be read as markup.
"""

import re
import sys
from collections.abc import Iterable, Sequence
from time import monotonic

from rich.console import Console
from rich.text import Text

from goalpath.masking.masker import mask

out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SECONDS_BETWEEN_LOG_LINES = 5
_PROBLEMS_PER_KIND = 3
_last_log_time: dict[str, float] = {}


def say(*parts: str | tuple[str, str]) -> None:
    """Print a line of plain parts and (text, style) pairs."""
    out.print(styled(*parts))


def warn(text: str) -> None:
    err.print(styled((text, "yellow")))


def styled(*parts: str | tuple[str, str]) -> Text:
    """Text that is safe to print, from plain parts and (text, style) pairs."""
    pairs = [(part, "") if isinstance(part, str) else part for part in parts]
    texts = mask([text for text, _ in pairs])
    return Text.assemble(*((printable(text), style) for text, (_, style) in zip(texts, pairs, strict=True)))


def print_with_margin(first_margin: Text, other_margin: Text, lines: Sequence[Text]) -> None:
    """Print `lines`, each after a margin. Long lines are wrapped only in a terminal, so that a log can be searched."""
    width = max(out.width - other_margin.cell_len, 20)
    wrapped = (part for line in lines for part in (line.wrap(out, width) if out.is_terminal else line.split()))
    for number, part in enumerate(wrapped):
        out.print((other_margin if number else first_margin) + part)


def show_progress(step: str, done: int, total: int) -> None:
    """On standard error. A terminal gets one line that is updated, and a log gets a line every few seconds."""
    line = f"{step}: {done:,} of {total:,}"
    if sys.stderr.isatty():
        print(f"\r{line}", end="\n" if done == total else "", file=sys.stderr, flush=True)
    elif done == total or step not in _last_log_time or monotonic() - _last_log_time[step] > _SECONDS_BETWEEN_LOG_LINES:
        _last_log_time[step] = monotonic()
        print(line, file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """`text` with control characters spelled out, such as `\\x1b`. Line feeds and tabs stay."""
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def pluralize(count: int, noun: str, plural: str | None = None) -> str:
    """Such as `1 run` or `1,200 runs`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def truncate(text: str, length: int) -> str:
    """`text`, or its start with a note of how much is left out."""
    return text if len(text) <= length else f"{text[:length]}… [{len(text) - length:,} more characters]"


def format_percent(share: float) -> str:
    """Such as `42%` or `41.7%`. It never rounds to 0% or 100%."""
    bounded = share if share in (0, 1) else min(max(share, 0.001), 0.999)
    return f"{bounded * 100:.1f}".removesuffix(".0") + "%"


def print_problems(problems: Iterable[str]) -> None:
    """A few of each kind. Problems are of one kind if they start with the same words after naming their place."""
    kinds: dict[tuple[str, ...], list[str]] = {}
    for problem in problems:
        words = re.findall(r"[^\W\d]+", problem.partition(": ")[2])
        kinds.setdefault(tuple(words[:3]), []).append(problem)
    for alike in kinds.values():
        for problem in alike[:_PROBLEMS_PER_KIND]:
            warn(problem)
        if rest := alike[_PROBLEMS_PER_KIND:]:
            warn(f"… and {pluralize(len(rest), 'more problem')} of this kind.")
