"""The tutorial's commands end as it says, and print what it shows."""

import re
import runpy
import shlex
from pathlib import Path

from goalpath.demo import traffic
from scripts.reference import DOCS


def test_the_tutorial_goes_from_a_log_to_a_gate(cli, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli("demo").exit_code == 0
    runpy.run_path(traffic.__file__, run_name="__main__")
    Path("log.jsonl").write_text(capsys.readouterr().out)
    Path("suite/cases").mkdir(parents=True)
    page = (DOCS / "upkeep.md").read_text(encoding="utf-8")
    steps = re.findall(r"^```sh\n([^`]*)```\n\n```text\n([^`]*)```", page, re.MULTILINE)
    assert len(steps) == 8
    for commands, shown in steps:
        printed = ""
        for words, saved, fails in re.findall(r"^goalpath (.*?)(?: > (\S+))?( \|\| true)?$", commands, re.MULTILINE):
            result = cli(*shlex.split(words))
            assert result.exit_code == bool(fails), result.output
            printed += result.stdout
            if saved:
                Path(saved).write_text(result.stdout)
        for part in shown.split("…"):
            assert part.strip() in printed
