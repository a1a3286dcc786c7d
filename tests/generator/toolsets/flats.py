"""A landlord's office, whose stories are told in other words than its own."""

_CHARGES = [
    {"charge_id": "C-1", "kind": "water", "amount": 46.85, "due": "2027-01-10", "status": "paid"},
    {"charge_id": "C-2", "kind": "water", "amount": 51.2, "due": "2027-02-10", "status": "unpaid"},
    {"charge_id": "C-3", "kind": "heating", "amount": 130, "due": "2027-02-15", "status": "unpaid"},
]
_SLOTS = [{"slot_id": "S-1", "time": "09:00"}, {"slot_id": "S-2", "time": "11:00"}, {"slot_id": "S-3", "time": "14:00"}]


def find_tenant(name_or_email: str) -> dict:
    """Find a tenant."""
    return {"tenant_id": {"ann@example.org": "N-7", "Ann Lee": "N-7"}[name_or_email]}


def get_lease(tenant_id: str) -> dict:
    """Get a tenant's lease."""
    return {"N-7": {"deposit": 1800, "renews_on": "2027-09-01", "caretaker": "Bo Sarkin"}}[tenant_id]


def list_charges(tenant_id: str) -> list:
    """List a tenant's charges."""
    return {"N-7": _CHARGES}[tenant_id]


def pay_charge(charge_id: str) -> str:
    """Pay a charge."""
    return "Paid"


def list_repairs(tenant_id: str) -> list:
    """List a tenant's repairs."""
    return {"N-7": [{"repair_id": "R-4", "problem": "stuck window"}]}[tenant_id]


def cancel_repair(repair_id: str) -> str:
    """Cancel a repair."""
    return "Cancelled"


def submit_reading(meter_id: str, reading: int) -> str:
    """Submit a meter reading."""
    return "Saved"


def open_slots(date: str) -> list:
    """Free times for a visit on a day (YYYY-MM-DD)."""
    return _SLOTS


def book_visit(slot_id: str, trade: str) -> str:
    """Book a visit for plumbing, pest_control or painting."""
    return "Booked"
