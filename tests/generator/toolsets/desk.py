"""A help desk, whose results are records and whose writes accept nearly anything."""

from typing import Literal

_USERS = {"alice": "U-1", "bob": "U-2", "carol": "U-3"}
_TICKETS = {
    "T-100": {"title": "Printer jam", "status": "open", "priority": "low", "assignee": "bob"},
    "T-101": {"title": "VPN down", "status": "closed", "priority": "high", "assignee": "carol"},
    "T-102": {"title": "Mouse broken", "status": "open", "priority": "low", "assignee": "carol"},
}


def get_user(username: str) -> dict:
    """Look up a user by username."""
    if username not in _USERS:
        return {"error": "unknown user"}
    return {"id": _USERS[username], "email": f"{username}@example.org", "department": "Sales", "manager": "carol"}


def create_ticket(
    requester_id: str, title: str, priority: Literal["low", "medium", "high"] = "medium", due_date: str | None = None
) -> dict:
    """Create a support ticket."""
    _TICKETS[ticket_id := f"T-{100 + len(_TICKETS)}"] = {"title": title}
    return {"ticket_id": ticket_id}


def assign_ticket(ticket_id: str, assignee_id: str) -> str:
    """Assign a ticket to a user."""
    return "ok"


def close_ticket(ticket_id: str) -> dict:
    """Close a ticket."""
    return {"closed": True} if ticket_id in _TICKETS else {"error": "no such ticket"}


def get_ticket(ticket_id: str) -> dict:
    """Get a ticket."""
    return {"id": ticket_id} | _TICKETS[ticket_id]


def list_tickets(user_id: str, status: Literal["open", "closed"] | None = None) -> list:
    """List the tickets that a user has raised."""
    own = _TICKETS.items() if user_id == "U-1" else ()
    return [{"id": key, "title": ticket["title"]} for key, ticket in own if status in (None, ticket["status"])]


def reset_password(username: str) -> str:
    """Reset a user's password."""
    return "A reset link was sent"


def search_articles(query: str) -> list:
    """Search the knowledge base."""
    return [{"id": "KB-7", "title": "VPN", "text": "The VPN client uses port 443."}]


def add_comment(ticket_id: str, text: str) -> dict:
    """Add a comment to a ticket."""
    return {"ok": True}
