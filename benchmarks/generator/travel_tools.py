"""A travel desk over made-up data. Its writes check little, so that the policy has to."""

_TRAVELLERS = {
    "ines.roth@example.org": {"traveller_id": "TR-3107", "name": "Ines Roth", "tier": "gold"},
    "pablo.vega@example.org": {"traveller_id": "TR-4452", "name": "Pablo Vega", "tier": "basic"},
    "kay.obi@example.org": {"traveller_id": "TR-5821", "name": "Kay Obi", "tier": "basic"},
}
_FIELDS = ("booking_id", "traveller_id", "origin", "destination", "date", "fare", "status", "price_chf", "bags", "meal")
_BOOKINGS = {
    row[0]: dict(zip(_FIELDS, row, strict=True))
    for row in [
        ("BK-7014", "TR-3107", "ZRH", "BOS", "2031-03-04", "flex", "confirmed", 1240.50, 1, True),
        ("BK-7029", "TR-3107", "BOS", "ZRH", "2031-03-18", "saver", "confirmed", 612.25, 3, False),
        ("BK-7033", "TR-3107", "ZRH", "LIS", "2024-05-02", "flex", "flown", 289.00, 0, False),
        ("BK-8140", "TR-4452", "MAD", "GVA", "2031-06-09", "saver", "confirmed", 143.80, 0, False),
        ("BK-8177", "TR-4452", "GVA", "MAD", "2031-06-16", "flex", "confirmed", 231.45, 1, True),
        ("BK-9206", "TR-5821", "LHR", "ZRH", "2031-01-12", "saver", "confirmed", 98.00, 0, False),
    ]
}


def find_traveller(email: str) -> dict:
    """Find a traveller by e-mail address."""
    return _TRAVELLERS.get(email.lower(), {"error": "no traveller has this address"})


def list_bookings(traveller_id: str) -> list:
    """List the ids of a traveller's bookings."""
    return [key for key, booking in _BOOKINGS.items() if booking["traveller_id"] == traveller_id]


def get_booking(booking_id: str) -> dict:
    """Get a booking. `meal` says whether a meal is included."""
    return _BOOKINGS.get(booking_id, {"error": "booking not found"})


def search_flights(origin: str, destination: str, date: str) -> list:
    """Search flights between two IATA airport codes on a date, given as YYYY-MM-DD."""
    return [{"flight": "QX52", "departs": "17:30"}] if (origin, destination) == ("ZRH", "BOS") else []


def cancel_booking(booking_id: str) -> dict:
    """Cancel a booking and refund it."""
    _BOOKINGS[booking_id]["status"] = "cancelled"
    return _BOOKINGS[booking_id]


def add_bags(booking_id: str, count: int) -> dict:
    """Add checked bags to a booking."""
    _BOOKINGS[booking_id]["bags"] += count
    return _BOOKINGS[booking_id]
