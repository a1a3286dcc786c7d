"""A car rental firm, as plain functions."""

from typing import Literal

_DRIVERS = {
    "DL-448120": {"driver_id": "DR-31", "name": "Noor Haddad"},
    "DL-902771": {"driver_id": "DR-32", "name": "Per Aas"},
}
_RENTALS = {
    "DR-31": [
        {"rental_id": "RN-7040", "city": "Lisbon", "pickup_date": "2027-04-02", "return_date": "2027-04-09"},
        {"rental_id": "RN-7055", "city": "Porto", "pickup_date": "2027-06-14", "return_date": "2027-06-16"},
    ],
    "DR-32": [{"rental_id": "RN-7101", "city": "Faro", "pickup_date": "2027-03-01", "return_date": "2027-03-05"}],
}
_TOTALS = {"RN-7040": 312.0, "RN-7055": 96.5, "RN-7101": 180.0}
_RATES = {"compact": 38, "estate": 52, "van": 81}
_BRANCHES = {"Lisbon": ("07:00", "23:00"), "Porto": ("08:00", "20:00"), "Faro": ("08:30", "18:00")}


def find_driver(licence_number: str) -> dict:
    """Find a driver's record by their licence number."""
    return _DRIVERS[licence_number]


def list_rentals(driver_id: str) -> list:
    """List a driver's upcoming rentals."""
    return _RENTALS[driver_id]


def get_invoice(rental_id: str) -> dict:
    """Get the invoice for a rental."""
    return {"rental_id": rental_id, "total": _TOTALS[rental_id], "currency": "EUR"}


def get_daily_rate(car_class: Literal["compact", "estate", "van"]) -> dict:
    """Get the price per day of a class of car."""
    return {"car_class": car_class, "price_per_day": _RATES[car_class]}


def get_opening_hours(city: str) -> dict:
    """Get the opening hours of the branch in a city."""
    opens, closes = _BRANCHES[city]
    return {"opens": opens, "closes": closes}


def extend_rental(rental_id: str, new_return_date: str) -> dict:
    """Extend a rental to a later return date (YYYY-MM-DD)."""
    return {"rental_id": rental_id, "return_date": new_return_date, "previous_total": _TOTALS[rental_id]}


def cancel_rental(rental_id: str) -> dict:
    """Cancel a rental."""
    return {"rental_id": rental_id, "refund": _TOTALS[rental_id]}
