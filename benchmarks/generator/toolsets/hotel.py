"""A hotel's front desk, as plain functions. Results are records, and a failure is an object with `error`."""

from typing import Literal

_GUESTS = {
    "maren.tolvik@example.com": {"guest_id": "G-1182", "name": "Maren Tolvik", "reward_nights": 14},
    "o.bassendi@example.org": {"guest_id": "G-2640", "name": "Oren Bassendi", "reward_nights": 6},
}
_STAYS = {
    "HX4K9": {"guest_id": "G-1182", "room_type": "double", "check_in": "2027-03-12", "flexible": True},
    "HB7M2": {"guest_id": "G-1182", "room_type": "suite", "check_in": "2027-08-20", "flexible": True},
    "HQ3T6": {"guest_id": "G-2640", "room_type": "single", "check_in": "2027-04-05", "flexible": False},
}
_BILLS = {
    "HX4K9": {"total": 426.0, "paid": 150.0, "due": 276.0},
    "HB7M2": {"total": 1240.0, "paid": 310.0, "due": 930.0},
    "HQ3T6": {"total": 196.0, "paid": 49.0, "due": 147.0},
}
_NIGHTLY = {"single": 98.0, "double": 142.0, "suite": 310.0}
_GUEST_IDS = {guest["guest_id"] for guest in _GUESTS.values()}


def get_guest_profile(email: str) -> dict:
    """Get a guest's id, name and reward nights from their e-mail address."""
    return _GUESTS.get(email.lower(), {"error": "unknown guest"})


def list_reservations(guest_id: str) -> list | dict:
    """List a guest's reservations, with the confirmation code, room type and check-in date of each."""
    if guest_id not in _GUEST_IDS:
        return {"error": "unknown guest"}
    return [
        {"confirmation_code": code, "room_type": stay["room_type"], "check_in": stay["check_in"]}
        for code, stay in _STAYS.items()
        if stay["guest_id"] == guest_id
    ]


def get_folio(confirmation_code: str) -> dict:
    """Get the bill of a reservation: its total, what has been paid and what is still due."""
    return _BILLS.get(confirmation_code, {"error": "unknown reservation"})


def quote_stay(room_type: Literal["single", "double", "suite"], nights: int) -> dict:
    """Price a stay without booking it."""
    if room_type not in _NIGHTLY or nights < 1:
        return {"error": "unknown room type or invalid number of nights"}
    return {"nightly_rate": _NIGHTLY[room_type], "total": _NIGHTLY[room_type] * nights}


def book_room(guest_id: str, room_type: Literal["single", "double", "suite"], check_in: str, check_out: str) -> dict:
    """Reserve a room for a guest. Dates are YYYY-MM-DD."""
    if guest_id not in _GUEST_IDS or room_type not in _NIGHTLY:
        return {"error": "unknown guest or room type"}
    if check_out <= check_in:
        return {"error": "check-out must be after check-in"}
    return {"confirmation_code": "HN8W5", "status": "confirmed"}


def cancel_reservation(confirmation_code: str) -> dict:
    """Cancel a reservation. Non-refundable reservations cannot be cancelled."""
    if confirmation_code not in _STAYS:
        return {"error": "unknown reservation"}
    if not _STAYS[confirmation_code]["flexible"]:
        return {"error": "this reservation is non-refundable"}
    del _STAYS[confirmation_code]
    return {"confirmation_code": confirmation_code, "status": "cancelled"}


def add_special_request(confirmation_code: str, note: str) -> dict:
    """Leave a note for the staff on a reservation, such as a wish about the room."""
    if confirmation_code not in _STAYS:
        return {"error": "unknown reservation"}
    return {"request_id": "SR-58", "note": note}
