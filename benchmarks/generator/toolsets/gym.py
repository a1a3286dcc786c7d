"""A gym, as LangChain tools. A failure is an exception."""

from langchain_core.tools import tool

_PHONES = {"555-0163": 7314, "555-0188": 7892}
_MEMBERS = {
    7314: {"plan": "Peak", "monthly_fee": 54.0, "renews_on": "2027-09-01"},
    7892: {"plan": "Daytime", "monthly_fee": 29.5, "renews_on": "2027-06-15"},
}
_SESSIONS = {
    "ses_a41": {"activity": "yoga", "date": "2027-02-08", "starts": "07:30", "coach": "Ilka", "places_left": 4},
    "ses_a57": {"activity": "spinning", "date": "2027-02-08", "starts": "18:15", "coach": "Davor", "places_left": 9},
    "ses_b12": {"activity": "boxing", "date": "2027-02-09", "starts": "19:00", "coach": "Renske", "places_left": 0},
    "ses_b30": {"activity": "pilates", "date": "2027-02-09", "starts": "12:10", "coach": "Ilka", "places_left": 7},
}
_SIGNUPS = {"su_9001": (7314, "ses_a41"), "su_9026": (7314, "ses_b12"), "su_9044": (7892, "ses_b30")}


def _member(member_no):
    if member_no not in _MEMBERS:
        raise LookupError(f"member {member_no} does not exist")
    return _MEMBERS[member_no]


@tool
def identify_member(phone: str) -> int:
    """Return the member number that is registered to a phone number."""
    if phone not in _PHONES:
        raise LookupError(f"no member has the phone number {phone}")
    return _PHONES[phone]


@tool
def membership_details(member_no: int) -> dict:
    """Show a member's plan, monthly fee and renewal date."""
    return _member(member_no)


@tool
def class_timetable(date: str) -> list:
    """Show the classes on a day (YYYY-MM-DD), with their start times, coaches and free places."""
    return [{"session_id": key, **session} for key, session in _SESSIONS.items() if session["date"] == date]


@tool
def join_class(member_no: int, session_id: str) -> dict:
    """Sign a member up for a class that still has a free place."""
    _member(member_no)
    if session_id not in _SESSIONS:
        raise LookupError(f"session {session_id} does not exist")
    if not _SESSIONS[session_id]["places_left"]:
        raise ValueError("the class is full")
    _SESSIONS[session_id]["places_left"] -= 1
    return {"signup_id": "su_9100", "session_id": session_id}


@tool
def member_signups(member_no: int) -> list:
    """Show the classes that a member is signed up for."""
    _member(member_no)
    return [
        {"signup_id": key, "activity": _SESSIONS[session]["activity"], "date": _SESSIONS[session]["date"]}
        for key, (member, session) in _SIGNUPS.items()
        if member == member_no
    ]


@tool
def drop_signup(signup_id: str) -> str:
    """Give up a place in a class."""
    if signup_id not in _SIGNUPS:
        raise LookupError(f"sign-up {signup_id} does not exist")
    del _SIGNUPS[signup_id]
    return f"Sign-up {signup_id} was removed"


@tool
def pause_membership(member_no: int, start_date: str, weeks: int) -> str:
    """Put a membership on hold for up to 12 weeks, from a date (YYYY-MM-DD)."""
    _member(member_no)
    if not 1 <= weeks <= 12:
        raise ValueError("a pause lasts from 1 to 12 weeks")
    return f"Paused for {weeks} weeks from {start_date}"
