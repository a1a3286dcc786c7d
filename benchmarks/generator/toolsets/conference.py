"""The registration desk of a two-day conference. Failures come back as {"ok": False, "error": ...}."""

from typing import Literal

ATTENDEES = {
    1042: {"name": "Hana Novotna", "email": "hana.novotna@example.org", "ticket": "standard", "meal": "regular"},
    1187: {"name": "Diego Salcedo", "email": "dsalcedo@example.com", "ticket": "student", "meal": "vegetarian"},
    1263: {"name": "Mei Lin Toh", "email": "meilin@example.net", "ticket": "speaker", "meal": "regular"},
}
COLUMNS = ("title", "day", "start", "room", "instructor", "fee", "capacity")
WORKSHOPS = {
    code: dict(zip(COLUMNS, row, strict=True))
    for code, row in {
        "WS11": ("Intro to Rust", "2027-09-14", "09:00", "Larch", "Piet Vermeer", 60, 20),
        "WS14": ("Accessible Forms", "2027-09-14", "11:30", "Juniper", "Amara Osei", 35, 18),
        "WS17": ("Postgres Tuning", "2027-09-14", "14:30", "Sequoia", "Ilse Brandt", 75, 25),
        "WS22": ("Tracing in Practice", "2027-09-15", "09:30", "Hawthorn", "Kenji Arai", 55, 16),
        "WS25": ("Writing Good Docs", "2027-09-15", "13:00", "Rowan", "Nora Whitlock", 25, 30),
        "WS28": ("Property Testing", "2027-09-15", "15:45", "Alder", "Samir Haddad", 45, 12),
    }.items()
}
ENROLMENTS = {
    "E-501": (1042, "WS11"),
    "E-502": (1042, "WS22"),
    "E-517": (1187, "WS14"),
    "E-533": (1263, "WS17"),
    "E-534": (1263, "WS28"),
}


def _failure(message):
    return {"ok": False, "error": message}


def _places_left(code):
    return WORKSHOPS[code]["capacity"] - sum(taken == code for _, taken in ENROLMENTS.values())


def attendee_lookup(email: str) -> dict:
    """Return the registration (id, name, ticket type, meal choice) held under an e-mail address.

    Args:
        email: The address the attendee registered with.
    """
    for attendee_id, attendee in ATTENDEES.items():
        if attendee["email"] == email.strip().lower():
            return {"attendee_id": attendee_id, **attendee}
    return _failure(f"nobody is registered as {email}")


def attendee_set_meal(attendee_id: int, meal: Literal["regular", "vegetarian", "vegan", "gluten_free"]) -> dict:
    """Change an attendee's lunch choice for both days.

    Args:
        attendee_id: The attendee's numeric id.
        meal: The new choice.
    """
    if attendee_id not in ATTENDEES:
        return _failure(f"attendee {attendee_id} does not exist")
    ATTENDEES[attendee_id]["meal"] = meal
    return {"attendee_id": attendee_id, "meal": meal}


def workshop_list(day: str) -> list[dict] | dict:
    """Return the code, title, start time and fee of each workshop on a day.

    Args:
        day: A conference day, as YYYY-MM-DD.
    """
    found = [
        {"code": code, "title": workshop["title"], "start": workshop["start"], "fee": workshop["fee"]}
        for code, workshop in WORKSHOPS.items()
        if workshop["day"] == day
    ]
    if not found:
        return _failure(f"{day} is not a conference day")
    return found


def workshop_info(code: str) -> dict:
    """Return everything about one workshop, including its room, instructor and free places.

    Args:
        code: The workshop's code.
    """
    if code not in WORKSHOPS:
        return _failure(f"workshop {code} does not exist")
    return {"code": code, **WORKSHOPS[code], "places_left": _places_left(code)}


def enrolment_list(attendee_id: int) -> list[dict] | dict:
    """Return the workshops an attendee is enrolled in.

    Args:
        attendee_id: The attendee's numeric id.
    """
    if attendee_id not in ATTENDEES:
        return _failure(f"attendee {attendee_id} does not exist")
    return [
        {"enrolment_id": enrolment_id, "code": code, "title": WORKSHOPS[code]["title"]}
        for enrolment_id, (owner, code) in ENROLMENTS.items()
        if owner == attendee_id
    ]


def enrolment_create(attendee_id: int, code: str) -> dict:
    """Enrol an attendee in a workshop and add the fee to their invoice.

    Args:
        attendee_id: The attendee's numeric id.
        code: The workshop's code.
    """
    if attendee_id not in ATTENDEES:
        return _failure(f"attendee {attendee_id} does not exist")
    if code not in WORKSHOPS:
        return _failure(f"workshop {code} does not exist")
    if (attendee_id, code) in ENROLMENTS.values():
        return _failure(f"attendee {attendee_id} is already enrolled in {code}")
    if _places_left(code) < 1:
        return _failure(f"workshop {code} is full")
    enrolment_id = f"E-{max((int(key[2:]) for key in ENROLMENTS), default=500) + 1}"
    ENROLMENTS[enrolment_id] = (attendee_id, code)
    return {"enrolment_id": enrolment_id, "fee": WORKSHOPS[code]["fee"]}


def enrolment_cancel(enrolment_id: str) -> dict:
    """Give up a place in a workshop and credit the fee.

    Args:
        enrolment_id: The id of the enrolment, not the workshop's code.
    """
    if enrolment_id not in ENROLMENTS:
        return _failure(f"enrolment {enrolment_id} does not exist")
    _, code = ENROLMENTS.pop(enrolment_id)
    return {"cancelled": enrolment_id, "credited": WORKSHOPS[code]["fee"]}
