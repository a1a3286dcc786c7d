"""A power supplier, whose results come in wrappings and whose writes accept anything."""

_ACCOUNTS = {"18 Fennel Row": "6600-0127"}
_ORDERS = {"W-1": {"status": "done", "fitter": "Bo Sarkin", "item": "meter"}}


def account_for_address(street_address: str) -> str:
    """Gives the account number of a supply address."""
    return _ACCOUNTS[street_address]


def get_usage(account_no: str) -> dict:
    """How much electricity an account has used."""
    return {"6600-0127": {"success": True, "status": "ok", "kwh": 212}}[account_no]


def get_bill(account_no: str) -> str:
    """Get the open bill of an account."""
    return {"6600-0127": "$88.15"}[account_no]


def get_order(order_id: str) -> dict:
    """Returns the status of an order, and who handles it."""
    return _ORDERS[order_id]


def trace(order_id: str) -> str:
    """Where an order is, and its delivery date."""
    return {"W-1": "It is at the depot, and comes on 2027-01-16."}[order_id]


def get_statement(account_no: str) -> dict:
    """Get the statement of an account."""
    return {"6600-0127": {"total": 1240, "paid": 310}}[account_no]


def list_visits(phone: str) -> list:
    """List the visits that were booked with a phone number."""
    return {"555-0196": [{"visit_ref": "V-4", "kind": "boiler"}]}[phone]


def cancel_visit(visit_ref: str) -> str:
    """Cancel a visit."""
    return "Cancelled"


def open_offers() -> list:
    """All the tariffs on offer."""
    return [{"tariff_code": "T-1", "name": "Pure Green"}, {"tariff_code": "T-2", "name": "Steady Fixed"}]


def search_products(query: str) -> list:
    """Search for products by keyword."""
    return [{"title": "smart plug", "price": 19.5}] if "smart plug" in query else []


def switch_tariff(account_no: str, tariff_code: str) -> str:
    """Moves an account to another tariff."""
    return "Switched"


def set_billing(account_no: str, interval: str) -> str:
    """Set how often an account is billed.

    Args:
        interval: One of monthly, quarterly.
    """
    return "Set"


def report_fault(account_no: str, description: str) -> str:
    """Report a fault."""
    return "Reported"


def make_payment(account_no: str, amount: float) -> str:
    """Pays an amount into an account."""
    return "Paid"
