"""Service desk tools for a car repair garage. Bad requests raise exceptions."""

_VEHICLES = {
    "VH-2081": {"plate": "KD19 WRT", "model": "Skoda Octavia", "mileage": 68420, "inspection_due": "2027-05-23"},
    "VH-2146": {"plate": "LM22 FXB", "model": "Toyota Yaris", "mileage": 31075, "inspection_due": "2027-10-04"},
    "VH-2203": {"plate": "PE17 NUA", "model": "Ford Transit", "mileage": 142900, "inspection_due": "2027-07-16"},
}
_ORDERS = {
    50311: {"vehicle_id": "VH-2081", "summary": "Oil change", "opened": "2027-01-12", "status": "collected"},
    50468: {"vehicle_id": "VH-2081", "summary": "Front brakes", "opened": "2027-04-06", "status": "awaiting approval"},
    50294: {"vehicle_id": "VH-2203", "summary": "Clutch replacement", "opened": "2027-01-05", "status": "collected"},
    50377: {"vehicle_id": "VH-2203", "summary": "New battery", "opened": "2027-02-18", "status": "collected"},
    50472: {"vehicle_id": "VH-2146", "summary": "Air conditioning", "opened": "2027-04-07", "status": "in progress"},
}
_WORK = {
    50311: {"mechanic": "Tomos Reeve", "parts": ["oil filter", "5W-30 oil"], "total": 94.5, "ready_on": "2027-01-12"},
    50468: {"mechanic": "Anika Bose", "parts": ["brake discs", "brake pads"], "total": 312.8, "ready_on": None},
    50294: {"mechanic": "Gareth Oduya", "parts": ["clutch kit"], "total": 786.25, "ready_on": "2027-01-08"},
    50377: {"mechanic": "Anika Bose", "parts": ["AGM battery"], "total": 189.9, "ready_on": "2027-02-18"},
    50472: {"mechanic": "Tomos Reeve", "parts": ["condenser"], "total": 428.4, "ready_on": "2027-04-13"},
}
_SLOTS = {
    "S-771": {"date": "2027-04-19", "time": "08:30"},
    "S-774": {"date": "2027-04-19", "time": "13:00"},
    "S-782": {"date": "2027-04-20", "time": "09:15"},
    "S-785": {"date": "2027-04-20", "time": "11:45"},
    "S-789": {"date": "2027-04-20", "time": "15:30"},
}
_APPOINTMENTS = {}


def _get(table, key, label):
    if key not in table:
        raise LookupError(f"unknown {label}: {key}")
    return table[key]


def find_vehicle(plate: str) -> dict:
    """Find a vehicle by its number plate: id, model, last recorded mileage and next inspection date."""
    for vehicle_id, vehicle in _VEHICLES.items():
        if vehicle["plate"].replace(" ", "") == plate.replace(" ", "").upper():
            return {"vehicle_id": vehicle_id, **vehicle}
    raise LookupError(f"no vehicle on file with plate {plate}")


def list_work_orders(vehicle_id: str) -> list[dict]:
    """List a vehicle's past and current work orders with their status."""
    _get(_VEHICLES, vehicle_id, "vehicle")
    return [
        {"order_no": number, "summary": order["summary"], "opened": order["opened"], "status": order["status"]}
        for number, order in _ORDERS.items()
        if order["vehicle_id"] == vehicle_id
    ]


def get_work_order(order_no: int) -> dict:
    """Get a work order's mechanic, parts, total price and completion date."""
    order = _get(_ORDERS, order_no, "work order")
    return {"order_no": order_no, "summary": order["summary"], **_WORK[order_no]}


def approve_estimate(order_no: int) -> dict:
    """Record the customer's go-ahead for a work order that is awaiting approval."""
    order = _get(_ORDERS, order_no, "work order")
    if order["status"] != "awaiting approval":
        raise ValueError(f"work order {order_no} is not awaiting approval")
    order["status"] = "in progress"
    return {"order_no": order_no, "status": order["status"]}


def open_slots(date: str) -> list[dict]:
    """List the free drop-off slots on a date (YYYY-MM-DD)."""
    return [{"slot_id": key, "time": slot["time"]} for key, slot in _SLOTS.items() if slot["date"] == date]


def book_drop_off(vehicle_id: str, slot_id: str, reason: str) -> dict:
    """Book a vehicle into a free slot, with a short note on what needs doing."""
    _get(_VEHICLES, vehicle_id, "vehicle")
    slot = _get(_SLOTS, slot_id, "slot")
    del _SLOTS[slot_id]
    appointment_id = f"AP-{3900 + len(_APPOINTMENTS)}"
    _APPOINTMENTS[appointment_id] = {"vehicle_id": vehicle_id, "reason": reason, **slot}
    return {"appointment_id": appointment_id, **slot}


def update_mileage(vehicle_id: str, mileage: int) -> dict:
    """Save a new odometer reading, in miles, for a vehicle."""
    vehicle = _get(_VEHICLES, vehicle_id, "vehicle")
    if mileage < vehicle["mileage"]:
        raise ValueError("the reading is lower than the one on file")
    vehicle["mileage"] = mileage
    return {"vehicle_id": vehicle_id, "mileage": mileage}
