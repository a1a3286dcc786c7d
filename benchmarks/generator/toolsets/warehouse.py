"""A warehouse, in the style of watsonx Orchestrate."""

from ibm_watsonx_orchestrate.agent_builder.tools import tool

_PARTS = {"hex bolt": "PT-114", "ball bearing": "PT-207", "drive belt": "PT-352"}
_STOCK = {"PT-114": (4200, "A-03"), "PT-207": (36, "C-11"), "PT-352": (120, "B-07")}
_SUPPLIERS = {"PT-114": ["SU-1"], "PT-207": ["SU-2", "SU-3"], "PT-352": ["SU-3"]}
_FIRMS = {"SU-1": ("Skruvfabriken", 4), "SU-2": ("Rollwerk", 12), "SU-3": ("Meccanica Sud", 21)}
_ORDERS = {"PO-9001": {"status": "in transit", "expected_date": "2027-01-19"}, "PO-9002": {"status": "draft"}}


@tool
def lookup_part_number(part_name: str) -> str:
    """Look up the part number of a part.

    :param part_name: The name of the part.
    """
    return _PARTS.get(part_name.lower().removesuffix("s"), "not found")


@tool
def check_inventory(part_number: str) -> dict:
    """Check the quantity on hand and the bin of a part.

    :param part_number: The part number.
    """
    quantity, place = _STOCK[part_number]
    return {"quantity_on_hand": quantity, "bin": place}


@tool
def list_supplier_ids(part_number: str) -> list:
    """List the ids of the suppliers of a part.

    :param part_number: The part number.
    """
    return _SUPPLIERS[part_number]


@tool
def get_supplier(supplier_id: str) -> dict:
    """Get a supplier's name and lead time.

    :param supplier_id: The supplier's id.
    """
    name, days = _FIRMS[supplier_id]
    return {"name": name, "lead_time_days": days}


@tool
def get_purchase_order(po_number: str) -> dict:
    """Get the status of a purchase order.

    :param po_number: The number of the purchase order.
    """
    return _ORDERS[po_number]


@tool
def create_purchase_order(part_number: str, quantity: int) -> dict:
    """Create a purchase order for a part.

    :param part_number: The part number.
    :param quantity: How many to order.
    """
    return {"po_number": "PO-9003", "supplier_id": _SUPPLIERS[part_number][0]}
