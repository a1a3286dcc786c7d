"""Times as logs write them: ISO 8601, or a count since 1970 in any unit from seconds to nanoseconds."""

from datetime import UTC, datetime, timedelta
from typing import Any

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_2001, _YEAR_2286 = 10**18, 10**19


def to_nanoseconds(time: Any) -> int:
    """Since 1970. A number too small to be a date in any unit is kept as it is, and still gives an order."""
    if isinstance(time, list):  # JavaScript's seconds and nanoseconds
        return int(time[0]) * 10**9 + int(time[1])
    if isinstance(time, str) and not time.isdigit():
        given = datetime.fromisoformat(time)
        return (given.replace(tzinfo=given.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000
    number = time if isinstance(time, float) else int(time or 0)
    return int(next((number * unit for unit in (1, 10**3, 10**6, 10**9) if number * unit >= _YEAR_2001), number))


def to_iso_time(time: Any) -> str | None:
    """In UTC, to the second. None for a number that is no date."""
    count = to_nanoseconds(time)
    return (_EPOCH + timedelta(seconds=count // 10**9)).isoformat() if _YEAR_2001 <= count < _YEAR_2286 else None
