import csv
import json
import os
import re
from xml.etree import ElementTree

import pytest

from goalpath import Grades
from goalpath.grader.templates import TEMPLATES
from tests.grader.tables import FAQ, table
from tests.scripted_embedder import ScriptedEmbedder

MAP = ["--map", "input=Question", "--map", "expected=Answer"]


@pytest.fixture
def reference(tmp_path):
    return table(tmp_path / "faq.csv", "Question Answer Why", *FAQ)


@pytest.fixture
def outputs(tmp_path):
    return table(tmp_path / "out.csv", "input output", (FAQ[4][0], "upstair"), (FAQ[0][0], "<b>Nine</b>\x1b[2J days"))


@pytest.fixture
def grade(cli, outputs, reference):
    """Grades two outputs, and accepts that three reference rows have none."""
    command = ["grade", outputs, "--template", "fuzzy_match", "--reference", reference, "--allow-missing"]
    return lambda *flags: cli(*command, *flags)


def test_the_list_names_each_template_with_its_variables(cli):
    lines = [" ".join(line.split()) for line in cli("grade", "--list").stdout.splitlines()]
    assert "ground_truth_match output, expected, [input], [context]" in lines
    assert [found["name"] for found in json.loads(cli("grade", "--list", "--json").stdout)["templates"]] == [*TEMPLATES]


def test_json_is_one_document_and_remarks_go_to_standard_error(grade):
    result = grade(*MAP, "--json")
    document = json.loads(result.stdout)
    assert [row["verdict"] for row in document["rows"]] == ["pass", "fail"]
    assert (document["summary"]["pass"], document["summary"]["fail"], result.exit_code) == (1, 1, 1)
    assert "no output for 3 reference rows" in result.stderr


def test_the_terminal_gives_each_failure_its_reason_as_text(grade):
    printed = grade(*MAP).stdout
    assert 'Expected "Five days", got "<b>Nine</b>' in printed and "\x1b[2J" not in printed
    assert "2 rows: 1 passed, 1 failed, 0 errors" in printed


def test_the_exit_status_follows_the_verdicts(grade, outputs):
    assert grade(*MAP, "--min-pass-rate", 0.5).exit_code == 0
    assert grade(*MAP, "--min-pass-rate", 0.5, "--tolerance", 0).exit_code == 1
    table(outputs, "input output", ("Unheard of?", "a"))
    assert grade(*MAP).exit_code == 2


def test_the_report_files_have_an_entry_for_each_row(cli, tmp_path):
    rows = [("Same?", "a", "a", "x"), ("Same?", "b", "=1+1", "y")]
    outputs = table(tmp_path / "out.csv", "input expected output context", *rows)
    for _ in range(2):  # The second time, the files must be recognised as goalpath's own.
        result = cli("grade", outputs, "--template", "exact_match", "-o", tmp_path / "r", "--json")
    assert json.loads((tmp_path / "r" / "results.json").read_bytes()) == json.loads(result.stdout)
    lines = csv.DictReader((tmp_path / "r" / "summary_metrics.csv").read_text().splitlines())
    cells = [[line[name] for name in ("row", "verdict", "score", "expected", "output", "context")] for line in lines]
    assert cells == [["2", "pass", "1", "a", "a", "x"], ["3", "fail", "0", "b", "'=1+1", "y"]]
    tests = ElementTree.parse(tmp_path / "r" / "junit.xml").findall("*/testcase")
    assert [(test.get("classname"), test.get("name")) for test in tests] == [
        ("exact_match", f"row {n}: Same?") for n in (2, 3)
    ]
    assert "Expected: b" in tests[1].find("failure").text


def test_repeated_templates_must_all_pass_and_each_has_its_figures(cli, tmp_path):
    outputs = table(tmp_path / "out.csv", "expected output", ("Paris", "Paris"), ("Rome", "It is Rome."))
    command = ["grade", outputs, "--template", "exact_match", "--template", "contains_answer"]
    grades = Grades.model_validate_json(cli(*command, "--json").stdout)
    assert [row.verdict for row in grades.rows] == ["pass", "fail"]
    assert {name: one.passed for name, one in grades.summary.by_template.items()} == {
        "exact_match": 1,
        "contains_answer": 2,
    }
    assert re.search(r"contains_answer +2/2 +100%", cli(*command).stdout)


