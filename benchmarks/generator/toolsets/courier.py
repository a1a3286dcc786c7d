"""A parcel courier's support tools, as plain functions. A failure is returned as {"error": ...}."""

from datetime import date

_RECIPIENTS = {"07700 900412": "rcp_81f", "07700 900758": "rcp_2c9", "07700 900233": "rcp_d47"}
_PARCELS = {
    "KX48201937": {"recipient": "rcp_81f", "sender": "Alder Books", "status": "in transit", "due": "2027-04-13"},
    "KX48266104": {"recipient": "rcp_81f", "sender": "Voltbay Audio", "status": "at depot", "due": "2027-04-15"},
    "KX48310582": {"recipient": "rcp_2c9", "sender": "Moss & Thread", "status": "in transit", "due": "2027-04-14"},
    "KX48377419": {"recipient": "rcp_2c9", "sender": "Pedalworks", "status": "at depot", "due": "2027-04-16"},
    "KX48402865": {"recipient": "rcp_d47", "sender": "Harbour Tea", "status": "in transit", "due": "2027-04-19"},
    "KX48119043": {"recipient": "rcp_d47", "sender": "Lumen Lighting", "status": "delivered", "due": "2027-04-07"},
}
_LAST_SCANS = {
    "KX48201937": {"location": "Rugby hub", "time": "2027-04-12 03:41"},
    "KX48266104": {"location": "Morley depot", "time": "2027-04-12 06:18"},
    "KX48310582": {"location": "Warrington hub", "time": "2027-04-11 22:05"},
    "KX48377419": {"location": "Avonmouth depot", "time": "2027-04-12 05:52"},
    "KX48402865": {"location": "Exeter hub", "time": "2027-04-11 19:27"},
    "KX48119043": {"location": "Front porch", "time": "2027-04-07 14:09"},
}
_POINTS = {
    "pp_114": {"town": "Leeds", "name": "Kirkgate Newsagent", "hours": "06:30-19:00"},
    "pp_127": {"town": "Leeds", "name": "Headingley Lockers", "hours": "24 hours"},
    "pp_208": {"town": "Bristol", "name": "Redland Pharmacy", "hours": "09:00-18:00"},
    "pp_231": {"town": "Bristol", "name": "Totterdown Grocer", "hours": "07:00-22:00"},
    "pp_342": {"town": "York", "name": "Fossgate Print Shop", "hours": "08:30-17:30"},
}
_RATES = {"standard": (3.2, 0.85, 3), "express": (7.5, 1.4, 1)}


def _problem(tracking_number):
    if tracking_number not in _PARCELS:
        return {"error": f"no parcel has the tracking number {tracking_number}"}
    if _PARCELS[tracking_number]["status"] == "delivered":
        return {"error": "the parcel has already been delivered"}
    return None


def lookup_recipient(mobile: str) -> dict:
    """Resolve a mobile number to a recipient id."""
    for number, recipient_id in _RECIPIENTS.items():
        if number.replace(" ", "") == mobile.replace(" ", ""):
            return {"recipient_id": recipient_id}
    return {"error": f"no recipient has the mobile number {mobile}"}


def parcels_for_recipient(recipient_id: str) -> dict:
    """Return the tracking number and sender of each parcel addressed to a recipient."""
    if recipient_id not in _RECIPIENTS.values():
        return {"error": f"unknown recipient {recipient_id}"}
    parcels = [
        {"tracking_number": number, "sender": parcel["sender"]}
        for number, parcel in _PARCELS.items()
        if parcel["recipient"] == recipient_id
    ]
    return {"parcels": parcels}


def track_parcel(tracking_number: str) -> dict:
    """Return a parcel's status, delivery date and latest scan."""
    if tracking_number not in _PARCELS:
        return {"error": f"no parcel has the tracking number {tracking_number}"}
    parcel = _PARCELS[tracking_number]
    return {"status": parcel["status"], "delivery_date": parcel["due"], "last_scan": _LAST_SCANS[tracking_number]}


def search_pickup_points(town: str) -> dict:
    """Return the shops and lockers in a town that hold parcels for collection, with their opening hours."""
    points = [
        {"point_id": point_id, "name": point["name"], "hours": point["hours"]}
        for point_id, point in _POINTS.items()
        if point["town"].lower() == town.strip().lower()
    ]
    return {"points": points} if points else {"error": f"there are no pickup points in {town}"}


def quote_shipping(weight_kg: float, service: str = "standard") -> dict:
    """Price a domestic parcel of up to 30 kg; service is 'standard' or 'express'."""
    if service not in _RATES:
        return {"error": "service must be 'standard' or 'express'"}
    if not 0 < weight_kg <= 30:
        return {"error": "the weight must be above 0 and at most 30 kg"}
    base, per_kg, days = _RATES[service]
    return {"price_gbp": round(base + per_kg * weight_kg, 2), "working_days": days}


def reschedule_delivery(tracking_number: str, new_date: str) -> dict:
    """Move the delivery of a parcel to a later date (YYYY-MM-DD)."""
    if problem := _problem(tracking_number):
        return problem
    try:
        day = date.fromisoformat(new_date).isoformat()
    except ValueError:
        return {"error": "new_date must be a date in the form YYYY-MM-DD"}
    if day <= _PARCELS[tracking_number]["due"]:
        return {"error": "the new date must be after the current delivery date"}
    _PARCELS[tracking_number]["due"] = day
    return {"tracking_number": tracking_number, "delivery_date": day}


def redirect_to_pickup_point(tracking_number: str, point_id: str) -> dict:
    """Send an undelivered parcel to a pickup point instead of the recipient's address."""
    if problem := _problem(tracking_number):
        return problem
    if point_id not in _POINTS:
        return {"error": f"unknown pickup point {point_id}"}
    _PARCELS[tracking_number]["point_id"] = point_id
    return {"tracking_number": tracking_number, "collect_from": _POINTS[point_id]["name"]}


def add_driver_note(tracking_number: str, note: str) -> dict:
    """Attach delivery instructions for the driver to an undelivered parcel."""
    if problem := _problem(tracking_number):
        return problem
    if not note.strip():
        return {"error": "the note is empty"}
    _PARCELS[tracking_number]["note"] = note
    return {"tracking_number": tracking_number, "note": note}
