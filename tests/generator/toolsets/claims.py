"""Expense claims, with the values of arguments spelled out in descriptions and ids given in several ways."""


def resolve_badge(badge: str) -> int:
    """Translate a badge into the employee id."""
    return {"BG-44": 7}[badge]


def identify(full_name: str, dob: str) -> str:
    """Find an employee's number from their full name and date of birth (YYYY-MM-DD)."""
    return {("Ann Lee", "1980-03-14"): "The employee number is 7, as of 09:00."}[full_name, dob]


def get_allowance(employee_id: int, kind: str) -> dict:
    """Get what is left of an allowance.

    Args:
        kind: One of "travel", "meals" or "books".
    """
    return {7: {"travel": {"left": 410}, "meals": {"left": 85}, "books": {"left": 60}}}[employee_id][kind]


def get_employee_by_desk(desk: str) -> dict:
    """Get whoever sits at a desk."""
    return {"D-12": {"id": 7, "name": "Ann Lee"}}[desk]


def get_claim(claim_id: str) -> dict:
    """Get a claim."""
    return {"X-1": {"placed": "2026-02-23", "address": "Tulsa", "start_date": "2026-02-01", "purpose": "Fair"}}[
        claim_id
    ]


def update_claim_status(claim_id: str, status: str) -> str:
    """Approve, reject or cancel a claim.

    Args:
        status: "approved", "rejected" or "cancelled".
    """
    return "saved"


def set_queue(claim_id: str, queue: str) -> str:
    """Moves a claim to another queue. Valid queues: normal, urgent, audit."""
    return "saved"


def get_desk_phone(emp_id: int) -> str:
    """Get a desk phone."""
    return {7: "555-0142"}[emp_id]


def unlock_card(employee_id: int) -> str:
    """Unlock a company card."""
    return "saved"


def find_staff_id(email: str) -> dict:
    """Find who has an e-mail address."""
    return {"employee_id": {"ann@example.org": 7}[email]}


def search_gifts(query: str) -> list:
    """Search the gifts by title."""
    return [{"sku": "G-3", "title": "Wool Scarf"}] if "Wool Scarf" in query else []


def order_gift(sku: str) -> str:
    """Order a gift."""
    return "saved"


def list_clerks(queue: str) -> list:
    """List the clerks of a queue."""
    return {"audit": [{"clerk_id": "Q-2", "name": "Bo Sarkin", "phone": "555-0190"}]}[queue]
