"""The tools of τ-bench's retail domain, written from their definitions and recorded results, over its `db.json`.

Their descriptions are read from the data's `tools.json`.
"""

import json
import os
import re
from pathlib import Path

_FOLDER = Path(os.environ["GOALPATH_TEST_DATA"]) / "tau-retail"
_DB = json.loads((_FOLDER / "db.json").read_text())


def _require(condition, message):
    if not condition:
        raise ValueError(message)


def _find(table, key):
    _require(key in _DB[table], f"{table[:-1].capitalize()} not found")
    return _DB[table][key]


def _order(order_id, status, action):
    order = _find("orders", order_id)
    _require(order["status"] == status, f"Non-{status} order cannot be {action}")
    return order


def _method(order, method_id):
    methods = _find("users", order["user_id"])["payment_methods"]
    _require(method_id in methods, "Payment method not found")
    return methods[method_id]


def _check_balance(order, method_id, amount):
    _require(_method(order, method_id).get("balance", amount) >= amount, "Insufficient gift card balance")


def _charge(order, method_id, amount):
    _check_balance(order, method_id, amount)
    if "balance" in (method := _method(order, method_id)):
        method["balance"] = round(method["balance"] - amount, 2)
    kind = "payment" if amount > 0 else "refund"
    order["payment_history"].append({"transaction_type": kind, "amount": abs(amount), "payment_method_id": method_id})


def _pick_items(order, item_ids):
    left, picked = list(order["items"]), []
    for item_id in item_ids:
        index = next((n for n, item in enumerate(left) if item["item_id"] == item_id), None)
        _require(index is not None, f"{item_id} not found")
        picked.append(left.pop(index))
    return picked


def _plan_swaps(order, item_ids, new_item_ids):
    """Each item with its new variant, and the difference in price."""
    _require(len(item_ids) == len(new_item_ids), "The number of items to be exchanged should match")
    swaps = []
    for item, new_id in zip(_pick_items(order, item_ids), new_item_ids, strict=True):
        variant = _find("products", item["product_id"])["variants"].get(new_id)
        _require(variant and variant["available"], f"New item {new_id} not found or available")
        swaps.append((item, variant))
    return swaps, round(sum(new["price"] - old["price"] for old, new in swaps), 2)


def _address(*values):
    return dict(zip(("address1", "address2", "city", "state", "country", "zip"), values, strict=True))


def calculate(expression: str):
    _require(re.fullmatch(r"[\d+\-*/(). ]+", expression) and "**" not in expression, "Invalid expression")
    return str(round(float(eval(expression)), 2))


def find_user_id_by_name_zip(first_name: str, last_name: str, zip: str):
    wanted = (first_name.lower(), last_name.lower(), zip)
    for user_id, user in _DB["users"].items():
        if (user["name"]["first_name"].lower(), user["name"]["last_name"].lower(), user["address"]["zip"]) == wanted:
            return user_id
    raise ValueError("User not found")


def find_user_id_by_email(email: str):
    found = [user_id for user_id, user in _DB["users"].items() if user["email"].lower() == email.lower()]
    _require(found, "User not found")
    return found[0]


def get_order_details(order_id: str):
    return _find("orders", order_id)


def get_product_details(product_id: str):
    return _find("products", product_id)


def get_user_details(user_id: str):
    return _find("users", user_id)


def list_all_product_types():
    return dict(sorted((product["name"], key) for key, product in _DB["products"].items()))


def cancel_pending_order(order_id: str, reason: str):
    order = _order(order_id, "pending", "cancelled")
    _require(reason in ("no longer needed", "ordered by mistake"), "Invalid reason")
    for payment in list(order["payment_history"]):
        _charge(order, payment["payment_method_id"], -payment["amount"])
    order.update(status="cancelled", cancel_reason=reason)
    return order


def exchange_delivered_order_items(order_id: str, item_ids: list[str], new_item_ids: list[str], payment_method_id: str):
    order = _order(order_id, "delivered", "exchanged")
    _, difference = _plan_swaps(order, item_ids, new_item_ids)
    _check_balance(order, payment_method_id, difference)
    order.update(
        status="exchange requested",
        exchange_items=sorted(item_ids),
        exchange_new_items=sorted(new_item_ids),
        exchange_payment_method_id=payment_method_id,
        exchange_price_difference=difference,
    )
    return order


def modify_pending_order_items(order_id: str, item_ids: list[str], new_item_ids: list[str], payment_method_id: str):
    order = _order(order_id, "pending", "modified")
    swaps, difference = _plan_swaps(order, item_ids, new_item_ids)
    for item, variant in swaps:
        _require(item["item_id"] != variant["item_id"], "The new item id should be different from the old item id")
    _charge(order, payment_method_id, difference)
    for item, variant in swaps:
        item.update({key: variant[key] for key in ("item_id", "price", "options")})
    order["status"] = "pending (item modified)"
    return order


def modify_pending_order_address(
    order_id: str, address1: str, address2: str, city: str, state: str, country: str, zip: str
):
    order = _find("orders", order_id)
    _require(order["status"].startswith("pending"), "Non-pending order cannot be modified")
    order["address"] = _address(address1, address2, city, state, country, zip)
    return order


def modify_pending_order_payment(order_id: str, payment_method_id: str):
    order = _order(order_id, "pending", "modified")
    _require(len(order["payment_history"]) == 1, "There should be exactly one payment for a pending order")
    (paid,) = order["payment_history"]
    _require(paid["payment_method_id"] != payment_method_id, "The new payment method should be different")
    _charge(order, payment_method_id, paid["amount"])
    _charge(order, paid["payment_method_id"], -paid["amount"])
    return order


def modify_user_address(user_id: str, address1: str, address2: str, city: str, state: str, country: str, zip: str):
    user = _find("users", user_id)
    user["address"] = _address(address1, address2, city, state, country, zip)
    return user


def return_delivered_order_items(order_id: str, item_ids: list[str], payment_method_id: str):
    order = _order(order_id, "delivered", "returned")
    is_original = payment_method_id == order["payment_history"][0]["payment_method_id"]
    is_gift_card = _method(order, payment_method_id)["source"] == "gift_card"
    _require(is_original or is_gift_card, "Payment method should be the original payment method")
    _pick_items(order, item_ids)
    order.update(status="return requested", return_items=sorted(item_ids), return_payment_method_id=payment_method_id)
    return order


def transfer_to_human_agents(summary: str):
    return "Transfer successful"


def _describe_tools():
    listed = json.loads((_FOLDER / "tools.json").read_text())
    for tool in listed["tools"] if isinstance(listed, dict) else listed:
        arguments = [f"    {key}: {value['description']}" for key, value in tool["inputSchema"]["properties"].items()]
        globals()[tool["name"]].__doc__ = "\n".join(
            [tool["description"], *(["", "Args:", *arguments] if arguments else [])]
        )


_describe_tools()
