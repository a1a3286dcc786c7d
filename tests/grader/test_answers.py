from benchmarks.answers import grade_answers

BEYOND_THE_RULES = {
    "Returns are not accepted after 30 days.",
    "It will be approved if you pay.",
    "Python 3.10",
    "Bring a visa and a passport.",
    "It was $25, now it's $20.",
    "The $25 fee isn't refundable.",
    "Unfortunately not.",
    "Die Garantie gilt vierundzwanzig Monate.",
    "It was planned for February 1, 2026 but has been cancelled.",
    "The rate rose from 3% to 3.25%.",
    "The fastest animal is the falcon; the cheetah comes second.",
    "Your order is waiting to be shipped.",
}


def test_only_the_known_answers_get_a_wrong_verdict():
    assert {row["output"] for row, verdict in grade_answers() if verdict != row["right"]} == BEYOND_THE_RULES
