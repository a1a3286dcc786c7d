"""The service desk of a personal insurer, as plain functions. A failure is an exception."""

from datetime import date
from typing import Literal

_CUSTOMERS = {
    "CU-20418": {"name": "Marisol Okonjo", "email": "m.okonjo@fernpost.example"},
    "CU-20977": {"name": "Tobias Lindqvist", "email": "tobias.l@northmail.example"},
    "CU-21563": {"name": "Priya Achterberg", "email": "priya@achterberg.example"},
}
_POLICIES = {
    "POL-70112": {"customer_id": "CU-20418", "kind": "car", "insured": "Skoda Fabia"},
    "POL-70645": {"customer_id": "CU-20418", "kind": "home", "insured": "18 Larkspur Close"},
    "POL-71208": {"customer_id": "CU-20977", "kind": "car", "insured": "Volvo V60"},
    "POL-71330": {"customer_id": "CU-20977", "kind": "car", "insured": "Honda Jazz"},
    "POL-71894": {"customer_id": "CU-20977", "kind": "travel", "insured": "Trips within Europe"},
    "POL-72051": {"customer_id": "CU-21563", "kind": "pet", "insured": "Biscuit (beagle)"},
    "POL-72467": {"customer_id": "CU-21563", "kind": "home", "insured": "7 Weir Terrace"},
}
_TERMS = {
    "POL-70112": {"annual_premium": 612.4, "excess": 250, "renewal_date": "2027-08-14", "billing": "monthly"},
    "POL-70645": {"annual_premium": 288.75, "excess": 175, "renewal_date": "2027-11-02", "billing": "yearly"},
    "POL-71208": {"annual_premium": 845.2, "excess": 400, "renewal_date": "2027-07-21", "billing": "yearly"},
    "POL-71330": {"annual_premium": 439.9, "excess": 325, "renewal_date": "2027-10-09", "billing": "monthly"},
    "POL-71894": {"annual_premium": 96.5, "excess": 60, "renewal_date": "2027-12-01", "billing": "yearly"},
    "POL-72051": {"annual_premium": 357.6, "excess": 95, "renewal_date": "2027-09-18", "billing": "monthly"},
    "POL-72467": {"annual_premium": 321.15, "excess": 200, "renewal_date": "2027-06-27", "billing": "yearly"},
}
_CLAIMS = {
    "CLM-5108": {
        "policy_id": "POL-70645",
        "incident_date": "2027-01-19",
        "description": "Burst pipe in the kitchen",
        "amount": 2340.0,
        "status": "awaiting surveyor",
        "handler": "Owen Trewin",
    },
    "CLM-5173": {
        "policy_id": "POL-70645",
        "incident_date": "2027-02-26",
        "description": "Bicycle stolen from the shed",
        "amount": 480.0,
        "status": "under review",
        "handler": "Saoirse Malek",
    },
    "CLM-5240": {
        "policy_id": "POL-71894",
        "incident_date": "2027-03-06",
        "description": "Suitcase lost on a flight to Porto",
        "amount": 615.0,
        "status": "approved",
        "handler": "Dilan Ferreira",
    },
}


def _require(table, key, what):
    if key not in table:
        raise LookupError(f"unknown {what}: {key}")
    return table[key]


def find_customer(email: str) -> dict:
    """Find a customer's id and name by e-mail address."""
    for customer_id, customer in _CUSTOMERS.items():
        if customer["email"] == email.strip().lower():
            return {"customer_id": customer_id, "name": customer["name"]}
    raise LookupError(f"no customer is registered with {email}")


def list_policies(customer_id: str) -> list[dict]:
    """List a customer's policies, with the kind of each and what it insures."""
    _require(_CUSTOMERS, customer_id, "customer")
    return [
        {"policy_id": policy_id, "kind": policy["kind"], "insured": policy["insured"]}
        for policy_id, policy in _POLICIES.items()
        if policy["customer_id"] == customer_id
    ]


def get_policy_terms(policy_id: str) -> dict:
    """Get a policy's annual premium, excess, renewal date and billing frequency."""
    return dict(_require(_TERMS, policy_id, "policy"))


def list_claims(customer_id: str) -> list[dict]:
    """List the claims a customer has made, with the date and description of each incident."""
    _require(_CUSTOMERS, customer_id, "customer")
    return [
        {"claim_id": claim_id, "incident_date": claim["incident_date"], "description": claim["description"]}
        for claim_id, claim in _CLAIMS.items()
        if _POLICIES[claim["policy_id"]]["customer_id"] == customer_id
    ]


def get_claim(claim_id: str) -> dict:
    """Get a claim in full, including its status, amount and handler."""
    return dict(_require(_CLAIMS, claim_id, "claim"))


def file_claim(policy_id: str, incident_date: str, description: str, amount: float) -> dict:
    """Open a claim on a policy for an incident on a date (YYYY-MM-DD), with the amount claimed in pounds."""
    _require(_POLICIES, policy_id, "policy")
    date.fromisoformat(incident_date)
    if amount <= 0:
        raise ValueError("the amount claimed must be positive")
    claim_id = f"CLM-{5300 + len(_CLAIMS)}"
    _CLAIMS[claim_id] = {
        "policy_id": policy_id,
        "incident_date": incident_date,
        "description": description,
        "amount": amount,
        "status": "received",
        "handler": None,
    }
    return {"claim_id": claim_id, "status": "received"}


def withdraw_claim(claim_id: str) -> dict:
    """Withdraw a claim that has not been approved yet."""
    claim = _require(_CLAIMS, claim_id, "claim")
    if claim["status"] in ("approved", "withdrawn"):
        raise ValueError(f"claim {claim_id} is already {claim['status']}")
    claim["status"] = "withdrawn"
    return {"claim_id": claim_id, "status": "withdrawn"}


def set_billing_frequency(policy_id: str, frequency: Literal["monthly", "quarterly", "yearly"]) -> dict:
    """Change how often the premium of a policy is collected."""
    terms = _require(_TERMS, policy_id, "policy")
    if frequency not in ("monthly", "quarterly", "yearly"):
        raise ValueError("frequency must be monthly, quarterly or yearly")
    terms["billing"] = frequency
    return {"policy_id": policy_id, "billing": frequency}
