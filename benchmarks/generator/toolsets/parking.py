"""A city's parking garages, as plain functions. A failure is returned as {"error": ...}."""

from datetime import date as _date

_GARAGES = {
    "G14": {"name": "Corn Exchange", "district": "Old Town", "ev_charging": False},
    "G22": {"name": "Abbey Lane", "district": "Old Town", "ev_charging": True},
    "G31": {"name": "Ferry Terminal", "district": "Docklands", "ev_charging": True},
    "G47": {"name": "Station North", "district": "Eastgate", "ev_charging": False},
}
_GARAGE_INFO = {
    "G14": {"hourly_rate": 3.2, "day_rate": 21.0, "max_height_m": 1.95, "opens": "06:00", "closes": "23:30"},
    "G22": {"hourly_rate": 2.8, "day_rate": 18.5, "max_height_m": 2.15, "opens": "06:30", "closes": "22:00"},
    "G31": {"hourly_rate": 1.9, "day_rate": 12.5, "max_height_m": 2.65, "opens": "04:45", "closes": "23:45"},
    "G47": {"hourly_rate": 2.4, "day_rate": 15.0, "max_height_m": 2.05, "opens": "05:00", "closes": "23:00"},
}
_VEHICLES = {
    60218: {"plate": "KD58RTX", "model": "Skoda Octavia"},
    60473: {"plate": "MV21LPA", "model": "Kia Niro"},
    60935: {"plate": "BW67HJE", "model": "Ford Transit"},
}
_RESERVATIONS = {
    "rsv_3f81": {"vehicle_id": 60218, "garage_id": "G47", "date": "2027-05-10", "bay": "B-17"},
    "rsv_72cd": {"vehicle_id": 60218, "garage_id": "G14", "date": "2027-05-14", "bay": "A-06"},
    "rsv_9a05": {"vehicle_id": 60218, "garage_id": "G47", "date": "2027-05-24", "bay": "C-32"},
    "rsv_b4e6": {"vehicle_id": 60473, "garage_id": "G22", "date": "2027-05-19", "bay": "E-04"},
}
_PENALTIES = {
    "PN-70416": {"vehicle_id": 60935, "issued": "2027-03-03", "reason": "overstay", "amount": 45.0, "status": "unpaid"},
    "PN-70892": {
        "vehicle_id": 60935,
        "issued": "2027-04-12",
        "reason": "no ticket",
        "amount": 70.0,
        "status": "unpaid",
    },
    "PN-71057": {"vehicle_id": 60473, "issued": "2027-04-21", "reason": "overstay", "amount": 35.5, "status": "unpaid"},
}


def _for_vehicle(table, id_field, vehicle_id):
    if vehicle_id not in _VEHICLES:
        return {"error": f"vehicle {vehicle_id} not found"}
    return [
        {id_field: key, **{field: value for field, value in row.items() if field != "vehicle_id"}}
        for key, row in table.items()
        if row["vehicle_id"] == vehicle_id
    ]


def lookup_vehicle(plate: str) -> dict:
    """Resolve a licence plate to a registered vehicle."""
    for vehicle_id, vehicle in _VEHICLES.items():
        if vehicle["plate"] == plate.replace(" ", "").upper():
            return {"vehicle_id": vehicle_id, "model": vehicle["model"]}
    return {"error": f"no vehicle is registered with plate {plate}"}


def list_garages() -> list[dict]:
    """Return every garage with its district and whether it has EV charging."""
    return [{"garage_id": key, **garage} for key, garage in _GARAGES.items()]


def garage_info(garage_id: str) -> dict:
    """Return a garage's prices, height limit and opening hours."""
    if garage_id not in _GARAGES:
        return {"error": f"garage {garage_id} not found"}
    return {"name": _GARAGES[garage_id]["name"], **_GARAGE_INFO[garage_id]}


def vehicle_reservations(vehicle_id: int) -> list[dict] | dict:
    """Return a vehicle's upcoming reservations, with the garage, date and bay of each."""
    rows = _for_vehicle(_RESERVATIONS, "reservation_id", vehicle_id)
    if isinstance(rows, dict):
        return rows
    return [{**row, "garage": _GARAGES[row["garage_id"]]["name"]} for row in rows]


def reserve_space(vehicle_id: int, garage_id: str, date: str) -> dict:
    """Reserve a bay in a garage for one whole day (YYYY-MM-DD)."""
    if vehicle_id not in _VEHICLES:
        return {"error": f"vehicle {vehicle_id} not found"}
    if garage_id not in _GARAGES:
        return {"error": f"garage {garage_id} not found"}
    try:
        _date.fromisoformat(date)
    except ValueError:
        return {"error": "date must be YYYY-MM-DD"}
    reservation_id = f"rsv_{max((int(key[4:], 16) for key in _RESERVATIONS), default=0xC000) + 1:04x}"
    bay = f"D-{10 + len(_RESERVATIONS)}"
    _RESERVATIONS[reservation_id] = {"vehicle_id": vehicle_id, "garage_id": garage_id, "date": date, "bay": bay}
    return {"reservation_id": reservation_id, "bay": bay, "price": _GARAGE_INFO[garage_id]["day_rate"]}


def cancel_reservation(reservation_id: str) -> dict:
    """Cancel a reservation and refund it in full."""
    if reservation_id not in _RESERVATIONS:
        return {"error": f"reservation {reservation_id} not found"}
    reservation = _RESERVATIONS.pop(reservation_id)
    return {"cancelled": reservation_id, "refund": _GARAGE_INFO[reservation["garage_id"]]["day_rate"]}


def penalty_notices(vehicle_id: int) -> list[dict] | dict:
    """Return the penalty notices issued to a vehicle, with amounts and payment status."""
    return _for_vehicle(_PENALTIES, "notice_id", vehicle_id)


def submit_appeal(notice_id: str, grounds: str) -> dict:
    """Appeal an unpaid penalty notice, giving the driver's explanation."""
    if notice_id not in _PENALTIES:
        return {"error": f"notice {notice_id} not found"}
    if _PENALTIES[notice_id]["status"] != "unpaid":
        return {"error": "only an unpaid notice can be appealed"}
    if not grounds.strip():
        return {"error": "grounds must not be empty"}
    _PENALTIES[notice_id].update(status="under appeal", grounds=grounds)
    return {"notice_id": notice_id, "status": "under appeal", "decision_within_days": 28}
