"""Tools in Orchestrate's style, whose results are bare texts."""

import json

from ibm_watsonx_orchestrate.agent_builder.tools import ToolPermission, tool

_ASSIGNMENTS = {"rsingh": "7001", "mdiaz": "7002", "tokada": "7003"}


@tool(permission=ToolPermission.ADMIN)
def fetch_assignment_id(username: str) -> str:
    """Give the assignment id that goes with a username."""
    return _ASSIGNMENTS.get(username, "not found")


@tool(permission=ToolPermission.ADMIN)
def retrieve_timeoff_schedule(assignment_id: str, start_date: str, end_date: str) -> str:
    """Give an employee's days of leave between two dates (YYYY-MM-DD)."""
    days = {"7001": ["2025-01-05"], "7002": ["2025-03-11", "2025-04-11"]}.get(assignment_id, [])
    return json.dumps([day.replace("-", "") for day in days if start_date <= day <= end_date])


@tool(permission=ToolPermission.ADMIN)
def list_direct_reports(manager_assignment_id: str) -> str:
    """Give the usernames of those who work under a manager."""
    return json.dumps(["mdiaz", "tokada"] if manager_assignment_id == "7001" else [])


@tool(permission=ToolPermission.ADMIN)
def get_address_type(address_type_name: str) -> str:
    """Give the id of a type of address."""
    return {"Home": "1", "Mailing": "2"}.get(address_type_name, "not found")


@tool(permission=ToolPermission.ADMIN)
def update_address(address_type_id: str, assignment_id: str, new_address: str) -> str:
    """Replace one of an employee's addresses. It checks nothing."""
    return json.dumps({"status": "ok", "new_address": new_address})
