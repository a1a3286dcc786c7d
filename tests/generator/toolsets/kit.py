_DEVICES = [
    {"asset_tag": "LT-1", "type": "laptop", "model": "ThinkPad"},
    {"asset_tag": "PH-2", "type": "phone", "model": "Pixel 8"},
]


def list_devices(username: str) -> list:
    """List the devices of a user."""
    return {"ann": _DEVICES}[username]


def get_warranty(asset_tag: str) -> dict:
    """Get the end date of a device's warranty."""
    return {"warranty_end": {"LT-1": "2027-09-30", "PH-2": "2027-03-15"}[asset_tag]}


def list_repairs(username: str) -> list:
    """List the repairs that a user has opened."""
    return {"ann": [{"repair_id": "R-1", "title": "Hinge"}, {"repair_id": "R-2", "title": "Fan"}]}[username]


def track_parcel(order_id: str) -> dict:
    """Get the carrier and delivery date of an order."""
    return {"ORD-5": {"carrier": "Postnord", "expected_delivery": "2027-02-11"}}[order_id]


def get_usage(asset_tag: str, month: str) -> dict:
    """Get the data usage of a device in a month (YYYY-MM)."""
    return {("PH-2", "2025-03"): {"usage": 7.4}}[asset_tag, month]
