"""HR tools over made-up data, for the stories of Orchestrate's example."""

_ASSIGNMENTS = {"nwaters": "48210", "johndoe": "48377", "mlopez": "48391"}
_REPORTS = {"48210": ["johndoe", "mlopez"]}
_DAYS_OFF = {"48377": ["2025-02-17", "2025-07-21"], "48391": ["2025-10-06", "2026-01-02"]}


def get_assignment_id(username: str) -> str:
    """Get an employee's assignment id."""
    return _ASSIGNMENTS.get(username, "not found")


def list_direct_reports(manager_assignment_id: str) -> list[str]:
    """List the usernames of a manager's direct reports."""
    return _REPORTS.get(manager_assignment_id, [])


def get_time_off(assignment_id: str, start_date: str, end_date: str) -> list[str]:
    """Get an employee's days off between two dates, given as YYYY-MM-DD."""
    return [day for day in _DAYS_OFF.get(assignment_id, []) if start_date <= day <= end_date]


def get_address_type_id(name: str) -> str:
    """Get the id of a type of address: Home or Mailing."""
    return {"home": "310", "mailing": "320"}.get(name.lower(), "not found")


def update_address(assignment_id: str, address_type_id: str, address: str) -> dict:
    """Replace one of an employee's addresses."""
    return {"status": "updated", "address": address}
