"""Customer service for a water and energy utility. Failures come back as {"error": ...}."""

from typing import Literal

_ACCOUNTS = {
    "AC-20418": {"name": "Imogen Farrow", "email": "imogen.farrow@example.com", "district": "D-07"},
    "AC-31775": {"name": "Tunde Bakare", "email": "t.bakare@example.org", "district": "D-12"},
    "AC-46092": {"name": "Rosa Quintero", "email": "rosaq@example.net", "district": "D-03"},
}
_METERS = {
    "MT-8801": {"account_number": "AC-20418", "service": "water", "unit": "m3"},
    "MT-8846": {"account_number": "AC-20418", "service": "electricity", "unit": "kWh"},
    "MT-5127": {"account_number": "AC-31775", "service": "gas", "unit": "m3"},
    "MT-5163": {"account_number": "AC-31775", "service": "electricity", "unit": "kWh"},
    "MT-5190": {"account_number": "AC-31775", "service": "water", "unit": "m3"},
    "MT-2374": {"account_number": "AC-46092", "service": "water", "unit": "m3"},
    "MT-2399": {"account_number": "AC-46092", "service": "gas", "unit": "m3"},
}
_READINGS = {
    "MT-8801": {"value": 612, "read_on": "2027-02-26"},
    "MT-8846": {"value": 28450, "read_on": "2027-02-26"},
    "MT-5127": {"value": 7318, "read_on": "2027-03-02"},
    "MT-5163": {"value": 41906, "read_on": "2027-03-02"},
    "MT-5190": {"value": 954, "read_on": "2027-01-29"},
    "MT-2374": {"value": 387, "read_on": "2027-02-17"},
    "MT-2399": {"value": 5241, "read_on": "2027-02-19"},
}
_BILL_FIELDS = ("bill_id", "account_number", "period", "amount", "due_on", "status")
_BILLS = {
    row[0]: dict(zip(_BILL_FIELDS, row, strict=True))
    for row in [
        ("B-70114", "AC-20418", "2027-01", 131.42, "2027-02-15", "paid"),
        ("B-70688", "AC-20418", "2027-02", 118.65, "2027-03-15", "unpaid"),
        ("B-70131", "AC-31775", "2027-01", 204.17, "2027-02-18", "unpaid"),
        ("B-70702", "AC-31775", "2027-02", 187.93, "2027-03-18", "unpaid"),
        ("B-70159", "AC-46092", "2027-01", 96.38, "2027-02-21", "paid"),
        ("B-70745", "AC-46092", "2027-02", 88.74, "2027-03-21", "paid"),
    ]
}
_OUTAGES = {
    "D-03": [{"service": "water", "cause": "burst main", "expected_back": "2027-03-30 18:45"}],
    "D-07": [],
    "D-12": [{"service": "electricity", "cause": "substation fault", "expected_back": "2027-03-30 14:20"}],
}
_FAULTS: list[dict] = []


def find_account(email: str) -> dict:
    """Find a customer's account number and supply district by e-mail address."""
    for number, account in _ACCOUNTS.items():
        if account["email"] == email.strip().lower():
            return {"account_number": number, "name": account["name"], "district_code": account["district"]}
    return {"error": f"No account for {email}"}


def list_meters(account_number: str) -> dict:
    """List the meters on an account and the service each one measures."""
    if account_number not in _ACCOUNTS:
        return {"error": f"Unknown account {account_number}"}
    meters = [
        {"meter_id": meter_id, "service": meter["service"]}
        for meter_id, meter in _METERS.items()
        if meter["account_number"] == account_number
    ]
    return {"meters": meters}


def get_last_reading(meter_id: str) -> dict:
    """Get the most recent reading on record for a meter."""
    if meter_id not in _METERS:
        return {"error": f"Unknown meter {meter_id}"}
    return {"meter_id": meter_id, **_READINGS[meter_id], "unit": _METERS[meter_id]["unit"]}


def submit_reading(meter_id: str, value: int, read_on: str) -> dict:
    """Record a reading that the customer took on the given day (YYYY-MM-DD)."""
    if meter_id not in _METERS:
        return {"error": f"Unknown meter {meter_id}"}
    if value < _READINGS[meter_id]["value"]:
        return {"error": "The reading is lower than the previous one"}
    _READINGS[meter_id] = {"value": value, "read_on": read_on}
    return {"meter_id": meter_id, "status": "accepted"}


def list_bills(account_number: str) -> dict:
    """List an account's monthly bills with amount, due date and payment status."""
    if account_number not in _ACCOUNTS:
        return {"error": f"Unknown account {account_number}"}
    return {"bills": [dict(bill) for bill in _BILLS.values() if bill["account_number"] == account_number]}


def pay_bill(bill_id: str, method: Literal["card", "direct_debit"]) -> dict:
    """Pay a bill in full with one of the customer's saved payment methods."""
    bill = _BILLS.get(bill_id)
    if bill is None:
        return {"error": f"Unknown bill {bill_id}"}
    if bill["status"] == "paid":
        return {"error": f"Bill {bill_id} is already paid"}
    bill["status"] = "paid"
    return {"bill_id": bill_id, "charged": bill["amount"], "method": method}


def get_outages(district_code: str) -> dict:
    """Get the current supply interruptions in a district, such as D-01."""
    if district_code not in _OUTAGES:
        return {"error": f"Unknown district {district_code}"}
    return {"outages": [dict(outage) for outage in _OUTAGES[district_code]]}


def report_meter_fault(meter_id: str, description: str) -> dict:
    """Report a damaged or faulty meter so that an engineer comes out."""
    if meter_id not in _METERS:
        return {"error": f"Unknown meter {meter_id}"}
    _FAULTS.append({"meter_id": meter_id, "description": description})
    return {"fault_id": f"F-{3300 + len(_FAULTS)}", "status": "logged"}
