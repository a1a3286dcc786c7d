"""A coach company whose names and values are awkward to pick out of a story."""

_TOURS = {3: "Long Road to Oban", 4: "Lakes by Night"}
_RUNS = [
    {"run_id": "U-1", "date": "2027-05-03", "time": "08:10", "deck": "Panorama", "price_per_head": 31.5},
    {"run_id": "U-2", "date": "2027-05-03", "time": "17:45", "deck": "Standard", "price_per_head": 22.5},
]


def rider_by_phone(phone: str) -> dict:
    """Resolve a phone number to a rider id."""
    return {"rider_id": {"07700 900123": "D-5"}[phone]}


def get_coach(plate: str) -> dict:
    """Get a coach by its number plate."""
    return {"AB12 CDE": {"model": "Tourliner", "seats": 53}}[plate]


def find_tour(title: str) -> list:
    """Find tours by a part of their title."""
    return [{"tour_id": key, "title": name} for key, name in _TOURS.items() if title in name]


def list_runs(tour_id: int, date: str) -> list:
    """List the runs of a tour on a date."""
    return [run for run in _RUNS if tour_id == 3 and run["date"] == date]


def list_snacks(kind: str = "") -> list:
    """List the snacks on board, or only those that are sweet, salty or fresh."""
    snacks = [{"name": "Fudge", "kind": "sweet"}, {"name": "Pretzel", "kind": "salty"}]
    return [snack for snack in snacks if kind in ("", snack["kind"])]


def list_tickets(rider_id: str) -> list:
    """List a rider's tickets."""
    return {"D-5": [{"ticket_number": "K-8", "date": "2027-06-01", "time": "09:20", "seats": 2}]}[rider_id]


def change_seats(ticket_number: str, seats: int) -> str:
    """Change the number of seats on a ticket."""
    return "changed"


def book_run(rider_id: str, run_id: str) -> str:
    """Book a run."""
    return "booked"


def report_problem(rider_id: str, description: str) -> str:
    """Report a problem."""
    return "reported"
