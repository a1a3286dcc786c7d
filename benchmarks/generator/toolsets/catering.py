"""Order desk of an office catering company. A failed call returns {"error": ...}."""

_CLIENTS = {
    218: {"company": "Norland Architects", "account_manager": "Priya Wexford", "balance_due": 437.5},
    243: {"company": "Bexley Robotics", "account_manager": "Colm Hartigan", "balance_due": 1268.4},
    277: {"company": "Tern Publishing", "account_manager": "Priya Wexford", "balance_due": 0.0},
}
_MENUS = {
    "MN-BR1": {"name": "Sunrise Pastries", "meal": "breakfast", "price_per_head": 7.25},
    "MN-BR2": {"name": "Hot Breakfast Rolls", "meal": "breakfast", "price_per_head": 9.75},
    "MN-LU1": {"name": "Deli Sandwiches", "meal": "lunch", "price_per_head": 11.5},
    "MN-LU2": {"name": "Mezze Table", "meal": "lunch", "price_per_head": 14.25},
    "MN-DI1": {"name": "Harvest Roast", "meal": "dinner", "price_per_head": 28.5},
}
_CONTENTS = {
    "MN-BR1": {"dishes": ["croissants", "almond danish", "fruit cups"], "allergens": ["gluten", "milk", "nuts"]},
    "MN-BR2": {"dishes": ["bacon rolls", "omelette rolls"], "allergens": ["gluten", "egg"]},
    "MN-LU1": {"dishes": ["ham on rye", "tuna baguettes"], "allergens": ["gluten", "fish", "mustard"]},
    "MN-LU2": {"dishes": ["hummus", "falafel", "grilled halloumi"], "allergens": ["sesame", "milk"]},
    "MN-DI1": {"dishes": ["roast chicken", "root vegetables", "apple tart"], "allergens": ["celery", "gluten"]},
}
_ORDERS = {
    "ord-8812": {"client_id": 218, "menu_code": "MN-LU1", "date": "2027-09-14", "guests": 24, "status": "confirmed"},
    "ord-8847": {"client_id": 218, "menu_code": "MN-DI1", "date": "2027-09-30", "guests": 45, "status": "confirmed"},
    "ord-8825": {"client_id": 243, "menu_code": "MN-BR2", "date": "2027-09-16", "guests": 60, "status": "confirmed"},
    "ord-8839": {"client_id": 243, "menu_code": "MN-LU2", "date": "2027-09-23", "guests": 18, "status": "confirmed"},
    "ord-8853": {"client_id": 243, "menu_code": "MN-BR1", "date": "2027-10-07", "guests": 35, "status": "confirmed"},
}
_MIN_GUESTS = 8


def _missing(kind, key):
    return {"error": f"there is no {kind} {key!r}"}


def _view(order_id):
    order = _ORDERS[order_id]
    menu = _MENUS[order["menu_code"]]
    total = round(order["guests"] * menu["price_per_head"], 2)
    return {"order_id": order_id, **order, "menu": menu["name"], "meal": menu["meal"], "total": total}


def lookup_client(company_name: str) -> dict:
    """Returns the client id, account manager and unpaid balance for a company name."""
    for client_id, client in _CLIENTS.items():
        if client["company"].casefold() == company_name.strip().casefold():
            return {"client_id": client_id, **client}
    return _missing("client", company_name)


def browse_menus(meal: str | None = None) -> list[dict] | dict:
    """Returns the menus and their prices per head, optionally only for breakfast, lunch or dinner."""
    found = [{"menu_code": code, **menu} for code, menu in _MENUS.items() if not meal or menu["meal"] == meal.lower()]
    return found or _missing("meal", meal)


def menu_contents(menu_code: str) -> dict:
    """Returns the dishes and allergens of a menu."""
    if menu_code not in _MENUS:
        return _missing("menu", menu_code)
    return {"name": _MENUS[menu_code]["name"], **_CONTENTS[menu_code]}


def client_orders(client_id: int) -> list[dict] | dict:
    """Returns a client's upcoming orders with date, menu, guest count and total."""
    if client_id not in _CLIENTS:
        return _missing("client", client_id)
    return [_view(order_id) for order_id, order in _ORDERS.items() if order["client_id"] == client_id]


def place_order(client_id: int, menu_code: str, date: str, guests: int) -> dict:
    """Orders a menu for delivery to the client's office on a date (YYYY-MM-DD), for 8 guests or more."""
    if client_id not in _CLIENTS:
        return _missing("client", client_id)
    if menu_code not in _MENUS:
        return _missing("menu", menu_code)
    if guests < _MIN_GUESTS:
        return {"error": f"the minimum is {_MIN_GUESTS} guests"}
    order_id = f"ord-{8900 + len(_ORDERS)}"
    _ORDERS[order_id] = {
        "client_id": client_id,
        "menu_code": menu_code,
        "date": date,
        "guests": guests,
        "status": "confirmed",
    }
    return _view(order_id)


def change_headcount(order_id: str, guests: int) -> dict:
    """Sets the number of guests on an order and reprices it."""
    if order_id not in _ORDERS:
        return _missing("order", order_id)
    if guests < _MIN_GUESTS:
        return {"error": f"the minimum is {_MIN_GUESTS} guests"}
    _ORDERS[order_id]["guests"] = guests
    return _view(order_id)


def add_kitchen_note(order_id: str, note: str) -> dict:
    """Attaches an instruction for the kitchen, such as a dietary need, to an order."""
    if order_id not in _ORDERS:
        return _missing("order", order_id)
    _ORDERS[order_id].setdefault("notes", []).append(note)
    return {"order_id": order_id, "notes": _ORDERS[order_id]["notes"]}
