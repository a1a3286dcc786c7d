"""An operations team, whose people are found by one argument of several kinds."""

from typing import Literal

_PEOPLE = [
    {"id": "E-1", "name": "Ann Lee", "email": "ann@example.org", "title": "Engineer", "manager_id": "E-2"},
    {"id": "E-2", "name": "Bo Sarkin", "email": "bo@example.org", "title": "Team Lead", "manager_id": "E-3"},
    {"id": "E-3", "name": "Ida Moss", "email": "ida@example.org", "title": "Director", "manager_id": None},
]
_INCIDENTS = [
    {"id": "INC-1", "title": "Slow checkout", "status": "open", "opened": "2026-06-01"},
    {"id": "INC-2", "title": "Lost mail", "status": "resolved", "opened": "2026-05-11"},
]


def find_employee(query: str) -> dict:
    """Find an employee.

    Args:
        query: Their name, email or id.
    """
    return next(person for person in _PEOPLE if query in (person["name"], person["email"], person["id"]))


def get_vacation_balance(employee_id: str) -> dict:
    """Get the vacation days that an employee has left."""
    return {"days_left": {"E-1": 12, "E-2": 7, "E-3": 21}[employee_id]}


def list_payslips(employee_id: str) -> list:
    """List an employee's payslips."""
    return {"E-1": [{"period": "2026-04", "net": 3105}, {"period": "2026-05", "net": 3190}]}[employee_id]


def review_time_off(request_id: str, decision: Literal["approve", "reject"]) -> dict:
    """Approve or reject a time off request."""
    return {"request_id": {"R-5": "R-5"}[request_id], "decision": decision}


def list_incidents() -> list:
    """List the incidents, open and resolved."""
    return _INCIDENTS


def assign_incident(incident_id: str, employee_id: str) -> dict:
    """Assign an incident to an employee."""
    return {"id": {"INC-1": "INC-1"}[incident_id], "assignee": employee_id}


def find_service(name: str) -> dict:
    """Find a service by its name."""
    return {"billing-api": {"service_id": "S-8", "replicas": 3}}[name]


def list_instances(service_id: str) -> list:
    """List the instances of a service."""
    return {"S-8": [{"id": "i-41", "health": "healthy"}, {"id": "i-42", "health": "unhealthy"}]}[service_id]


def scale_service(service_id: str, replicas: int) -> dict:
    """Set the number of replicas of a service."""
    return {"service_id": {"S-8": "S-8"}[service_id], "replicas": replicas}
