"""Small builders of tables."""

import csv
import json

PASS = {"reason": "It says the same.", "verdict": "pass"}
FAIL = {"reason": "It says something else.", "verdict": "fail"}
FAQ = (
    ("How long does a refund take?", "Five days", "Banks are slow"),
    ("How long does a card refund take?", "Ten days", ""),
    ("Who pays for a refund?", "The shop", ""),
    ("Does a gift get a refund?", "Only as a voucher", ""),
    ("Where is the canteen?", "Upstairs", ""),
)


def table(path, header, *rows):
    """A CSV file. `header` names the columns, with spaces between them."""
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([header.split(), *rows])
    return path


def faq(folder):
    return table(folder / "faq.csv", "input expected explanation", *FAQ)


def data_of(request):
    """What a judge was given to look at."""
    return json.loads(request["messages"][1]["content"])
