"""Each folder of `fixtures/verdicts` has made-up runs, the commands to give, and the verdicts that are right."""

import json
import shutil
from pathlib import Path

import pytest

FOLDERS = sorted((Path(__file__).parents[1] / "fixtures" / "verdicts").iterdir())


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_each_run_gets_its_right_verdict(folder, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "copy"))
    expected = json.loads(Path("expect.json").read_text(encoding="utf-8"))
    *_, scored = [cli(*command) for command in expected["commands"]]
    verdicts = {run["id"]: run["verdict"] for run in json.loads(scored.stdout)["runs"]}
    wrong = {name for name, right in expected["verdicts"].items() if verdicts[name] not in right.split(" or ")}
    assert not wrong, expected["right"]
