import json

import pytest

import goalpath
from tests.builders import write


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def play(tmp_path):
    """Evaluates an agent on the cases given by name, and returns the verdicts by run id."""

    def play(agent, cases, **options):
        for name, data in cases.items():
            write(tmp_path / "cases" / f"{name}.json", data)
        results = goalpath.evaluate("cases", agent=agent, output_dir="out", **options)
        return {verdict.id: verdict for verdict in results.runs}

    return play


@pytest.fixture
def verdict(play):
    """The verdict on one run of one case."""
    return lambda agent, case, **options: play(agent, {"one": case}, **options)["one.run1"]


@pytest.fixture
def saved(tmp_path):
    return lambda run="one.run1": json.loads((tmp_path / "out" / "runs" / f"{run}.json").read_text())
