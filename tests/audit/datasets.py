"""A small dataset with a wrong label, and ways to look at an audit."""

import json

from goalpath import audit_challenge, audit_rule, save_run
from tests.builders import call, case_data, goal, reply, run, user, write

STORY = "You want to pay 50 for invoice INV-7."


def paying(amount, invoice="INV-7", **fields):
    return run(user("Pay my invoice."), call("pay", {"invoice": invoice, "amount": amount}), reply("Paid."), **fields)


def pay_case(amount, invoice="INV-7", story=STORY):
    return case_data(goal("pay", {"invoice": invoice, "amount": amount})) | {"story": story}


class Folder:
    """Cases and runs on disk. At first the case `pay` wants 500 where its story and two runs say 50."""

    def __init__(self, root):
        self.cases, self.runs = root / "cases", root / "runs"
        self.ledger = self.cases / ".audit" / "ledger.jsonl"
        self.add("pay", pay_case(500), paying(50), paying(50))

    def add(self, name, label, *runs):
        write(self.cases / f"{name}.json", label)
        for number, one in enumerate(runs, 1):
            self.add_run(name, f"{name}-{number}", one)

    def add_run(self, name, run_id, one):
        save_run(one.model_copy(update={"id": run_id, "case": name}), self.runs / f"{run_id}.json")

    def add_bills(self, count, *, wrong=False):
        """Cases like `pay`, each with an invoice of its own."""
        for number in range(count):
            invoice = f"{'BAD' if wrong else 'OK'}-{number}"
            label = pay_case(750 if wrong else 150, invoice, f"You want to pay 150 for invoice {invoice}.")
            self.add(invoice.lower(), label, paying(150, invoice), paying(150, invoice))

    def label(self, name="pay"):
        return json.loads((self.cases / f"{name}.json").read_text())

    def challenges(self, **options):
        return audit_challenge(self.cases, self.runs, **options).challenges

    def rule(self, challenge, accept=True, by="ana", **options):
        return audit_rule(self.cases, challenge.id, accept=accept, by=by, reason="I checked.", **options)
