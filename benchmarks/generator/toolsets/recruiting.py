"""Applicant tracking for a small hiring team. Unknown ids raise LookupError."""

from typing import Literal

CANDIDATES = {
    "CAN-310": {"name": "Imogen Farrow", "email": "imogen.farrow@example.org", "notice_weeks": 4},
    "CAN-342": {"name": "Tunde Balogun", "email": "tbalogun@example.org", "notice_weeks": 8},
    "CAN-377": {"name": "Sofia Kallio", "email": "sofia.k@example.org", "notice_weeks": 6},
}
OPENINGS = {
    "JOB-21": {"title": "Data Analyst", "manager": "Ruth Okonedo", "office": "Leeds", "salary_max": 52000},
    "JOB-26": {"title": "Product Designer", "manager": "Anders Moberg", "office": "Bristol", "salary_max": 61000},
    "JOB-29": {"title": "Office Coordinator", "manager": "Leila Darzi", "office": "Glasgow", "salary_max": 34500},
}
APPLICATIONS = {
    "APP-7104": {"candidate_id": "CAN-310", "job_id": "JOB-21", "stage": "interview", "notes": []},
    "APP-7152": {"candidate_id": "CAN-342", "job_id": "JOB-26", "stage": "screening", "notes": []},
    "APP-7168": {"candidate_id": "CAN-377", "job_id": "JOB-21", "stage": "screening", "notes": []},
    "APP-7191": {"candidate_id": "CAN-377", "job_id": "JOB-29", "stage": "interview", "notes": []},
}
SLOTS = {
    "SL-61": {"job_id": "JOB-21", "date": "2027-04-13", "time": "10:00", "application_id": None},
    "SL-62": {"job_id": "JOB-21", "date": "2027-04-15", "time": "14:30", "application_id": None},
    "SL-73": {"job_id": "JOB-26", "date": "2027-04-22", "time": "11:15", "application_id": None},
    "SL-74": {"job_id": "JOB-26", "date": "2027-04-19", "time": "15:45", "application_id": None},
    "SL-75": {"job_id": "JOB-26", "date": "2027-04-27", "time": "09:30", "application_id": None},
}


def _get(table, key):
    if key not in table:
        raise LookupError(f"{key} not found")
    return table[key]


def find_candidate(email: str) -> dict:
    """Find a candidate's profile, including their notice period.

    Args:
        email: The address the candidate applied with.
    """
    for candidate_id, candidate in CANDIDATES.items():
        if candidate["email"] == email.strip().lower():
            return {"candidate_id": candidate_id, **candidate}
    raise LookupError(f"no candidate with email {email}")


def list_applications(candidate_id: str) -> list[dict]:
    """List a candidate's applications with the job and current stage of each.

    Args:
        candidate_id: The candidate's id.
    """
    _get(CANDIDATES, candidate_id)
    return [
        {"application_id": key, "job_id": a["job_id"], "title": OPENINGS[a["job_id"]]["title"], "stage": a["stage"]}
        for key, a in APPLICATIONS.items()
        if a["candidate_id"] == candidate_id
    ]


def get_opening(job_id: str) -> dict:
    """Get the title, hiring manager, office and top salary of a job opening.

    Args:
        job_id: The opening's id.
    """
    return {"job_id": job_id, **_get(OPENINGS, job_id)}


def list_interview_slots(job_id: str) -> list[dict]:
    """List the interview slots still free for an opening.

    Args:
        job_id: The opening's id.
    """
    _get(OPENINGS, job_id)
    return [
        {"slot_id": key, "date": slot["date"], "time": slot["time"]}
        for key, slot in SLOTS.items()
        if slot["job_id"] == job_id and slot["application_id"] is None
    ]


def book_interview(application_id: str, slot_id: str) -> dict:
    """Book a free interview slot for an application.

    Args:
        application_id: The application's id.
        slot_id: A free slot of the same opening.
    """
    application, slot = _get(APPLICATIONS, application_id), _get(SLOTS, slot_id)
    if slot["application_id"] or slot["job_id"] != application["job_id"]:
        raise ValueError(f"{slot_id} is not available for {application_id}")
    slot["application_id"] = application_id
    return {"slot_id": slot_id, **slot}


def set_stage(application_id: str, stage: Literal["screening", "interview", "offer", "rejected", "withdrawn"]) -> dict:
    """Move an application to another stage.

    Args:
        application_id: The application's id.
        stage: The new stage.
    """
    _get(APPLICATIONS, application_id)["stage"] = stage
    return {"application_id": application_id, "stage": stage}


def add_note(application_id: str, text: str) -> dict:
    """Add an internal note to an application.

    Args:
        application_id: The application's id.
        text: What the hiring team should know.
    """
    _get(APPLICATIONS, application_id)["notes"].append(text)
    return {"application_id": application_id, "saved": True}
