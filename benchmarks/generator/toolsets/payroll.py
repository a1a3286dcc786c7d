"""A payroll office, in the style of watsonx Orchestrate. Results are texts, and a failure is a plain phrase."""

import json

from ibm_watsonx_orchestrate.agent_builder.tools import ToolPermission, tool

_STAFF = {"talia.brenmoor@example.com": "E00417", "kwesi.landrup@example.com": "E00562"}
_PAYSLIPS = {
    "PS/27/0118": {"employee": "E00417", "month": "January 2027", "gross": 4800.0, "tax": 1104.0, "net": 3696.0},
    "PS/27/0342": {"employee": "E00417", "month": "February 2027", "gross": 5150.0, "tax": 1184.5, "net": 3965.5},
    "PS/27/0131": {"employee": "E00562", "month": "January 2027", "gross": 3900.0, "tax": 819.0, "net": 3081.0},
    "PS/27/0359": {"employee": "E00562", "month": "February 2027", "gross": 4020.0, "tax": 844.2, "net": 3175.8},
}
_PAYDAYS = {"weekly": "2027-03-05", "monthly": "2027-03-26"}


@tool(permission=ToolPermission.READ_ONLY)
def resolve_employee_number(work_email: str) -> str:
    """Return the employee number that belongs to a work e-mail address.

    :param work_email: The employee's work e-mail address.
    """
    return _STAFF.get(work_email.lower(), "employee not found")


@tool(permission=ToolPermission.READ_ONLY)
def list_payslips(employee_number: str) -> str:
    """Return the reference and month of each of an employee's payslips.

    :param employee_number: The employee's number.
    """
    slips = [
        {"payslip_ref": ref, "month": slip["month"]}
        for ref, slip in _PAYSLIPS.items()
        if slip["employee"] == employee_number
    ]
    return json.dumps(slips) if slips else "employee not found"


@tool(permission=ToolPermission.READ_ONLY)
def read_payslip(payslip_ref: str) -> str:
    """Return the gross pay, tax withheld and net pay on a payslip.

    :param payslip_ref: The reference of the payslip.
    """
    if payslip_ref not in _PAYSLIPS:
        return "payslip not found"
    return json.dumps({field: _PAYSLIPS[payslip_ref][field] for field in ("gross", "tax", "net")})


@tool
def get_next_payday(pay_cycle: str) -> str:
    """Return the date of the next pay run.

    :param pay_cycle: Either "weekly" or "monthly".
    """
    return _PAYDAYS.get(pay_cycle.lower(), "unknown pay cycle")


@tool(permission=ToolPermission.READ_WRITE)
def record_overtime(employee_number: str, work_date: str, hours: float) -> str:
    """Record overtime so that it is paid in the next pay run.

    :param employee_number: The employee's number.
    :param work_date: The day on which it was worked, as YYYY-MM-DD.
    :param hours: The number of extra hours.
    """
    if employee_number not in _STAFF.values():
        return "employee not found"
    return f"Recorded {hours} hours of overtime on {work_date}"


@tool(permission=ToolPermission.READ_WRITE)
def set_pension_contribution(employee_number: str, percent: float) -> str:
    """Change the share of an employee's salary that goes into their pension.

    :param employee_number: The employee's number.
    :param percent: The new share, as a percentage.
    """
    if employee_number not in _STAFF.values():
        return "employee not found"
    return f"The pension contribution is now {percent} percent"
