"""Front office of a self-storage firm. Sizes are in square feet and rents are per month."""

from datetime import date

_sites = {
    "st-ash": {"town": "Ashby", "address": "14 Tannery Lane", "gate_opens": "06:30", "gate_closes": "21:30"},
    "st-cor": {"town": "Corfield", "address": "82 Canal Road", "gate_opens": "07:15", "gate_closes": "19:45"},
    "st-wen": {"town": "Wenlow", "address": "5 Foundry Park", "gate_opens": "05:45", "gate_closes": "22:15"},
}
_units = {
    "A104": {"site_id": "st-ash", "size": 50, "climate_controlled": False, "rent": 64.5},
    "A117": {"site_id": "st-ash", "size": 50, "climate_controlled": True, "rent": 79.5},
    "A203": {"site_id": "st-ash", "size": 100, "climate_controlled": False, "rent": 112.25},
    "A210": {"site_id": "st-ash", "size": 75, "climate_controlled": False, "rent": 91.75},
    "C021": {"site_id": "st-cor", "size": 25, "climate_controlled": False, "rent": 38.25},
    "C048": {"site_id": "st-cor", "size": 100, "climate_controlled": True, "rent": 127.5},
    "C052": {"site_id": "st-cor", "size": 75, "climate_controlled": False, "rent": 86.75},
    "C066": {"site_id": "st-cor", "size": 50, "climate_controlled": False, "rent": 59.25},
    "W305": {"site_id": "st-wen", "size": 150, "climate_controlled": False, "rent": 158.5},
    "W312": {"site_id": "st-wen", "size": 35, "climate_controlled": True, "rent": 54.75},
    "W330": {"site_id": "st-wen", "size": 75, "climate_controlled": True, "rent": 103.5},
}
_tenants = {
    "owen.pryce@example.com": "ten_48",
    "farah.siddiq@example.org": "ten_73",
    "bea.lindqvist@example.net": "ten_95",
}
_leases = {
    "L-6120": {"tenant_id": "ten_48", "unit_no": "A210", "start": "2027-01-08", "end": None, "owed": 183.5},
    "L-6184": {"tenant_id": "ten_48", "unit_no": "C066", "start": "2027-02-12", "end": None, "owed": 29.6},
    "L-6237": {"tenant_id": "ten_73", "unit_no": "W330", "start": "2027-03-05", "end": None, "owed": 51.75},
}
_gate_codes: dict[str, str] = {}


def _is_date(text):
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return True


def site_in_town(town: str) -> dict:
    """Our site in a town: its id, street address and gate hours."""
    for site_id, site in _sites.items():
        if site["town"].lower() == town.strip().lower():
            return {"site_id": site_id, **site}
    return {"error": f"we have no site in {town}"}


def vacant_units(site_id: str) -> dict:
    """Units free to rent at a site, with size in square feet, climate control and monthly rent."""
    if site_id not in _sites:
        return {"error": f"no such site: {site_id}"}
    taken = {lease["unit_no"] for lease in _leases.values()}
    free = [{"unit_no": no, **unit} for no, unit in _units.items() if unit["site_id"] == site_id and no not in taken]
    return {"units": free}


def tenant_id_for(email: str) -> dict:
    """The tenant id that belongs to an e-mail address."""
    tenant_id = _tenants.get(email.strip().lower())
    return {"tenant_id": tenant_id} if tenant_id else {"error": f"no such tenant: {email}"}


def leases_of(tenant_id: str) -> dict:
    """A tenant's leases: lease number, unit and town of each."""
    if tenant_id not in _tenants.values():
        return {"error": f"no such tenant: {tenant_id}"}
    found = []
    for lease_no, lease in _leases.items():
        if lease["tenant_id"] == tenant_id:
            site = _sites[_units[lease["unit_no"]]["site_id"]]
            found.append({"lease_no": lease_no, "unit_no": lease["unit_no"], "town": site["town"]})
    return {"leases": found}


def lease_balance(lease_no: str) -> dict:
    """What is currently owed on a lease."""
    if lease_no not in _leases:
        return {"error": f"no such lease: {lease_no}"}
    return {"lease_no": lease_no, "owed": _leases[lease_no]["owed"]}


def start_lease(tenant_id: str, unit_no: str, move_in: str) -> dict:
    """Rent a vacant unit to a tenant from the move-in day (YYYY-MM-DD)."""
    if tenant_id not in _tenants.values():
        return {"error": f"no such tenant: {tenant_id}"}
    if unit_no not in _units:
        return {"error": f"no such unit: {unit_no}"}
    if any(lease["unit_no"] == unit_no for lease in _leases.values()):
        return {"error": f"unit {unit_no} is taken"}
    if not _is_date(move_in):
        return {"error": "move_in must be YYYY-MM-DD"}
    lease_no = f"L-{6300 + len(_leases)}"
    rent = _units[unit_no]["rent"]
    _leases[lease_no] = {"tenant_id": tenant_id, "unit_no": unit_no, "start": move_in, "end": None, "owed": rent}
    return {"lease_no": lease_no, "unit_no": unit_no, "rent": rent}


def give_notice(lease_no: str, move_out: str) -> dict:
    """End a lease on the move-out day (YYYY-MM-DD)."""
    if lease_no not in _leases:
        return {"error": f"no such lease: {lease_no}"}
    if not _is_date(move_out) or move_out < _leases[lease_no]["start"]:
        return {"error": "move_out must be YYYY-MM-DD and not before the lease starts"}
    _leases[lease_no]["end"] = move_out
    return {"lease_no": lease_no, "ends": move_out}


def change_gate_code(lease_no: str, new_code: str) -> dict:
    """Set the gate code of a lease to four digits chosen by the tenant."""
    if lease_no not in _leases:
        return {"error": f"no such lease: {lease_no}"}
    if len(new_code) != 4 or not new_code.isdigit():
        return {"error": "the code must be four digits"}
    _gate_codes[lease_no] = new_code
    return {"lease_no": lease_no, "changed": True}
