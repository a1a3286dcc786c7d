"""How far a long job has come, on standard error."""

import sys
from time import monotonic

_SECONDS_BETWEEN_LOG_LINES = 5
_last_line_at: dict[str, float] = {}


def show_progress(what: str, done: int, total: int) -> None:
    """One line that is written over in a terminal. A log gets the first, the last and one every few seconds."""
    line = f"{what}: {done:,} of {total:,}"
    if sys.stderr.isatty():
        print(f"\r{line}", end="\n" if done == total else "", file=sys.stderr, flush=True)
    elif done == total or what not in _last_line_at or monotonic() - _last_line_at[what] > _SECONDS_BETWEEN_LOG_LINES:
        _last_line_at[what] = monotonic()
        print(line, file=sys.stderr, flush=True)
