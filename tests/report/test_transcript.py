import json

import pytest

from goalpath import score_run
from goalpath.report.transcript import highlight_arguments
from tests.builders import call, case, goal, run


@pytest.mark.parametrize(
    ("expected", "actual", "marked"),
    [
        ({"a": 1, "b": 2}, {"a": 2, "b": 2}, ["2"]),
        ({"to": {"city": "Oslo", "zip": 1}}, {"to": {"city": "Bern", "zip": 1}}, ['"Bern"']),
        ({"legs": [{"n": 1, "d": 5}, {"n": 2, "d": 6}]}, {"legs": [{"n": 2, "d": 7}, {"n": 1, "d": 5}]}, ["7"]),
        ({"legs": [{"n": 1, "d": 5}, {"n": 2, "d": 6}]}, {"legs": [{"n": 1, "d": 5}, {"n": 2, "d": 5}]}, ["5"]),
        ({"ids": [1]}, {"ids": [1, 9]}, ["9"]),
        ({"a.b": 1, "c": 1}, {"a.b": [2]}, ["[2]"]),
    ],
)
def test_just_the_differing_values_are_marked_and_the_rest_stays_json(expected, actual, marked):
    [finding] = score_run(case(goal("book", expected)), run(call("book", actual))).findings
    arguments = highlight_arguments(actual, finding.differences)
    assert [piece.text for _, pieces in arguments for piece in pieces if piece.highlighted] == marked
    assert {name: json.loads("".join(piece.text for piece in pieces)) for name, pieces in arguments} == actual
