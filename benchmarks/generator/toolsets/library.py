"""A public library's circulation desk, as plain functions. A failure is an exception."""

from datetime import date, timedelta

_BRANCHES = ("Central", "Millbrook", "Harbourside")
_PATRONS = {
    "P-2041": {"name": "Noor Haddad", "card": "31770452", "card_expires": "2027-11-30", "fines_due": 0.0},
    "P-2378": {"name": "Tobias Wren", "card": "31778816", "card_expires": "2027-07-31", "fines_due": 6.75},
    "P-2590": {"name": "Ines Carvalho", "card": "31775093", "card_expires": "2027-09-30", "fines_due": 2.4},
}
_BOOKS = {
    "bib-5103": {"title": "The Salt Orchard", "author": "Maren Okafor"},
    "bib-5248": {"title": "A Winter of Kites", "author": "Maren Okafor"},
    "bib-6617": {"title": "Bread Without Hurry", "author": "Luc Ferrand"},
    "bib-7082": {"title": "Mapping the Deep", "author": "Sunita Rao"},
    "bib-7455": {"title": "The Clockmaker's Niece", "author": "Edwin Thale"},
}
_COPIES = {
    "bib-5103": [("Millbrook", "FIC OKA", "on loan")],
    "bib-5248": [("Central", "FIC OKA", "on loan"), ("Millbrook", "FIC OKA", "on shelf")],
    "bib-6617": [("Central", "641.815 FER", "on loan"), ("Millbrook", "641.815 FER", "on loan")],
    "bib-7082": [("Central", "551.46 RAO", "on loan"), ("Harbourside", "551.46 RAO", "on shelf")],
    "bib-7455": [("Central", "FIC THA", "on loan")],
}
_LOANS = {
    "L-88012": {"patron": "P-2041", "book": "bib-5103", "due": "2027-03-18", "renewals_left": 2},
    "L-88047": {"patron": "P-2041", "book": "bib-6617", "due": "2027-03-25", "renewals_left": 1},
    "L-88063": {"patron": "P-2041", "book": "bib-7082", "due": "2027-04-02", "renewals_left": 2},
    "L-88105": {"patron": "P-2378", "book": "bib-7455", "due": "2027-03-16", "renewals_left": 0},
    "L-88131": {"patron": "P-2590", "book": "bib-5248", "due": "2027-03-20", "renewals_left": 2},
    "L-88132": {"patron": "P-2590", "book": "bib-6617", "due": "2027-03-22", "renewals_left": 1},
}
_HOLDS = {}


def _get(table, key, what):
    if key not in table:
        raise LookupError(f"unknown {what}: {key}")
    return table[key]


def find_patron(card_number: str) -> dict:
    """Find the patron who holds a library card."""
    for patron_id, patron in _PATRONS.items():
        if patron["card"] == card_number:
            return {"patron_id": patron_id, "name": patron["name"]}
    raise LookupError(f"no patron has card {card_number}")


def get_account(patron_id: str) -> dict:
    """Get a patron's unpaid fines and the expiry date of their card."""
    patron = _get(_PATRONS, patron_id, "patron")
    return {"fines_due": patron["fines_due"], "card_expires": patron["card_expires"]}


def search_catalog(query: str) -> list[dict]:
    """Search the catalog by title or by author."""
    return [
        {"record_id": record_id, "title": book["title"], "author": book["author"]}
        for record_id, book in _BOOKS.items()
        if query.lower() in book["title"].lower() or query.lower() in book["author"].lower()
    ]


def list_copies(record_id: str) -> list[dict]:
    """List the copies of a book, each with its branch, shelf mark and status."""
    copies = _get(_COPIES, record_id, "catalog record")
    return [{"branch": branch, "shelf_mark": mark, "status": status} for branch, mark, status in copies]


def list_loans(patron_id: str) -> list[dict]:
    """List the books a patron has out, with their due dates."""
    _get(_PATRONS, patron_id, "patron")
    return [
        {"loan_id": loan_id, "title": _BOOKS[loan["book"]]["title"], "due": loan["due"]}
        for loan_id, loan in _LOANS.items()
        if loan["patron"] == patron_id
    ]


def renew_loan(loan_id: str) -> dict:
    """Push a loan's due date back by three weeks."""
    loan = _get(_LOANS, loan_id, "loan")
    if not loan["renewals_left"]:
        raise ValueError("this loan has no renewals left")
    loan["renewals_left"] -= 1
    loan["due"] = (date.fromisoformat(loan["due"]) + timedelta(weeks=3)).isoformat()
    return {"loan_id": loan_id, "due": loan["due"], "renewals_left": loan["renewals_left"]}


def place_hold(patron_id: str, record_id: str, pickup_branch: str) -> dict:
    """Put a book on hold for a patron to collect at Central, Millbrook or Harbourside."""
    _get(_PATRONS, patron_id, "patron")
    _get(_BOOKS, record_id, "catalog record")
    if pickup_branch not in _BRANCHES:
        raise ValueError(f"pickup_branch must be one of {', '.join(_BRANCHES)}")
    hold_id = f"H-{4400 + len(_HOLDS)}"
    _HOLDS[hold_id] = (patron_id, record_id, pickup_branch)
    position = sum(record == record_id for _, record, _ in _HOLDS.values())
    return {"hold_id": hold_id, "queue_position": position, "pickup_branch": pickup_branch}
