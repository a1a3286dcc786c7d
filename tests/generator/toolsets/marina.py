"""A marina, whose tools put the verb last or have none, and whose writes give a receipt."""

from typing import Literal


def berth_list(harbour: str) -> list:
    """List the free berths of a harbour."""
    berths = [
        {"berth_no": "B-1", "size": 14, "is_wind_sheltered": False, "price": 40},
        {"berth_no": "B-2", "size": 9, "is_wind_sheltered": True, "price": 55},
    ]
    return {"Deal": berths}[harbour]


def mooring_list(attendee_id: str) -> list:
    """List somebody's moorings."""
    moorings = [
        {"mooring_no": "M-1", "boat_no": "Y-7", "harbour": "Deal", "depth": 4},
        {"mooring_no": "M-2", "boat_no": "Y-9", "harbour": "Dover", "depth": 6},
    ]
    return {"A-5": moorings}[attendee_id]


def mooring_cancel(mooring_no: str) -> dict:
    """Cancel a mooring."""
    return {"credited": {"M-1": 31, "M-2": 47}[mooring_no]}


def begin_stay(berth_no: str, sail_in: str) -> dict:
    """Rent a berth from a day (YYYY-MM-DD)."""
    return {"mooring_no": "M-3", "berth_no": berth_no, "from": sail_in}


def change_gate_code(mooring_no: str, new_code: str) -> dict:
    """Set the gate code of a mooring."""
    return {"mooring_no": mooring_no, "changed": True}


def course_list(day: str) -> list:
    """List the courses of a day."""
    courses = [
        {"code": "K-1", "title": "Knots", "start": "09:30", "fee": 30},
        {"code": "K-2", "title": "Tides", "start": "13:00", "fee": 20},
    ]
    return {"2027-05-08": courses}[day]


def enrolment_create(attendee_id: str, code: str) -> dict:
    """Enrol an attendee in a course."""
    return {"enrolment_id": "N-77"}


def bill_list(attendee_id: str) -> list:
    """List somebody's bills."""
    bills = [
        {"period": "2027-01", "amount": 131, "due_on": "2027-02-15", "issued_on": "2027-01-31"},
        {"period": "2027-02", "amount": 118, "due_on": "2027-03-15", "issued_on": "2027-02-28"},
    ]
    return {"A-5": bills}[attendee_id]


def get_reading(meter_id: str) -> dict:
    """Get the reading of a meter."""
    return {"MT-1": {"read_on": "2027-03-02", "value": 7318}}[meter_id]


def attendee_set_meal(attendee_id: str, meal: Literal["regular", "vegan"]) -> dict:
    """Change an attendee's lunch."""
    return {"meal": meal}


def boat_list(harbour: str) -> list:
    """List the boats in a harbour."""
    return {"Deal": [{"name": "Heron", "value": 9000}, {"name": "Tern", "value": 4500}]}[harbour]