def test_figures_are_broken_down_by_a_column_of_either_table(cli, tmp_path):
    reference = table(tmp_path / "key.csv", "id expected Topic", (1, "a", "tax"), (2, "b", "leave"))
    outputs = table(tmp_path / "out.csv", "id output model", (2, "b", "old"), (1, "x", "old"), (1, "a", "new"))
    command = ["grade", outputs, "--template", "exact_match", "--reference", reference]
    groups = json.loads(cli(*command, "--by", "topic", "--by", "model", "--json").stdout)["summary"]["by_group"]
    rates = {column: {value: one["pass_rate"] for value, one in found.items()} for column, found in groups.items()}
    assert rates == {"Topic": {"leave": 1, "tax": 0.5}, "model": {"old": 0.5, "new": 1}}
    assert "Did you mean 'model'?" in cli(*command, "--by", "modle").stderr


@pytest.mark.parametrize(
    ("expected", "output", "best"),
    [
        (["Paris", "Rome"], "It is Rome.", "contains_answer"),
        (["spam", "ham"] * 2, "spam", "classification"),
        (['{"a": 1}'], '{"a": 1}', "json_fields"),
        (['["d1", "d2"]'], '["d2"]', "recall_at_k"),
        (["You get the money back within a few days."], "Soon.", "ground_truth_match"),
    ],
)
def test_without_a_template_those_that_fit_are_named(cli, tmp_path, expected, output, best):
    result = cli("grade", table(tmp_path / "out.csv", "expected output", *[(cell, output) for cell in expected]))
    assert result.exit_code == 2 and result.stderr.partition("fit the table:")[2].split()[0] == best


@pytest.fixture
def grade_one_of_100(cli, tmp_path):
    reference = table(tmp_path / "key.csv", "input expected", *[(f"q{n}", "a") for n in range(100)])
    outputs = table(tmp_path / "one.csv", "input output", ("q0", "a"))
    command = ["grade", outputs, "--template", "exact_match", "--reference", reference, "-o", tmp_path / "r"]
    return lambda *flags: cli(*command, *flags)


def junit_errors(folder):
    return len(ElementTree.parse(folder / "junit.xml").findall("*/*/error"))


@pytest.mark.parametrize("flags", [[], ["--min-pass-rate", 0.9], ["--json"]])
def test_missing_outputs_give_status_2_and_show_in_every_report(grade_one_of_100, tmp_path, flags):
    result = grade_one_of_100(*flags)
    assert result.exit_code == 2 and "99 reference rows" in result.stderr and "--allow-missing" in result.stderr
    folder = tmp_path / "r"
    results = Grades.model_validate_json((folder / "results.json").read_bytes())
    assert (len(results.summary.missing), results.exit_status, junit_errors(folder)) == (99, 2, 99)
    assert (folder / "summary_metrics.csv").read_text().count(",missing,") == 99
    assert "Incomplete: 99 reference rows" in (folder / "report.html").read_text(encoding="utf-8")


def test_missing_outputs_can_be_allowed(grade_one_of_100, tmp_path):
    assert (grade_one_of_100("--allow-missing").exit_code, junit_errors(tmp_path / "r")) == (0, 0)


def test_a_command_that_stops_early_leaves_no_green_report(cli, tmp_path):
    outputs = table(tmp_path / "out.csv", "output expected", ("a", "a"))
    assert cli("grade", outputs, "--template", "exact_match", "-o", tmp_path / "r").exit_code == 0
    assert cli("grade", outputs, "--template", "gone.txt", "-o", tmp_path / "r").exit_code == 2
    assert ([path.name for path in (tmp_path / "r").iterdir()], junit_errors(tmp_path / "r")) == (["junit.xml"], 1)


@pytest.mark.parametrize("name", ["summary_metrics.csv", "results.json"])
def test_reports_do_not_replace_the_table_that_is_graded(cli, tmp_path, name):
    content = '[{"output": "a", "expected": "a"}]'
    (tmp_path / name).write_text(content)
    result = cli("grade", tmp_path / name, "--template", "exact_match", "-o", tmp_path)
    assert (result.exit_code, (tmp_path / name).read_text()) == (2, content)


def test_reports_replace_a_foreign_file_only_with_overwrite(grade, tmp_path):
    (tmp_path / "junit.xml").write_text("<mine/>")
    assert (grade(*MAP, "-o", tmp_path).exit_code, (tmp_path / "junit.xml").read_text()) == (2, "<mine/>")
    assert (grade(*MAP, "-o", tmp_path, "--overwrite").exit_code, junit_errors(tmp_path)) == (1, 0)


@pytest.mark.parametrize("content", ["", "[1]", '{"mine": 1}', '{"mapping": {"input": "Question"}, "mine": 1}'])
def test_a_saved_mapping_does_not_replace_a_foreign_file(grade, tmp_path, content):
    path = tmp_path / "faq.csv.mapping.json"
    path.write_text(content)
    result = grade(*MAP, "--save-mapping", "--examples", 0)
    assert (result.exit_code, path.read_text()) == (2, content) and path.name in result.stderr


