"""A cinema's box office, as LangChain tools. A failure is an exception."""

from langchain_core.tools import tool

_FILMS = {
    311: {"title": "The Salt Orchard", "minutes": 127, "certificate": "15", "director": "Noor Halvorsen"},
    326: {"title": "Otter Patrol", "minutes": 88, "certificate": "PG", "director": "Ben Adeyemi"},
    348: {"title": "Last Tram to Vesna", "minutes": 142, "certificate": "12A", "director": "Katarzyna Roux"},
}
_SHOWINGS = {
    "S-6104": {"film": 311, "date": "2027-05-14", "time": "17:20", "format": "standard", "seats_free": 46},
    "S-6119": {"film": 311, "date": "2027-05-14", "time": "20:40", "format": "standard", "seats_free": 18},
    "S-6152": {"film": 326, "date": "2027-05-15", "time": "10:30", "format": "standard", "seats_free": 72},
    "S-6167": {"film": 326, "date": "2027-05-15", "time": "14:15", "format": "3D", "seats_free": 37},
    "S-6183": {"film": 348, "date": "2027-05-15", "time": "19:45", "format": "IMAX", "seats_free": 54},
    "S-6210": {"film": 348, "date": "2027-05-16", "time": "15:50", "format": "standard", "seats_free": 63},
    "S-6238": {"film": 348, "date": "2027-05-16", "time": "19:10", "format": "IMAX", "seats_free": 29},
}
_PRICES = {"standard": 9.5, "3D": 12.0, "IMAX": 15.5}
_ACCOUNTS = {"hana.brandt@quillmail.example": 50213, "leo.marchetti@tidebox.example": 50876}
_LOYALTY = {
    50213: {"points": 1340, "tier": "Gold", "points_expire": "2027-12-31"},
    50876: {"points": 285, "tier": "Bronze", "points_expire": "2027-09-30"},
}
_BOOKINGS = {
    "BK7Q2M": {"account": 50213, "showing": "S-6119", "tickets": 2},
    "BK3V8D": {"account": 50213, "showing": "S-6152", "tickets": 4},
    "BK9H5T": {"account": 50876, "showing": "S-6183", "tickets": 3},
}
_CANCELLED = set()


def _get(table, key, what):
    if key not in table:
        raise LookupError(f"{what} {key} was not found")
    return table[key]


@tool
def search_film(title: str) -> list[dict]:
    """Search the current programme by title and return the matching film ids."""
    wanted = title.strip().lower()
    return [{"film_id": key, "title": film["title"]} for key, film in _FILMS.items() if wanted in film["title"].lower()]


@tool
def film_info(film_id: int) -> dict:
    """Give a film's running time in minutes, age certificate and director."""
    return dict(_get(_FILMS, film_id, "film"))


@tool
def showtimes(film_id: int, date: str) -> list[dict]:
    """Give the showings of a film on a date (YYYY-MM-DD), with time, format, ticket price and free seats."""
    _get(_FILMS, film_id, "film")
    return [
        {
            "showing_id": key,
            "time": showing["time"],
            "format": showing["format"],
            "ticket_price": _PRICES[showing["format"]],
            "seats_free": showing["seats_free"],
        }
        for key, showing in _SHOWINGS.items()
        if showing["film"] == film_id and showing["date"] == date
    ]


@tool
def account_by_email(email: str) -> int:
    """Give the id of the customer account that uses an e-mail address."""
    return _get(_ACCOUNTS, email.strip().lower(), "an account for")


@tool
def loyalty_status(account_id: int) -> dict:
    """Give an account's loyalty points, their expiry date and its tier."""
    return dict(_get(_LOYALTY, account_id, "account"))


@tool
def upcoming_bookings(account_id: int) -> list[dict]:
    """Give an account's upcoming bookings, with reference, film, date, time and number of tickets."""
    _get(_LOYALTY, account_id, "account")
    return [
        {
            "booking_ref": ref,
            "film": _FILMS[_SHOWINGS[booking["showing"]]["film"]]["title"],
            "date": _SHOWINGS[booking["showing"]]["date"],
            "time": _SHOWINGS[booking["showing"]]["time"],
            "tickets": booking["tickets"],
        }
        for ref, booking in _BOOKINGS.items()
        if booking["account"] == account_id and ref not in _CANCELLED
    ]


@tool
def book_tickets(account_id: int, showing_id: str, quantity: int) -> dict:
    """Book tickets for a showing and charge the card saved on the account."""
    _get(_LOYALTY, account_id, "account")
    showing = _get(_SHOWINGS, showing_id, "showing")
    if not 1 <= quantity <= showing["seats_free"]:
        raise ValueError(f"quantity must be from 1 to {showing['seats_free']}")
    showing["seats_free"] -= quantity
    ref = f"BK{len(_BOOKINGS) + 1}N6R"
    _BOOKINGS[ref] = {"account": account_id, "showing": showing_id, "tickets": quantity}
    return {"booking_ref": ref, "total": quantity * _PRICES[showing["format"]]}


@tool
def cancel_booking(booking_ref: str) -> dict:
    """Cancel a whole booking and refund it to the card that paid."""
    booking = _get(_BOOKINGS, booking_ref, "booking")
    if booking_ref in _CANCELLED:
        raise ValueError(f"booking {booking_ref} is already cancelled")
    _CANCELLED.add(booking_ref)
    showing = _SHOWINGS[booking["showing"]]
    showing["seats_free"] += booking["tickets"]
    return {"cancelled": booking_ref, "refund": booking["tickets"] * _PRICES[showing["format"]]}
