"""Travel and odds and ends."""


def get_weather(city: str, date: str = "") -> dict:
    """Get the weather forecast for a city."""
    return {"city": city, "temperature_c": 18, "conditions": "cloudy"}


def get_airport_code(city: str) -> str:
    """Return the IATA code of a city's airport."""
    return {"paris": "CDG", "rome": "FCO", "new york": "JFK"}[city.lower()]


def search_flights(origin: str, destination: str, date: str) -> list:
    """Search flights between two airports (IATA codes) on a date (YYYY-MM-DD)."""
    if len(origin) != 3 or len(destination) != 3:
        raise ValueError("use IATA codes")
    return [
        {"flight_number": "AF11", "departs": "08:15", "price": 120},
        {"flight_number": "AZ22", "departs": "17:40", "price": 95},
    ]


def book_flight(flight_number: str, passenger_name: str) -> dict:
    """Book a seat on a flight."""
    return {"booking_ref": "BK9X"}


def find_hotels(city: str) -> list:
    """Find hotels in a city."""
    return (
        [{"hotel_id": 7, "name": "Hotel Roma", "stars": 3}, {"hotel_id": 9, "name": "Grand Palace", "stars": 5}]
        if city.lower() == "rome"
        else []
    )


def book_hotel(hotel_id: int, check_in: str, check_out: str, guests: int = 1) -> dict:
    """Reserve a hotel room."""
    return {"confirmation": "H-1"}


def cancel_booking(booking_ref: str) -> str:
    """Cancel a booking."""
    return "cancelled"


def convert_currency(amount: float, from_currency: str, to_currency: str) -> float:
    """Convert an amount between currencies."""
    return amount * {"USDEUR": 0.9, "EURUSD": 1.1}[from_currency + to_currency]


def send_email(to: str, subject: str, body: str) -> str:
    """Send an email."""
    return "sent"


def set_thermostat(room: str, temperature: float) -> str:
    """Set the target temperature of a room."""
    return "ok"


def turn_on_light(room: str) -> str:
    """Turn on the light in a room."""
    return "ok"


def turn_off_light(room: str) -> str:
    """Turn off the light in a room."""
    return "ok"


def schedule_meeting(title: str, date: str, time: str, attendees: list[str]) -> dict:
    """Schedule a meeting."""
    return {"event_id": "E-1"}


def stock_price(ticker: str) -> float:
    """Latest price of a stock."""
    return {"AAPL": 190.5, "MSFT": 410.25}[ticker]


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b
