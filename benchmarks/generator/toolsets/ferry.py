"""Reservations for an island ferry line, as LangChain tools. Failures come back as {"error": ...}."""

from typing import Literal

from langchain_core.tools import tool

_TRAVELLERS = {
    "moira.keddie@example.com": "tr_6f2",
    "j.anand@example.org": "tr_91c",
    "lotte.brink@example.net": "tr_b47",
}
_FIELDS = ("origin", "destination", "date", "departs", "arrives", "vessel", "fare", "seats_left")
_SAILINGS = {
    4101: ("Portavel", "Skerra", "2027-06-11", "07:40", "09:05", "Curlew", 18.5, 42),
    4105: ("Portavel", "Skerra", "2027-06-11", "13:20", "14:45", "Fulmar", 22.75, 16),
    4109: ("Portavel", "Skerra", "2027-06-11", "18:10", "19:35", "Curlew", 16.25, 63),
    4152: ("Skerra", "Portavel", "2027-06-14", "10:00", "11:25", "Fulmar", 21.5, 28),
    4156: ("Skerra", "Portavel", "2027-06-14", "16:50", "18:15", "Curlew", 19.75, 35),
    4230: ("Portavel", "Holmsay", "2027-07-03", "08:15", "10:55", "Petrel", 31.5, 54),
}
_RESERVATIONS = {
    "QX7M2": {"traveller_id": "tr_6f2", "sailing_id": 4101, "passengers": 2, "extras": [], "paid": 37.0},
    "HB4T9": {"traveller_id": "tr_6f2", "sailing_id": 4152, "passengers": 2, "extras": [], "paid": 43.0},
    "ZR8C5": {"traveller_id": "tr_91c", "sailing_id": 4230, "passengers": 3, "extras": ["car"], "paid": 142.5},
}
_EXTRA_PRICES = {"bicycle": 4.0, "car": 48.0, "dog": 6.5}


def _sailing(sailing_id):
    return dict(zip(_FIELDS, _SAILINGS[sailing_id], strict=False))


def _seats_free(sailing_id):
    return _sailing(sailing_id)["seats_left"]


def _adjust_seats(sailing_id, change):
    _SAILINGS[sailing_id] = (*_SAILINGS[sailing_id][:-1], _seats_free(sailing_id) + change)


@tool
def traveller_by_email(email: str) -> dict:
    """Resolve an e-mail address to a traveller id."""
    traveller_id = _TRAVELLERS.get(email.strip().lower())
    return {"traveller_id": traveller_id} if traveller_id else {"error": f"no traveller uses {email}"}


@tool
def search_sailings(origin: str, destination: str, date: str) -> dict:
    """Sailings between two ports on a day (YYYY-MM-DD), with times, fare per passenger and seats left."""
    wanted = (origin.title(), destination.title(), date)
    return {"sailings": [{"sailing_id": key, **_sailing(key)} for key, row in _SAILINGS.items() if row[:3] == wanted]}


@tool
def traveller_reservations(traveller_id: str) -> dict:
    """A traveller's reservations: reference, route and date of each."""
    if traveller_id not in _TRAVELLERS.values():
        return {"error": f"traveller {traveller_id} not found"}
    found = []
    for reference, reservation in _RESERVATIONS.items():
        if reservation["traveller_id"] == traveller_id:
            origin, destination, date = _SAILINGS[reservation["sailing_id"]][:3]
            found.append({"reference": reference, "origin": origin, "destination": destination, "date": date})
    return {"reservations": found}


@tool
def reservation_details(reference: str) -> dict:
    """One reservation in full: times, vessel, party size, extras and amount paid."""
    if reference not in _RESERVATIONS:
        return {"error": f"reservation {reference} not found"}
    reservation = _RESERVATIONS[reference]
    sailing = _sailing(reservation["sailing_id"])
    return {
        "reference": reference,
        **{key: sailing[key] for key in _FIELDS[:6]},
        **{key: reservation[key] for key in ("passengers", "extras", "paid")},
    }


@tool
def reserve_seats(traveller_id: str, sailing_id: int, passengers: int) -> dict:
    """Reserve seats on a sailing and charge the traveller's saved card."""
    if traveller_id not in _TRAVELLERS.values():
        return {"error": f"traveller {traveller_id} not found"}
    if sailing_id not in _SAILINGS:
        return {"error": f"sailing {sailing_id} not found"}
    if not 1 <= passengers <= _seats_free(sailing_id):
        return {"error": f"passengers must be between 1 and {_seats_free(sailing_id)}"}
    _adjust_seats(sailing_id, -passengers)
    reference = next(f"NW{n}K" for n in range(10, 10_000) if f"NW{n}K" not in _RESERVATIONS)
    paid = passengers * _sailing(sailing_id)["fare"]
    _RESERVATIONS[reference] = {
        "traveller_id": traveller_id,
        "sailing_id": sailing_id,
        "passengers": passengers,
        "extras": [],
        "paid": paid,
    }
    return {"reference": reference, "paid": paid}


@tool
def add_extra(reference: str, extra: Literal["bicycle", "car", "dog"]) -> dict:
    """Add one bicycle, car or dog to a reservation."""
    if reference not in _RESERVATIONS:
        return {"error": f"reservation {reference} not found"}
    _RESERVATIONS[reference]["extras"].append(extra)
    _RESERVATIONS[reference]["paid"] += _EXTRA_PRICES[extra]
    return {"reference": reference, "added": extra, "charged": _EXTRA_PRICES[extra]}


@tool
def cancel_reservation(reference: str) -> dict:
    """Cancel a reservation and refund what was paid."""
    if reference not in _RESERVATIONS:
        return {"error": f"reservation {reference} not found"}
    reservation = _RESERVATIONS.pop(reference)
    _adjust_seats(reservation["sailing_id"], reservation["passengers"])
    return {"cancelled": reference, "refund": reservation["paid"]}
