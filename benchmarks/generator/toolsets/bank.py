"""A bank, as LangChain tools. A failure is an exception."""

from langchain_core.tools import tool

_ACCOUNTS = {
    "40017": {"owner": "mokafor", "kind": "checking", "balance": 1840.25},
    "40018": {"owner": "mokafor", "kind": "savings", "balance": 9300.0},
    "52210": {"owner": "lvirtanen", "kind": "checking", "balance": 212.4},
}
_TRANSACTIONS = {
    "40017": [
        {"date": "2026-03-02", "merchant": "Green Grocer", "amount": 54.1},
        {"date": "2026-03-19", "merchant": "City Transit", "amount": 88.0},
        {"date": "2026-05-07", "merchant": "Book Nook", "amount": 19.99},
    ],
    "52210": [{"date": "2026-04-12", "merchant": "Harbour Cafe", "amount": 12.6}],
}
_CARDS = {"mokafor": "CARD-81", "lvirtanen": "CARD-93"}
_RATES = {("EUR", "USD"): 1.12, ("USD", "EUR"): 0.89, ("EUR", "JPY"): 163.4, ("JPY", "EUR"): 0.0061}


def _account(number):
    if number not in _ACCOUNTS:
        raise ValueError(f"there is no account {number}")
    return _ACCOUNTS[number]


@tool
def list_accounts(username: str) -> list:
    """List a client's accounts, with the number and kind of each."""
    found = [{"account_number": n, "kind": a["kind"]} for n, a in _ACCOUNTS.items() if a["owner"] == username]
    if not found:
        raise ValueError(f"there is no client {username}")
    return found


@tool
def get_balance(account_number: str) -> float:
    """Get the current balance of an account."""
    return _account(account_number)["balance"]


@tool
def list_transactions(account_number: str, start_date: str, end_date: str) -> list:
    """List the transactions of an account between two dates (YYYY-MM-DD)."""
    _account(account_number)
    return [t for t in _TRANSACTIONS.get(account_number, []) if start_date <= t["date"] <= end_date]


@tool
def transfer_money(from_account: str, to_account: str, amount: float) -> dict:
    """Transfer money between two accounts, given by their numbers."""
    source, target = _account(from_account), _account(to_account)
    if amount > source["balance"]:
        raise ValueError("the balance is too low")
    source["balance"] -= amount
    target["balance"] += amount
    return {"transfer_id": "TR-3301"}


@tool
def get_card_id(username: str) -> str:
    """Get the id of a client's debit card."""
    return _CARDS[username]


@tool
def freeze_card(card_id: str) -> str:
    """Freeze a debit card so that nobody can use it."""
    if card_id not in _CARDS.values():
        raise ValueError(f"there is no card {card_id}")
    return f"{card_id} is frozen"


@tool
def get_exchange_rate(base_currency: str, target_currency: str) -> float:
    """Get the exchange rate between two currencies, given as codes such as GBP."""
    return _RATES[base_currency.upper(), target_currency.upper()]
