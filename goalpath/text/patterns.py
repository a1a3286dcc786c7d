"""Users' regular expressions, run with a time limit."""

import regex

from goalpath.schemas.errors import CannotJudge

SECONDS = 0.5


def find(pattern: str, text: str, *, whole: bool = False) -> regex.Match[str] | None:
    """Search `text`, or with `whole` match all of it. Raises `CannotJudge` after `SECONDS`."""
    try:
        return (regex.fullmatch if whole else regex.search)(pattern, text, timeout=SECONDS)
    except (TimeoutError, MemoryError):
        raise CannotJudge(
            f"The pattern {pattern!r} ran for over {SECONDS} s on one value. Rewrite it without nested repeats."
        ) from None
