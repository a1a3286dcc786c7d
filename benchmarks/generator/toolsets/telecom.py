"""A mobile operator, as LangChain tools."""

from typing import Literal

from langchain_core.tools import tool

_ACCOUNTS = {"555-0142": "AC-8801", "555-0177": "AC-8802"}
_USAGE = {"AC-8801": {"data_used_gb": 7.4, "minutes_used": 212}, "AC-8802": {"data_used_gb": 18.9, "minutes_used": 35}}
_PLANS = {"AC-8801": "basic", "AC-8802": "plus"}
_FEES = {"basic": 15, "plus": 29, "unlimited": 45}
_BILLS = {
    "AC-8801": {"bill_id": "BL-2291", "amount_due": 23.75, "due_date": "2027-01-15"},
    "AC-8802": {"bill_id": "BL-2307", "amount_due": 29.0, "due_date": "2027-01-22"},
}
Plan = Literal["basic", "plus", "unlimited"]


@tool
def get_account_id(phone_number: str) -> str:
    """Return the account id for a phone number."""
    return _ACCOUNTS[phone_number]


@tool
def get_usage(account_id: str) -> dict:
    """Return the data and minutes that an account has used this month."""
    return _USAGE[account_id]


@tool
def get_current_plan(account_id: str) -> dict:
    """Return the plan that an account is on, and its monthly fee."""
    return {"plan": _PLANS[account_id], "monthly_fee": _FEES[_PLANS[account_id]]}


@tool
def get_latest_bill(account_id: str) -> dict:
    """Return an account's latest bill."""
    return _BILLS[account_id]


@tool
def change_plan(account_id: str, plan: Plan) -> str:
    """Move an account to another plan."""
    before, _PLANS[account_id] = _PLANS[account_id], plan
    return f"Changed from {before} to {plan}"


@tool
def pay_bill(bill_id: str) -> dict:
    """Pay a bill with the card on file."""
    [bill] = [bill for bill in _BILLS.values() if bill["bill_id"] == bill_id]
    return {"paid": bill["amount_due"], "receipt": "RC-6610"}


@tool
def suspend_line(account_id: str) -> str:
    """Suspend the line of an account, for example when the phone is lost."""
    return f"The line on the {_PLANS[account_id]} plan is suspended"
