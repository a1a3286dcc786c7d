"""HR tools over a little made-up data, kept in memory."""

from datetime import date
from itertools import count

_EMPLOYEES = {
    "user17": {"employee_id": "E-5120", "team": "Support", "manager_id": "E-2040"},
    "user42": {"employee_id": "E-7733", "team": "Finance", "manager_id": "E-3085"},
}
_DAYS_LEFT = {"E-5120": 12, "E-7733": 4}
_DAYS_OFF = {"E-5120": ["2025-03-14", "2025-08-04"], "E-7733": ["2025-06-02"]}
_REQUESTS: list[str] = []
_NUMBERS = count(1041)


def get_employee(username: str) -> dict[str, str]:
    """Look up an employee's id, team and manager by username."""
    if username not in _EMPLOYEES:
        raise LookupError(f"no employee has the username {username}")
    return _EMPLOYEES[username]


def get_days_left(employee_id: str) -> dict[str, int]:
    """How many vacation days an employee has left."""
    return {"days_left": _DAYS_LEFT[employee_id]}


def list_days_off(employee_id: str, start_date: str, end_date: str) -> list[str]:
    """The days on which an employee is off, between two dates given as YYYY-MM-DD."""
    return [day for day in _DAYS_OFF[employee_id] if start_date <= day <= end_date]


def request_day_off(employee_id: str, day: str) -> dict[str, str]:
    """Request one day off, given as YYYY-MM-DD."""
    _DAYS_OFF[employee_id].append(date.fromisoformat(day).isoformat())
    _REQUESTS.append(f"REQ-{next(_NUMBERS)}")
    return {"request_id": _REQUESTS[-1], "status": "pending"}


def notify_manager(manager_id: str, request_id: str) -> dict[str, bool]:
    """Ask a manager to approve a request for time off."""
    if request_id not in _REQUESTS:
        raise LookupError(f"there is no request {request_id}")
    return {"sent": True}
