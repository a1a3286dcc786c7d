"""A music school, whose tools are named and described tersely."""

from typing import Literal

_LESSONS = {
    "LS4X": {"teacher_id": "T-2", "room": "Attic", "meets": "Mondays", "piece_no": "BWV846"},
    "LS7Q": {"teacher_id": "T-3", "room": "Cellar", "meets": "Fridays", "piece_no": "K545"},
}
_LOANS = {
    "L-1": {"instrument": "viola", "approver": "Bo Sarkin", "expected_return": "2027-05-03"},
    "L-2": {"instrument": "oboe", "approver": "Ida Moss", "expected_return": "2027-06-07"},
}


def pupil_by_email(email: str) -> dict:
    """Pupil id and phone for an email address."""
    return {"ann@example.org": {"pupil_id": 7, "phone": "555-0101", "town": "Dover"}}[email]


def find_teacher(name: str) -> dict:
    """Find a teacher."""
    return {"Ida Moss": {"teacher_id": "T-3", "phone": "555-0177"}}[name]


def get_teacher(teacher_id: str) -> dict:
    """Get a teacher's name."""
    return {"T-2": {"name": "Bo Sarkin"}, "T-3": {"name": "Ida Moss"}}[teacher_id]


def get_lesson(ref: str) -> dict:
    """Get the room, teacher and piece of a lesson."""
    return _LESSONS[ref]


def list_enrolments(pupil_id: int) -> list:
    """List the courses that a pupil takes."""
    return {7: [{"course_code": "C-1", "title": "Harmony"}, {"course_code": "C-2", "title": "Choir"}]}[pupil_id]


def list_loans(pupil_id: int) -> list:
    """List a pupil's loans."""
    return {7: [{"loan_id": key, "instrument": loan["instrument"]} for key, loan in _LOANS.items()]}[pupil_id]


def get_loan(loan_id: str) -> dict:
    """Get a loan."""
    return _LOANS[loan_id]


def list_exams(pupil_id: int) -> list:
    """List a pupil's exams."""
    return {7: [{"exam": "theory", "date": "2027-03-01"}, {"exam": "aural", "date": "2027-04-12"}]}[pupil_id]


def oncall(wing: str) -> str:
    """Name of whoever holds the keys of a wing."""
    return {"east": "Bo Sarkin"}[wing]


def app_status(app: str, env: Literal["dev", "prod"]) -> dict:
    """Version and replica count of an app."""
    return {"find-parts": {"version": "2.8.4", "replicas": 4}}[app]


def catalogue(level: Literal["easy", "hard"]) -> list:
    """Scores at one level."""
    return {"easy": [{"id": 31, "title": "Minuet"}], "hard": [{"id": 32, "title": "Toccata"}]}[level]


def composers(score_id: int) -> list:
    """Composers of a score."""
    return {31: ["Petzold"], 32: ["Widor"]}[score_id]


def site_code(name: str) -> str:
    """Site code for a town."""
    return {"Dover": "DOV", "Deal": "DEA"}[name]


def shuttles(origin_code: str, destination_code: str) -> list:
    """Buses between two sites."""
    return {("DOV", "DEA"): [{"bus": "S1", "departs": "08:12", "arrives": "08:40"}]}[origin_code, destination_code]


def find_tuner(surname: str) -> dict:
    """Find a tuner."""
    return {"Quill": {"fee": 80, "stand_in": "Dr Ames"}}[surname]


def piece_info(title: str) -> dict:
    """Year and key of a piece."""
    return {"Harbour at Dusk": {"year": 1911, "key": "F"}}[title]


def card_info(card_no: str) -> str:
    """Tell a card's level and expiry date."""
    return {"K-9": "A gold card that is valid until 2027-09-30."}[card_no]


def practice_this_month(pupil_id: int) -> dict:
    """Report the hours that a pupil has practised this month."""
    return {7: {"hours": 14}}[pupil_id]


def list_concerts(name: str = "", town: str = "") -> list:
    """List concerts."""
    concerts = [{"name": "Night Music", "town": "Dover"}, {"name": "Matinee", "town": "Dover"}]
    return [concert for concert in concerts if name.lower() in concert["name"].lower() and town in concert["town"]]


def toggle_reminders(pupil_id: int, enabled: bool) -> str:
    """Switch a pupil's reminders on or off."""
    return "saved"


def book_piano(pickup_date: str, return_date: str) -> str:
    """Book a piano."""
    return "booked"


def add_pupil(first_name: str, last_name: str) -> str:
    """Add a pupil."""
    return "added"


def set_tempo(ref: str, tempo: int) -> str:
    """Set the tempo for a lesson."""
    return "saved"


def list_juniors(name: str) -> list:
    """List those who answer to a manager."""
    return {"Ida Moss": [{"name": "Tom Reed"}]}[name]


def move_lesson(ref: str, start: str) -> str:
    """Move to another hour.

    Args:
        ref: The lesson.
        start: HH:MM
    """
    return f"moved to {start}" if ref in _LESSONS else "not found"


def cancel_lesson(ref: str) -> str:
    """Cancel a lesson."""
    return "cancelled" if ref in _LESSONS else "not found"


def set_loan_state(loan_id: str, state: Literal["Closed Returned", "Closed Lost"]) -> str:
    """Set the state of a loan."""
    return "saved"


def report_absence(pupil_id: int, day: str, reason: Literal["illness", "missed_bus"]) -> str:
    """Record an absence."""
    return "recorded"


def add_line(pupil_id: int, amount: float) -> str:
    """Add a surcharge to a pupil's invoice."""
    return "added"
