"""Client portal of a translation agency."""

from typing import Literal

_CLIENTS = {"Brindle Toys": "cl_204", "Ostara Foods": "cl_238", "Kestwick Marine": "cl_271"}
_LINGUISTS = {
    "ln_12": {"name": "Greta Lindner", "email": "greta.lindner@example.org"},
    "ln_35": {"name": "Haruto Mizuno", "email": "h.mizuno@example.org"},
    "ln_48": {"name": "Camille Roussel", "email": "croussel@example.org"},
}
_KEYS = ("client_id", "title", "language", "due", "words", "linguist_id")
_PROJECTS = {
    ref: dict(zip(_KEYS, row, strict=True))
    for ref, row in {
        "PRJ-5512": ("cl_204", "Safety leaflet", "German", "2027-06-11", 1840, "ln_12"),
        "PRJ-5547": ("cl_204", "Autumn catalogue", "Japanese", "2027-07-02", 9260, "ln_35"),
        "PRJ-5583": ("cl_238", "Allergen labels", "French", "2027-06-18", 730, "ln_48"),
        "PRJ-5590": ("cl_238", "Supplier contract", "German", "2027-06-25", 5120, "ln_12"),
        "PRJ-5618": ("cl_271", "Engine manual", "Japanese", "2027-08-06", 22400, "ln_35"),
    }.items()
}
_INVOICES = {
    "INV-9031": {"client_id": "cl_204", "issued": "2027-03-05", "amount": 412.65, "status": "paid"},
    "INV-9077": {"client_id": "cl_204", "issued": "2027-04-16", "amount": 786.25, "status": "unpaid"},
    "INV-9084": {"client_id": "cl_238", "issued": "2027-04-21", "amount": 253.85, "status": "paid"},
    "INV-9102": {"client_id": "cl_271", "issued": "2027-03-12", "amount": 938.15, "status": "paid"},
    "INV-9140": {"client_id": "cl_271", "issued": "2027-05-07", "amount": 564.45, "status": "unpaid"},
}
_RATES = {"French": 0.13, "German": 0.14, "Japanese": 0.21}


def _need(table, key):
    if key not in table:
        raise ValueError(f"Unknown value: {key}")
    return table[key]


def clients_search(company: str) -> list[dict]:
    """Search clients by all or part of the company name and return their client ids."""
    return [{"client_id": key, "company": name} for name, key in _CLIENTS.items() if company.lower() in name.lower()]


def projects_for_client(client_id: str) -> list[dict]:
    """The reference and title of each running project of a client (ids look like cl_100)."""
    return [{"project_ref": ref, "title": p["title"]} for ref, p in _PROJECTS.items() if p["client_id"] == client_id]


def project_show(project_ref: str) -> dict:
    """One project in full: target language, due date, word count and the id of the linguist translating it."""
    return {"project_ref": project_ref, **_need(_PROJECTS, project_ref)}


def linguist_contact(linguist_id: str) -> dict:
    """Name and email address of a linguist."""
    return dict(_need(_LINGUISTS, linguist_id))


def estimate_cost(language: Literal["French", "German", "Japanese"], words: int, certified: bool = False) -> dict:
    """Price in euros of translating an English text into `language`. Certification costs extra. Orders nothing."""
    return {"total_eur": round(_need(_RATES, language) * words + (45 if certified else 0), 2)}


def project_reschedule(project_ref: str, new_due: str) -> dict:
    """Change the due date of a project to `new_due` (YYYY-MM-DD)."""
    _need(_PROJECTS, project_ref)["due"] = new_due
    return {"project_ref": project_ref, "due": new_due}


def invoices_for_client(client_id: str) -> list[dict]:
    """All invoices of a client, with issue date, amount in euros and payment status."""
    return [{"invoice_no": no, **invoice} for no, invoice in _INVOICES.items() if invoice["client_id"] == client_id]


def invoice_resend(invoice_no: str, to: str) -> dict:
    """Email a copy of an invoice to the address `to`."""
    _need(_INVOICES, invoice_no).setdefault("copies", []).append(to)
    return {"invoice_no": invoice_no, "sent_to": to}
