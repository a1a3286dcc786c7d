"""A company's IT help desk, as LangChain tools. A failure is an exception."""

from typing import Literal

from langchain_core.tools import tool

_USERS = {
    "usr_k27": {"name": "Priya Menon", "email": "priya.menon@norvale.example", "team": "Finance"},
    "usr_d83": {"name": "Callum Reid", "email": "callum.reid@norvale.example", "team": "Sales"},
    "usr_w50": {"name": "Yuki Sato", "email": "yuki.sato@norvale.example", "team": "Design"},
}
_DEVICES = {
    "usr_k27": [{"asset_tag": "AT-1184", "kind": "laptop", "model": "ThinkPad T14", "warranty_ends": "2027-10-05"}],
    "usr_d83": [{"asset_tag": "AT-1420", "kind": "laptop", "model": "Latitude 7450", "warranty_ends": "2027-08-19"}],
    "usr_w50": [
        {"asset_tag": "AT-1652", "kind": "monitor", "model": "Eizo CS2740", "warranty_ends": "2027-07-02"},
        {"asset_tag": "AT-1667", "kind": "laptop", "model": "MacBook Pro 16", "warranty_ends": "2027-12-14"},
    ],
}
_TICKETS = {
    4812: {
        "requester": "usr_k27",
        "subject": "VPN drops every few minutes",
        "status": "open",
        "priority": "high",
        "assignee": "Marek Dvorak",
        "expected_fix": "2027-06-11",
        "comments": ["Logs collected; the gateway certificate is suspected."],
    },
    4839: {
        "requester": "usr_k27",
        "subject": "Cannot print to the third-floor printer",
        "status": "open",
        "priority": "low",
        "assignee": "Aoife Byrne",
        "expected_fix": "2027-06-16",
        "comments": [],
    },
    4857: {
        "requester": "usr_d83",
        "subject": "Calendar does not sync to phone",
        "status": "open",
        "priority": "normal",
        "assignee": "Aoife Byrne",
        "expected_fix": "2027-06-14",
        "comments": [],
    },
    4870: {
        "requester": "usr_d83",
        "subject": "Headset microphone crackles",
        "status": "open",
        "priority": "low",
        "assignee": "Femi Adeyemi",
        "expected_fix": "2027-06-22",
        "comments": ["A replacement has been ordered."],
    },
}
_SERVICES = {
    "email": {"state": "operational"},
    "vpn": {"state": "operational"},
    "wifi": {"state": "operational"},
    "payroll": {"state": "outage", "since": "2027-06-09 08:20", "expected_back": "2027-06-09 14:30"},
}


def _require_user(user_id):
    if user_id not in _USERS:
        raise LookupError(f"There is no user {user_id}")


def _ticket(ticket_number):
    if ticket_number not in _TICKETS:
        raise LookupError(f"There is no ticket {ticket_number}")
    return _TICKETS[ticket_number]


@tool
def get_user_by_email(email: str) -> dict:
    """Look up an employee in the directory by work e-mail address."""
    for user_id, user in _USERS.items():
        if user["email"] == email.lower():
            return {"user_id": user_id, "name": user["name"], "team": user["team"]}
    raise LookupError(f"Nobody in the directory has the address {email}")


@tool
def list_user_tickets(user_id: str) -> list[dict]:
    """List the number, subject and status of each ticket that an employee has raised."""
    _require_user(user_id)
    return [
        {"ticket_number": number, "subject": ticket["subject"], "status": ticket["status"]}
        for number, ticket in _TICKETS.items()
        if ticket["requester"] == user_id
    ]


@tool
def get_ticket(ticket_number: int) -> dict:
    """Read a ticket in full, including its priority, assignee, expected fix date and comments."""
    return {"ticket_number": ticket_number, **_ticket(ticket_number)}


@tool
def list_user_devices(user_id: str) -> list[dict]:
    """List the equipment issued to an employee, with asset tags and warranty dates."""
    _require_user(user_id)
    return _DEVICES[user_id]


@tool
def check_service_status(service: Literal["email", "vpn", "wifi", "payroll"]) -> dict:
    """Check whether a company-wide service is up and, if not, when it should be back."""
    return {"service": service, **_SERVICES[service]}


@tool
def create_ticket(user_id: str, subject: str, priority: Literal["low", "normal", "high"] = "normal") -> dict:
    """Raise a new ticket on behalf of an employee."""
    _require_user(user_id)
    number = max(_TICKETS) + 1
    _TICKETS[number] = {
        "requester": user_id,
        "subject": subject,
        "status": "open",
        "priority": priority,
        "assignee": None,
        "expected_fix": None,
        "comments": [],
    }
    return {"ticket_number": number, "status": "open", "priority": priority}


@tool
def add_comment(ticket_number: int, text: str) -> str:
    """Add a comment to a ticket for the technician to read."""
    _ticket(ticket_number)["comments"].append(text)
    return f"Comment added to ticket {ticket_number}"


@tool
def close_ticket(ticket_number: int) -> str:
    """Close a ticket that needs no more work."""
    ticket = _ticket(ticket_number)
    if ticket["status"] == "closed":
        raise ValueError(f"Ticket {ticket_number} is already closed")
    ticket["status"] = "closed"
    return f"Ticket {ticket_number} is now closed"