@pytest.mark.parametrize("template", ["exact_match", "fuzzy_match", "recall_at_k", "contains_answer", "classification"])
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_no_part_of_a_secret_is_printed_or_written(cli, tmp_path, template, flags):
    key = "ghp_" + "Zq7Lw2Xc9Vb4Nm1As8Df5Gh3Jk6Pt0Ry2Ue4"
    rows = [(f"Use {key}", key), ("Cut", f"{'word ' * 9}{key}"), (f"Missing {key}", "a")]
    reference = table(tmp_path / "ref.csv", "input expected", *rows)
    outputs = table(tmp_path / "out.csv", "input output", rows[0], ("Cut", f"{'other ' * 10}{key}"), (key, "a"))
    result = cli("grade", outputs, "--template", template, "--reference", reference, "-o", tmp_path / "r", *flags)
    for text in [result.output, *(path.read_text("utf-8") for path in (tmp_path / "r").iterdir())]:
        assert key[4:10] not in text
    rows = json.loads((tmp_path / "r" / "results.json").read_bytes())["rows"]
    assert (rows[0]["verdict"], rows[2]["verdict"]) == ("pass", "error")


def test_a_password_column_is_masked_and_an_id_is_not(cli, tmp_path):
    row_id = "6f1c2b9e-58d4-4a7b-9c3e-0d2f8a41b7c5"
    outputs = table(tmp_path / "out.csv", "key password output", (row_id, "plum-Tree77", "It is plum-Tree77"))
    result = cli("grade", outputs, "--template", "exact_match", "--map=id=key", "--map=expected=password", "--json")
    assert json.loads(result.stdout)["rows"][0]["key"] == row_id and "plum-Tree77" not in result.stdout


def test_saving_a_mapping_embeds_the_rows_and_later_only_what_changed(cli, grade, reference):
    def embedded(*flags):
        embedder.texts.clear()
        assert cli("grade", "--reference", reference, "--save-mapping", *embedder.flags, *flags).exit_code == 0
        return sorted(embedder.texts)

    with ScriptedEmbedder() as embedder:
        assert embedded(*MAP) == sorted(row[0] for row in FAQ)
        table(reference, "Question Answer Why", *FAQ, ("New?", "Yes", ""))
        assert embedded() == ["New?"]
        assert embedded("--map", "context=Why") == ["(empty)", FAQ[0][2]]
        embedder.texts.clear()
        assert grade(*embedder.flags).exit_code == 1
        assert embedder.texts == []


def test_a_mapping_can_be_saved_without_embedding(cli, reference, cache_dir):
    result = cli("grade", "--reference", reference, *MAP, "--save-mapping", "--examples", 0, "--json")
    assert json.loads(result.stdout) == {"mapping": {"input": "Question", "expected": "Answer"}}
    assert not any(cache_dir.iterdir())


def test_grading_leaves_embedding_to_a_process_that_it_does_not_wait_for(grade, cache_dir):
    with ScriptedEmbedder() as embedder:
        result = grade(*MAP, "--save-mapping", *embedder.flags)
        _, status = os.waitpid(int(re.search(r"process (\d+)", result.stderr)[1]), 0)
    assert (result.exit_code, status) == (1, 0)
    assert sorted(embedder.texts) == sorted(row[0] for row in FAQ)
    assert "Embedded 5 rows" in (cache_dir / "embedding.log").read_text()


def test_a_mapping_stays_saved_when_its_rows_cannot_be_embedded(cli, grade, reference):
    with ScriptedEmbedder(status=401) as embedder:
        result = cli("grade", "--reference", reference, *MAP, "--save-mapping", *embedder.flags)
    assert result.exit_code == 2 and "not all embedded" in result.stderr
    assert grade().exit_code == 1


def test_a_named_embedder_is_looked_for_at_the_api_base(grade):
    with ScriptedEmbedder() as embedder:
        grade(*MAP, "--template", "answer_similarity", "--embedder", "openai/words", "--api-base", embedder.url)
    assert "Upstairs" in embedder.texts


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--template", "fuzy_match"], "Did you mean 'fuzzy_match'?"),
        (["--template", "mine.txt"], "mine.txt: no such file"),
        (["--template", "ground_truth_match"], "--judge MODEL"),
        (["--template", "verify_claim"], "--sources DIR"),
        (["--map", "Question"], "VARIABLE=COLUMN"),
        (["--map", "input=Why"], "two columns"),
        (["--threshold", "nan"], "from 0 to 1"),
        (["--threshold", "1", "--tolerance", "0"], "Keep one"),
    ],
)
def test_a_mistake_in_the_flags_names_the_remedy(grade, flags, message):
    result = grade(*MAP, *flags)
    assert result.exit_code == 2 and message in result.stderr
