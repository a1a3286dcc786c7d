"""The manual's examples run, its links lead somewhere, and its generated pages match the code."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from goalpath.demo.tour import run_demo
from scripts.reference import DOCS, generated

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
INTERPRETERS = {"sh": ["bash", "-e", "-c"], "python": [sys.executable, "-c"]}


def examples_in(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "goalpath-demo"
    run_demo(folder)
    return folder


@pytest.mark.parametrize("page", list(filter(examples_in, PAGES)), ids=lambda page: page.name)
def test_the_examples_run_beside_the_demos_folder(page, demo, tmp_path):
    shutil.copytree(demo, tmp_path / demo.name)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in examples_in(page):
        command = [*INTERPRETERS[language], code]
        done = subprocess.run(command, cwd=tmp_path, env=environment, input="", capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_generated_files_are_current():
    stale = [path.name for path, text in generated().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "Run: python -m scripts.reference"


@pytest.mark.parametrize(("name", "files"), [("case", "cases/*"), ("run", "runs/*"), ("results", "report/*.json")])
def test_stored_files_fit_their_published_schema(demo, name, files):
    validator = jsonschema.Draft202012Validator(json.loads((DOCS / "schemas" / f"{name}.schema.json").read_text()))
    validator.validate(json.loads(next(demo.glob(files)).read_text(encoding="utf-8")))
    assert not validator.is_valid({"story": 1})
