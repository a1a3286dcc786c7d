"""A clinic, as plain functions with Google-style docstrings."""

from typing import Literal

_PATIENTS = {"Maria Costa": "P-3108", "Ken Adeyemi": "P-4471"}
_DOCTORS = [
    {"doctor_id": "D-11", "name": "Dr. Lindqvist", "specialty": "dermatology", "room": "B204"},
    {"doctor_id": "D-27", "name": "Dr. Haddad", "specialty": "cardiology", "room": "A118"},
]
_APPOINTMENTS = {
    "P-3108": [{"appointment_id": "AP-901", "doctor": "Dr. Haddad", "date": "2027-01-14", "time": "09:30"}],
    "P-4471": [],
}
_PRESCRIPTIONS = {
    "P-3108": [{"prescription_id": "RX-55", "drug": "ramipril"}],
    "P-4471": [{"prescription_id": "RX-71", "drug": "metformin"}, {"prescription_id": "RX-72", "drug": "ibuprofen"}],
}


def get_patient_id(full_name: str) -> str:
    """Find a patient's id.

    Args:
        full_name: First and last name.
    """
    return _PATIENTS[full_name]


def list_doctors(specialty: Literal["cardiology", "dermatology", "pediatrics"]) -> list[dict]:
    """List the doctors of a specialty, with their rooms."""
    return [doctor for doctor in _DOCTORS if doctor["specialty"] == specialty]


def list_appointments(patient_id: str) -> list[dict]:
    """List a patient's upcoming appointments."""
    return _APPOINTMENTS[patient_id]


def book_appointment(patient_id: str, doctor_id: str, date: str) -> dict:
    """Book an appointment with a doctor.

    Args:
        patient_id: The patient's id.
        doctor_id: The doctor's id.
        date: The day, as DD/MM/YYYY.
    """
    if patient_id not in _APPOINTMENTS or doctor_id not in {doctor["doctor_id"] for doctor in _DOCTORS}:
        raise ValueError("no such patient or doctor")
    return {"appointment_id": "AP-950", "date": date}


def cancel_appointment(appointment_id: str) -> dict:
    """Cancel an appointment."""
    return {"cancelled": True} if appointment_id == "AP-901" else {"error": "no such appointment"}


def list_prescriptions(patient_id: str) -> list[dict]:
    """List the drugs that a patient has been prescribed."""
    return _PRESCRIPTIONS[patient_id]


def renew_prescription(prescription_id: str) -> dict:
    """Renew a prescription for three months."""
    known = {entry["prescription_id"] for entries in _PRESCRIPTIONS.values() for entry in entries}
    return {"renewed": prescription_id} if prescription_id in known else {"error": "no such prescription"}
