"""Counter system of a dry cleaner with three branches."""

CUSTOMERS = {
    "555-0142": {"customerNo": 8814, "name": "Orla Devane", "loyaltyPoints": 265},
    "555-0167": {"customerNo": 8852, "name": "Viktor Halasz", "loyaltyPoints": 90},
    "555-0193": {"customerNo": 8897, "name": "Nadia Benali", "loyaltyPoints": 415},
}
BRANCHES = {
    "NG": {"address": "48 Tanner Row", "opens": "07:30", "closes": "18:30"},
    "HB": {"address": "9 Capstan Quay", "opens": "08:00", "closes": "19:15"},
    "MK": {"address": "126 Corn Parade", "opens": "08:45", "closes": "17:00"},
}
FIELDS = ("customerNo", "garment", "status", "readyOn", "balance", "branchCode")
TICKETS = {
    number: dict(zip(FIELDS, row, strict=True))
    for number, row in {
        "T4406": (8814, "wool coat", "ready", "2027-02-08", 21.75, "NG"),
        "T4431": (8814, "silk dress", "cleaning", "2027-02-12", 17.25, "HB"),
        "T4458": (8852, "suit", "ready", "2027-02-09", 24.95, "HB"),
        "T4472": (8897, "curtains", "received", "2027-02-18", 46.35, "MK"),
        "T4479": (8897, "duvet", "received", "2027-02-16", 28.45, "MK"),
    }.items()
}
PRICES = {"shirt": 3.85, "suit": 24.95, "wool coat": 21.75, "silk dress": 17.25, "leather jacket": 54.65}


def customerByPhone(phone: str) -> dict:
    """Customer number, name and loyalty points for a phone number.

    :param phone: phone number in the form 555-0100
    """
    return dict(CUSTOMERS.get(phone, {"error": "unknown phone number"}))


def openTickets(customerNo: int) -> dict:
    """Ticket number and garment of everything a customer has left with us.

    :param customerNo: customer number
    """
    mine = [(number, ticket) for number, ticket in TICKETS.items() if ticket["customerNo"] == customerNo]
    return {"tickets": [{"ticketNo": number, "garment": ticket["garment"]} for number, ticket in mine]}


def ticketDetails(ticketNo: str) -> dict:
    """Status, ready date, balance to pay and branch of one ticket.

    :param ticketNo: number printed on the ticket
    """
    if ticketNo not in TICKETS:
        return {"error": "unknown ticket"}
    return {"ticketNo": ticketNo, **TICKETS[ticketNo]}


def branchInfo(branchCode: str) -> dict:
    """Street address and daily opening hours of a branch.

    :param branchCode: two-letter branch code
    """
    return dict(BRANCHES.get(branchCode, {"error": "unknown branch"}))


def priceList() -> list[dict]:
    """Current cleaning price for each kind of garment."""
    return [{"garment": garment, "price": price} for garment, price in PRICES.items()]


def requestDelivery(ticketNo: str, address: str, date: str) -> dict:
    """Have a cleaned item delivered instead of collected.

    :param ticketNo: number printed on the ticket
    :param address: street address to deliver to
    :param date: delivery day, YYYY-MM-DD, not before the ready date
    """
    if ticketNo not in TICKETS:
        return {"error": "unknown ticket"}
    if date < TICKETS[ticketNo]["readyOn"]:
        return {"error": "the item will not be ready by then"}
    TICKETS[ticketNo]["delivery"] = {"address": address, "date": date}
    return {"ticketNo": ticketNo, "address": address, "date": date, "deliveryFee": 4.75}


def addCareInstruction(ticketNo: str, instruction: str) -> dict:
    """Pass a special instruction to the cleaners for an item that is not finished yet.

    :param ticketNo: number printed on the ticket
    :param instruction: free text for the cleaners
    """
    if ticketNo not in TICKETS:
        return {"error": "unknown ticket"}
    if TICKETS[ticketNo]["status"] == "ready":
        return {"error": "the item is already finished"}
    TICKETS[ticketNo].setdefault("instructions", []).append(instruction)
    return {"ticketNo": ticketNo, "recorded": True}
