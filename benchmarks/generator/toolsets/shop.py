"""A web shop, as plain functions. Results are records, and a failure is an object with `error`."""

from typing import Literal

_CUSTOMERS = {
    "ines.roca@example.com": {"customer_id": "C-204", "name": "Ines Roca", "loyalty_points": 1320},
    "tomasz@example.org": {"customer_id": "C-377", "name": "Tomasz Wrona", "loyalty_points": 85},
}
_ORDERS = {
    "ORD-5512": {"customer_id": "C-204", "item": "desk lamp", "status": "processing", "total": 42.5},
    "ORD-5560": {"customer_id": "C-204", "item": "wool blanket", "status": "shipped", "total": 79.0},
    "ORD-6021": {"customer_id": "C-377", "item": "espresso cups", "status": "delivered", "total": 24.9},
}
_PARCELS = {
    "ORD-5560": {"carrier": "Postnord", "location": "Malmo depot", "expected_delivery": "2027-02-11"},
    "ORD-6021": {"carrier": "DHL", "location": "front door", "expected_delivery": "2026-11-30"},
}
_PRODUCTS = [
    {"sku": "KT-100", "name": "steel kettle", "price": 34.99, "in_stock": 12},
    {"sku": "LM-220", "name": "desk lamp", "price": 42.5, "in_stock": 7},
    {"sku": "BL-310", "name": "wool blanket", "price": 79.0, "in_stock": 31},
]


def find_customer(email: str) -> dict:
    """Look up a customer's id, name and loyalty points by e-mail address."""
    return _CUSTOMERS.get(email.lower(), {"error": "no such customer"})


def list_orders(customer_id: str) -> list | dict:
    """List the orders of a customer."""
    orders = [{"order_id": key, "item": o["item"]} for key, o in _ORDERS.items() if o["customer_id"] == customer_id]
    return orders or {"error": "no such customer"}


def get_order(order_id: str) -> dict:
    """Get the item, status and total of an order."""
    return _ORDERS.get(order_id, {"error": "no such order"})


def track_parcel(order_id: str) -> dict:
    """Get the carrier, location and expected delivery date of a shipped order."""
    return _PARCELS.get(order_id, {"error": "no parcel for this order"})


def search_products(name: str) -> list:
    """Search the catalogue by product name. Gives each product's SKU, price and stock."""
    return [product for product in _PRODUCTS if product["name"] in name.lower() or name.lower() in product["name"]]


def place_order(customer_id: str, sku: str, quantity: int, shipping: Literal["standard", "express"] = "standard"):
    """Place a new order for a product."""
    if customer_id not in {c["customer_id"] for c in _CUSTOMERS.values()} or sku not in {p["sku"] for p in _PRODUCTS}:
        return {"error": "no such customer or product"}
    return {"order_id": "ORD-7001", "quantity": quantity, "shipping": shipping}


def cancel_order(order_id: str) -> dict:
    """Cancel an order that has not been shipped."""
    if _ORDERS.get(order_id, {}).get("status") != "processing":
        return {"error": "this order cannot be cancelled"}
    _ORDERS[order_id]["status"] = "cancelled"
    return {"order_id": order_id, "status": "cancelled"}
